// A DCC block in detector terms. Headers stay words, to be read with ecal_get and changed with
// ecal_set, so a sound block is encoded to the very bytes it was decoded from.
#pragma once

#include "corpus/event.h"
#include "kernels/detector/ecal_format.h"

// More than a tower has, to leave room for repeated crystals.
#define ECAL_MOST_CRYSTALS 32
#define ECAL_MOST_LEADING_WORDS 51

struct ecal_crystal {
    uint8_t strip, crystal;
    uint16_t samples[ECAL_SAMPLES];
};

struct ecal_tower {
    uint64_t header;
    uint32_t crystal_count;
    struct ecal_crystal crystals[ECAL_MOST_CRYSTALS];
};

struct ecal_block {
    uint32_t dcc;
    uint64_t header[ECAL_MOST_LEADING_WORDS]; // every word before the first tower
    struct ecal_tower *towers;                // grown with APPEND
    size_t tower_count;
};

bool ecal_is_fed(uint32_t id);

// The block of a healthy DCC with every tower suppressed.
struct ecal_block ecal_block_for(const struct event *event, uint32_t dcc);

// The words in the tower block that this header opens; 0 if it is no sound one, or needs more than
// `room`.
size_t ecal_sound_length(uint64_t header, size_t room);

// Takes any bytes. False, with nothing to free, if the FED is not ECAL's or ends before its towers
// begin. Words that belong to no tower are left out.
bool ecal_decode(const struct fed *fed, struct ecal_block *block);

// Writes the block with every length and the checksum right.
void ecal_encode(const struct ecal_block *block, struct buffer *bytes);

// Where ecal_encode puts tower number `index`, in words.
size_t ecal_tower_position(const struct ecal_block *block, size_t index);

// The crystal at `address`. If it or its tower is new, it is put in its place in the order, and the
// tower is announced in the header. The pointer lasts until the next call.
struct ecal_crystal *ecal_block_crystal(struct ecal_block *block, struct ecal_address address);

void ecal_block_free(struct ecal_block *block);
