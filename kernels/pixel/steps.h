// The steps of the pixel stage, in order. Each queues its kernels and allocates what they write.
#pragma once

#include "kernels/pixel/stage.h"
#include "kernels/runtime/raw.h"

BEGIN_C_DECLARATIONS

// Fills `words` and `errors`.
void pixel_unpack(struct pixel_stage *stage, const struct raw_data *raw);

// Fills `groups` and `keys`, and counts the digis and modules.
void pixel_group_by_module(struct pixel_stage *stage);

// Needs those counts on the host. Fills `digis` and `first_cluster`, and counts the clusters.
void pixel_cluster(struct pixel_stage *stage);

// Needs that count on the host. Fills `hits` and `layer_start`.
void pixel_make_hits(struct pixel_stage *stage);

END_C_DECLARATIONS

#define PIXEL_THREADS 128

// A pixel as a number that sorts by column, then by row, then with the highest ADC first:
//
//     24:16 column | 15:8 row | 7:0 255 - ADC
//
// Its place is the key without the ADC. No row is 255, so places next to it are on no module.
#define PLACES_PER_COLUMN 256U

HOST_DEVICE uint32_t key_of(struct pixel pixel)
{
    return (pixel.column * PLACES_PER_COLUMN + pixel.row) << 8 | (PIXEL_FULL_SCALE - pixel.adc);
}

HOST_DEVICE uint32_t key_place(uint32_t key)
{
    return key >> 8;
}

HOST_DEVICE struct pixel key_pixel(uint32_t module, uint32_t key)
{
    struct pixel pixel = {(uint16_t)module, (uint16_t)(key_place(key) % PLACES_PER_COLUMN),
                          (uint16_t)(key_place(key) / PLACES_PER_COLUMN),
                          (uint16_t)(~key & PIXEL_FULL_SCALE)};
    return pixel;
}

HOST_DEVICE bool digi_is_valid(const struct pixel_digi *digi)
{
    return digi->cluster < PIXEL_DIGI_REPEATED;
}
