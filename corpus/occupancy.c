#include "corpus/occupancy.h"

#include "core/memory.h"
#include "kernels/detector/ecal_conditions.h"

#include <stdlib.h>

static struct cabling default_cabling(void)
{
    return (struct cabling){pixel_default_conditions(), hcal_default_conditions()};
}

bool cabling_open(struct cabling *cabling, const char *folder, struct error *error)
{
    *cabling = default_cabling();
    if (!folder)
        return true;
    struct conditions_error cause;
    struct pixel_conditions *pixel = memory_allocate(1, sizeof *pixel);
    struct hcal_conditions *hcal = NULL;
    bool found;
    cabling->pixel = pixel;
    if (!pixel_load_conditions(folder, pixel, &found, &cause) ||
        !hcal_load_conditions(folder, &hcal, &cause))
        return fail(error, "%s", cause.message);
    cabling->hcal = hcal ? hcal : cabling->hcal;
    return true;
}

void cabling_close(struct cabling *cabling)
{
    if (cabling->pixel && cabling->pixel != pixel_default_conditions())
        free((void *)cabling->pixel);
    if (cabling->hcal && cabling->hcal != hcal_default_conditions())
        free((void *)cabling->hcal);
    *cabling = (struct cabling){0};
}

uint32_t cabling_cell(const struct cabling *cabling, const struct hcal_board *board,
                      const struct hcal_channel *channel)
{
    uint32_t number = hcal_board_number(board), place = channel->header & 0xFFU;
    uint32_t flavor = hcal_flavor_of(channel->header);
    if (number == HCAL_BOARDS || place >= HCAL_BOARD_CHANNELS || flavor == HCAL_FLAVOR_FORWARD ||
        flavor > HCAL_FLAVOR_BARREL)
        return HCAL_NONE;
    return cabling->hcal->cell_at_address[number * HCAL_BOARD_CHANNELS + place];
}

static struct lit_cell light_cell(const struct hcal_conditions *conditions, uint32_t number,
                                  const struct hcal_channel *channel)
{
    const struct hcal_cell *cell = &conditions->cells[number];
    double charge = 0;
    for (uint32_t i = 0; i < channel->word_count; i++)
        charge += hcal_charge_of(hcal_adc_bin_of(channel->words[i])) - cell->pedestal;
    return (struct lit_cell){number, cell->ieta, cell->iphi, cell->depth, charge * cell->gain};
}

static void add_cells(struct occupancy *occupancy, const struct fed *fed,
                      const struct cabling *cabling)
{
    struct hcal_fed decoded;
    hcal_decode(&fed->block, &decoded);
    for (uint32_t i = 0; i < decoded.board_count; i++) {
        const struct hcal_board *board = &decoded.boards[i];
        for (size_t j = 0; j < board->channel_count; j++) {
            uint32_t number = cabling_cell(cabling, board, &board->channels[j]);
            if (number != HCAL_NONE)
                *APPEND(occupancy->cells, occupancy->cell_count) =
                    light_cell(cabling->hcal, number, &board->channels[j]);
        }
    }
    hcal_fed_free(&decoded);
}

static double crystal_energy(struct ecal_address address, const struct ecal_crystal *crystal)
{
    const struct ecal_channel_conditions *channel =
        &ecal_default_conditions()->channels[ecal_channel_of(address)];
    double highest = 0;
    for (uint32_t i = 0; i < ECAL_SAMPLES; i++) {
        uint16_t sample = crystal->samples[i];
        if (ECAL_GAIN_OF(sample) == ECAL_SATURATED)
            sample = ECAL_SAMPLE(ECAL_GAIN_1, ECAL_FULL_SCALE);
        uint32_t gain = ECAL_GAIN_OF(sample) - ECAL_GAIN_12;
        double steps = (double)ECAL_ADC_OF(sample) - channel->pedestal[gain];
        highest = MAX(highest, steps * channel->counts_per_step[gain]);
    }
    return highest * channel->gev_per_count;
}

static void add_crystals(struct occupancy *occupancy, const struct fed *fed)
{
    struct ecal_block block;
    if (!ecal_decode(fed, &block))
        return;
    for (size_t i = 0; i < block.tower_count; i++) {
        const struct ecal_tower *tower = &block.towers[i];
        for (uint32_t j = 0; j < tower->crystal_count; j++) {
            const struct ecal_crystal *crystal = &tower->crystals[j];
            struct ecal_address address = {block.dcc, ecal_get(&tower->header, ECAL_TOWER_ID),
                                           crystal->strip, crystal->crystal};
            if (address.tower - 1 < ecal_tower_count(block.dcc) &&
                address.strip - 1 < ECAL_TOWER_SIDE && address.crystal - 1 < ECAL_TOWER_SIDE)
                *APPEND(occupancy->crystals, occupancy->crystal_count) =
                    (struct lit_crystal){ecal_place_of(address), ecal_region_of(block.dcc),
                                         crystal_energy(address, crystal)};
        }
    }
    ecal_block_free(&block);
}

static void add_pixels(struct occupancy *occupancy, const struct event *event,
                       const struct pixel_conditions *conditions)
{
    struct pixel_list list = {0};
    pixel_read_event(conditions, event, &list);
    for (size_t i = 0; i < list.count; i++) {
        struct pixel pixel = list.pixels[i];
        struct lit_pixel *lit = APPEND(occupancy->pixels, occupancy->pixel_count);
        double x = (pixel_row_edge(pixel.row) + pixel_row_edge(pixel.row + 1U)) / 2;
        double y = (pixel_column_edge(pixel.column) + pixel_column_edge(pixel.column + 1U)) / 2;
        lit->pixel = pixel;
        pixel_global_point(&conditions->frames[pixel.module], x, y, lit->position);
    }
    pixel_list_free(&list);
}

void occupancy_add(struct occupancy *occupancy, const struct event *event,
                   const struct cabling *cabling)
{
    struct cabling chosen = cabling ? *cabling : default_cabling();
    for (size_t i = 0; i < event->fed_count; i++) {
        const struct fed *fed = &event->feds[i];
        if (hcal_is_fed(fed->id))
            add_cells(occupancy, fed, &chosen);
        add_crystals(occupancy, fed);
    }
    add_pixels(occupancy, event, chosen.pixel);
}

void occupancy_free(struct occupancy *occupancy)
{
    free(occupancy->cells);
    free(occupancy->crystals);
    free(occupancy->pixels);
    *occupancy = (struct occupancy){0};
}
