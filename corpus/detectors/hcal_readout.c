#include "corpus/detectors/hcal_readout.h"

#include "core/memory.h"

#include <stdlib.h>

struct hcal_fed *hcal_readout_fed(struct hcal_readout *readout, uint32_t index)
{
    struct hcal_fed *fed = &readout->feds[index];
    if (readout->open[index])
        return fed;
    readout->open[index] = true;
    const struct fed *raw = event_find_fed(readout->event, HCAL_FIRST_FED + index);
    if (raw)
        hcal_decode(&raw->block, fed);
    if (!fed->board_count) {
        *fed = hcal_empty_fed(fed_header_for(readout->event, HCAL_FIRST_FED + index));
        for (uint32_t i = 0; i < HCAL_BOARDS_PER_FED; i++) {
            uint32_t board = index * HCAL_BOARDS_PER_FED + i;
            hcal_add_board(fed, hcal_crate_of(board), hcal_slot_of(board));
        }
    }
    return fed;
}

static uint32_t address_of(uint32_t cell)
{
    return hcal_default_conditions()->address_of_cell[cell];
}

// A missing board is added; in a full FED it takes the place of the last.
static struct hcal_board *board_at(struct hcal_readout *readout, uint32_t address)
{
    uint32_t number = address / HCAL_BOARD_CHANNELS;
    struct hcal_fed *fed = hcal_readout_fed(readout, number / HCAL_BOARDS_PER_FED);
    for (uint32_t i = 0; i < fed->board_count; i++)
        if (hcal_board_number(&fed->boards[i]) == number)
            return &fed->boards[i];
    if (fed->board_count == HCAL_SLOTS)
        free(fed->boards[--fed->board_count].channels);
    return hcal_add_board(fed, hcal_crate_of(number), hcal_slot_of(number));
}

static bool is_at(const struct hcal_channel *channel, uint32_t address)
{
    return (channel->header & 0xFF) == address % HCAL_BOARD_CHANNELS;
}

static struct hcal_channel *find_on(const struct hcal_board *board, uint32_t address)
{
    for (size_t i = 0; i < board->channel_count; i++)
        if (is_at(&board->channels[i], address))
            return &board->channels[i];
    return NULL;
}

void hcal_readout_put(struct hcal_readout *readout, uint32_t cell, struct hcal_channel channel)
{
    uint32_t address = address_of(cell);
    struct hcal_board *board = board_at(readout, address);
    struct hcal_channel *place = find_on(board, address);
    *(place ? place : APPEND(board->channels, board->channel_count)) = channel;
}

bool hcal_readout_remove(struct hcal_readout *readout, uint32_t cell)
{
    uint32_t address = address_of(cell);
    struct hcal_board *board = board_at(readout, address);
    size_t before = board->channel_count;
    board->channel_count = 0;
    for (size_t i = 0; i < before; i++)
        if (!is_at(&board->channels[i], address))
            board->channels[board->channel_count++] = board->channels[i];
    return board->channel_count < before;
}

void hcal_readout_close(struct hcal_readout *readout)
{
    for (uint32_t index = 0; index < HCAL_FEDS; index++) {
        if (!readout->open[index])
            continue;
        struct fed *raw = event_find_fed(readout->event, HCAL_FIRST_FED + index);
        raw = raw ? raw : event_add_fed(readout->event, HCAL_FIRST_FED + index);
        hcal_encode(&readout->feds[index], &raw->block);
    }
    hcal_readout_discard(readout);
}

void hcal_readout_discard(struct hcal_readout *readout)
{
    for (uint32_t index = 0; index < HCAL_FEDS; index++) {
        hcal_fed_free(&readout->feds[index]);
        readout->open[index] = false;
    }
}

// The highest code whose bin starts at or below the charge: the range first, then the mantissa.
static uint32_t adc_of(double charge)
{
    double scaled = charge * HCAL_ADC_SLOPE + HCAL_ADC_OFFSET;
    uint32_t adc = 0;
    for (uint32_t bit = 128; bit; bit /= 2)
        if (hcal_adc_bin_of(adc | bit).edge <= scaled)
            adc |= bit;
    return adc;
}

struct hcal_channel hcal_sample_pulses(uint32_t cell, const float energies[HCAL_SAMPLES],
                                       struct random *random)
{
    const struct hcal_conditions *conditions = hcal_default_conditions();
    const struct hcal_cell *response = &conditions->cells[cell];
    bool barrel = cell < HCAL_BARREL_CELLS;
    uint32_t flavor = barrel ? HCAL_FLAVOR_BARREL : HCAL_FLAVOR_ENDCAP;
    uint32_t place = conditions->address_of_cell[cell] % HCAL_BOARD_CHANNELS;
    struct hcal_channel channel = {.header = (uint16_t)(HCAL_HEADER_BIT | flavor << 12 | place),
                                   .word_count = HCAL_SAMPLES};
    for (uint32_t i = 0; i < HCAL_SAMPLES; i++) {
        double charge = response->pedestal;
        for (uint32_t age = 0; age <= i && age < HCAL_PULSE_SAMPLES; age++)
            charge += energies[i - age] * conditions->pulse_shape[age] / response->gain;
        if (random)
            charge = random_normal(random, charge, response->noise);
        // The four capacitors take turns from 0. Only the barrel names them in each sample.
        uint32_t capacitor = barrel ? i % 4 << 10 : 0;
        uint32_t interest = i == HCAL_USUAL_INTEREST ? HCAL_INTEREST_BIT : 0;
        channel.words[i] = (uint16_t)(interest | capacitor | adc_of(charge));
    }
    return channel;
}
