// Changes to ECAL's blocks. Lengths and checksums stay right, unless a length is what is changed.
#include "corpus/detectors/ecal.h"

#include "core/memory.h"
#include "corpus/fed.h"
#include "corpus/simulator/digitise_ecal.h"
#include "injectors/payload/any_fed.h"

#include <stdlib.h>
#include <string.h>

// In counts: somewhat more than the lowest gain can take.
#define HIGHEST_PULSE 60000

#define X(name, word, high, low) ECAL_##name,
static const uint32_t header_fields[] = {ECAL_HEADER_FIELDS(X)};
static const uint32_t tower_fields[] = {ECAL_TOWER_FIELDS(X)};
#undef X

// One FED, decoded to be changed.
struct edit {
    struct random *random;
    struct fed *fed;
    struct ecal_block block;
    size_t tower; // one at random, if it has any
};

enum need { ANY_BLOCK, BLOCK_WITH_TOWERS };

static bool begin_edit(struct mutation_context *context, enum need need, struct edit *edit)
{
    struct event *event = context->event;
    size_t *candidates = NULL, count = 0;
    for (size_t index = 0; index < event->fed_count; index++)
        if (ecal_is_fed(event->feds[index].id))
            *APPEND(candidates, count) = index;

    *edit = (struct edit){.random = context->random};
    while (count && !edit->fed) {
        size_t *choice = &candidates[random_below(edit->random, count)];
        struct fed *fed = &event->feds[*choice];
        *choice = candidates[--count];
        if (ecal_decode(fed, &edit->block) && (need == ANY_BLOCK || edit->block.tower_count))
            edit->fed = fed;
    }
    free(candidates);
    edit->tower = random_below(edit->random, edit->block.tower_count);
    return edit->fed != NULL;
}

static bool end_edit(struct edit *edit)
{
    ecal_encode(&edit->block, &edit->fed->block);
    ecal_block_free(&edit->block);
    return true;
}

// Ends the edit and then changes a field of the header or tower that starts at word `position`.
static bool end_edit_with_field(struct edit *edit, size_t position, uint32_t field)
{
    end_edit(edit);
    struct buffer *bytes = &edit->fed->block;
    uint64_t words[ECAL_HEADER_WORDS];
    size_t offset = position * FED_WORD, size = MIN(sizeof words, bytes->size - offset);
    memcpy(words, bytes->bytes + offset, size);
    ecal_set(words, field,
             pick_field_value(edit->random, ecal_get(words, field), ecal_field_width(field)));
    memcpy(bytes->bytes + offset, words, size);
    return fed_seal(bytes);
}

static bool change_header_field(struct mutation_context *context)
{
    struct edit edit;
    uint32_t field = header_fields[random_below(context->random, COUNT_OF(header_fields))];
    return begin_edit(context, ANY_BLOCK, &edit) && end_edit_with_field(&edit, 0, field);
}

static bool change_tower_field(struct mutation_context *context)
{
    struct edit edit;
    uint32_t field = tower_fields[random_below(context->random, COUNT_OF(tower_fields))];
    return begin_edit(context, BLOCK_WITH_TOWERS, &edit) &&
           end_edit_with_field(&edit, ecal_tower_position(&edit.block, edit.tower), field);
}

static bool change_statuses(struct mutation_context *context)
{
    struct edit edit;
    if (!begin_edit(context, ANY_BLOCK, &edit))
        return false;
    uint32_t status = random_below(edit.random, 16);
    uint32_t first = random_below(edit.random, ECAL_DCC_CHANNELS);
    if (edit.block.tower_count && random_chance(edit.random, 0.5))
        first = ecal_get(&edit.block.towers[edit.tower].header, ECAL_TOWER_ID) - 1;
    for (uint32_t count = random_magnitude(edit.random, ECAL_DCC_CHANNELS); count > 0; count--)
        ecal_set(edit.block.header, ecal_status_field(first++ % ECAL_DCC_CHANNELS + 1), status);
    return end_edit(&edit);
}

// At times with the blocks that the monitoring boxes add to a calibration event.
static bool change_trigger_type(struct mutation_context *context)
{
    struct edit edit;
    if (!begin_edit(context, ANY_BLOCK, &edit))
        return false;
    bool monitoring = random_chance(edit.random, 0.5);
    ecal_set(edit.block.header, ECAL_TRIGGER_TYPE,
             monitoring ? ECAL_CALIBRATION : random_below(edit.random, 16));
    ecal_set(edit.block.header, ECAL_MONITORING, monitoring);
    for (uint32_t box = ECAL_TOWERS + 1; monitoring && box <= ECAL_DCC_CHANNELS; box++)
        for (uint32_t index = 0; index < ECAL_TOWER_CRYSTALS; index++) {
            struct ecal_address address = ecal_address_of(index);
            address.tower = box;
            ecal_take_samples(&(struct ecal_signal){0}, index, edit.random,
                              ecal_block_crystal(&edit.block, address)->samples);
        }
    return end_edit(&edit);
}

// Repeats, removes or swaps one of `count` items, and gives their new number. They have room for
// one more.
static size_t rearrange(struct random *random, void *items, size_t count, size_t size)
{
    uint8_t *bytes = items, *one = bytes + size * random_below(random, count);
    uint8_t *spare = bytes + size * count;
    switch (random_below(random, 3)) {
    case 0:
        memmove(one + size, one, (size_t)(spare - one));
        return count + 1;
    case 1:
        memmove(one, one + size, (size_t)(spare - one) - size);
        return count - 1;
    default: {
        uint8_t *other = bytes + size * random_below(random, count);
        memcpy(spare, one, size);
        memmove(one, other, size);
        memcpy(other, spare, size);
        return count;
    }
    }
}

static bool rearrange_towers(struct mutation_context *context)
{
    struct edit edit;
    if (!begin_edit(context, BLOCK_WITH_TOWERS, &edit))
        return false;
    struct ecal_block *block = &edit.block;
    for (uint32_t times = random_magnitude(edit.random, 8); times && block->tower_count; times--) {
        size_t count = block->tower_count;
        (void)APPEND(block->towers, block->tower_count);
        block->tower_count = rearrange(edit.random, block->towers, count, sizeof *block->towers);
    }
    return end_edit(&edit);
}

static bool rearrange_crystals(struct mutation_context *context)
{
    struct edit edit;
    if (!begin_edit(context, BLOCK_WITH_TOWERS, &edit))
        return false;
    struct ecal_tower *tower = &edit.block.towers[edit.tower];
    for (uint32_t times = random_magnitude(edit.random, ECAL_MOST_CRYSTALS); times > 0; times--)
        if (tower->crystal_count && tower->crystal_count < ECAL_MOST_CRYSTALS)
            tower->crystal_count = (uint32_t)rearrange(
                edit.random, tower->crystals, tower->crystal_count, sizeof *tower->crystals);
    return end_edit(&edit);
}

typedef void crystal_change(struct ecal_crystal *crystal, uint32_t dcc, struct random *random);

// Changes a run of the crystals of one FED.
static bool change_crystals(struct mutation_context *context, crystal_change *change)
{
    struct edit edit;
    if (!begin_edit(context, BLOCK_WITH_TOWERS, &edit))
        return false;
    uint32_t left = random_magnitude(edit.random, ECAL_TOWERS * ECAL_TOWER_CRYSTALS);
    uint32_t first = random_below(edit.random, edit.block.towers[edit.tower].crystal_count);
    for (size_t index = edit.tower; index < edit.block.tower_count; index++, first = 0) {
        struct ecal_tower *tower = &edit.block.towers[index];
        for (uint32_t crystal = first; crystal < tower->crystal_count && left; crystal++, left--)
            change(&tower->crystals[crystal], edit.block.dcc, edit.random);
    }
    return end_edit(&edit);
}

static void set_address(struct ecal_crystal *crystal, uint32_t dcc, struct random *random)
{
    (void)dcc;
    uint8_t *number = random_chance(random, 0.5) ? &crystal->strip : &crystal->crystal;
    *number = (uint8_t)pick_field_value(random, *number, ecal_field_width(ECAL_STRIP));
}

// From some sample on, one gain and one ADC value, often an end of the scale.
static void set_plateau(struct ecal_crystal *crystal, uint32_t dcc, struct random *random)
{
    (void)dcc;
    uint32_t first = random_below(random, ECAL_SAMPLES), gain = random_below(random, 4);
    uint32_t adc = random_chance(random, 0.5)
                       ? ECAL_FULL_SCALE
                       : pick_field_value(random, ECAL_ADC_OF(crystal->samples[first]), 12);
    for (uint32_t sample = first; sample < ECAL_SAMPLES; sample++)
        crystal->samples[sample] = ECAL_SAMPLE(gain, adc);
}

static void set_gains(struct ecal_crystal *crystal, uint32_t dcc, struct random *random)
{
    (void)dcc;
    for (uint32_t sample = 0, gain = 0, left = 0; sample < ECAL_SAMPLES; sample++, left--) {
        if (!left) {
            gain = random_below(random, 4);
            left = 1 + random_below(random, ECAL_SAMPLES);
        }
        crystal->samples[sample] = ECAL_SAMPLE(gain, ECAL_ADC_OF(crystal->samples[sample]));
    }
}

// Pulses of any height and at any time, taken with the gains of the DCC's first crystal.
static void set_pulses(struct ecal_crystal *crystal, uint32_t dcc, struct random *random)
{
    struct ecal_signal signal = {0};
    for (uint32_t count = random_magnitude(random, ECAL_PULSES); count > 0; count--) {
        double height = random_magnitude(random, HIGHEST_PULSE);
        double delay = random_uniform(random, -ECAL_PEAK_SAMPLE - 1, ECAL_PEAK_SAMPLE + 1);
        ecal_add_pulse(&signal, ecal_region_of(dcc), height, delay);
    }
    uint32_t channel = ecal_channel_of((struct ecal_address){dcc, 1, 1, 1});
    ecal_take_samples(&signal, channel, random, crystal->samples);
}

static bool change_addresses(struct mutation_context *context)
{
    return change_crystals(context, set_address);
}

static bool make_plateaus(struct mutation_context *context)
{
    return change_crystals(context, set_plateau);
}

static bool change_gains(struct mutation_context *context)
{
    return change_crystals(context, set_gains);
}

static bool shift_pulses(struct mutation_context *context)
{
    return change_crystals(context, set_pulses);
}

// Reads out the channels from `first` to before `end`, which belong to one DCC. A FED that is
// missing or beyond decoding is made anew.
static void read_out(struct mutation_context *context, uint32_t first, uint32_t end, double height)
{
    uint32_t dcc = ecal_address_of(first).dcc;
    struct edit edit = {.fed = event_find_fed(context->event, ECAL_FED_OF(dcc))};
    if (!edit.fed)
        edit.fed = event_add_fed(context->event, ECAL_FED_OF(dcc));
    if (!ecal_decode(edit.fed, &edit.block))
        edit.block = ecal_block_for(context->event, dcc);

    struct ecal_signal signal = {0};
    ecal_add_pulse(&signal, ecal_region_of(dcc), height, 0);
    for (uint32_t channel = first; channel < end; channel++) {
        struct ecal_address address = ecal_address_of(channel);
        if (address.tower <= ecal_tower_count(dcc))
            ecal_take_samples(&signal, channel, context->random,
                              ecal_block_crystal(&edit.block, address)->samples);
    }
    end_edit(&edit);
}

// A run of channels, from one crystal up to full readout of the whole detector.
static bool raise_occupancy(struct mutation_context *context)
{
    const uint32_t per_dcc = ECAL_CHANNELS / ECAL_DCCS;
    struct random *random = context->random;
    // Large runs are dear, so mostly a second draw cuts them down. Any excess means full readout.
    uint32_t count = random_magnitude(random, 2 * ECAL_CHANNELS);
    count = random_chance(random, 0.75) ? random_magnitude(random, count) : count;
    count = MIN(count, ECAL_CHANNELS);
    uint32_t first = random_below(random, ECAL_CHANNELS - count + 1), end = first + count;
    double height = random_chance(random, 0.3) ? 0 : random_magnitude(random, HIGHEST_PULSE);
    while (first < end) {
        uint32_t stop = MIN(end, (first / per_dcc + 1) * per_dcc);
        read_out(context, first, stop, height);
        first = stop;
    }
    return true;
}

const struct mutation ecal_mutations[] = {
    {"ecal-occupancy", FOR_ECAL, 10, raise_occupancy},
    {"ecal-plateaus", FOR_ECAL, 5, make_plateaus},
    {"ecal-gains", FOR_ECAL, 5, change_gains},
    {"ecal-pulses", FOR_ECAL, 10, shift_pulses},
    {"ecal-addresses", FOR_ECAL, 5, change_addresses},
    {"ecal-header-field", FOR_ECAL, 10, change_header_field},
    {"ecal-tower-field", FOR_ECAL, 10, change_tower_field},
    {"ecal-statuses", FOR_ECAL, 5, change_statuses},
    {"ecal-trigger-type", FOR_ECAL, 5, change_trigger_type},
    {"ecal-towers", FOR_ECAL, 5, rearrange_towers},
    {"ecal-crystals", FOR_ECAL, 5, rearrange_crystals},
    {0},
};
