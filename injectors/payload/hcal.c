// Changes to the hadron calorimeter's data: to a region's cells, to channels, and to boards.
#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/detectors/hcal_readout.h"
#include "injectors/payload/mutation.h"

#include <stdlib.h>

#define WHOLE_DETECTOR_CHANCE 0.04
#define LEAST_ENERGY 0.05
#define MOST_ENERGY 1000.0 // beyond the ADC's full scale
#define MOST_COPIES 2000

// A rectangle of towers, which may wrap round in iphi, at some depths.
struct region {
    int first_ieta, ietas, first_iphi, iphis, first_depth, last_depth;
};

// One pulse for a region: each cell has it with a chance, and scaled by a log-normal factor.
struct light {
    double occupancy, energy, spread;
    uint32_t crossing;
};

static struct region pick_region(struct random *random)
{
    struct region region = {-HCAL_IETAS, 2 * HCAL_IETAS + 1, 0, HCAL_IPHIS, 1, HCAL_DEPTHS};
    if (random_chance(random, WHOLE_DETECTOR_CHANCE))
        return region;
    const struct hcal_cell *centre =
        &hcal_default_conditions()->cells[random_below(random, HCAL_CELLS)];
    region.ietas = (int)random_magnitude(random, (uint32_t)region.ietas);
    region.iphis = (int)random_magnitude(random, HCAL_IPHIS);
    region.first_ieta = centre->ieta - region.ietas / 2;
    region.first_iphi = centre->iphi - 1;
    if (random_chance(random, 0.7))
        region.first_depth = region.last_depth = centre->depth;
    return region;
}

static bool covers(const struct region *region, const struct hcal_cell *cell)
{
    return cell->depth >= region->first_depth && cell->depth <= region->last_depth &&
           cell->ieta >= region->first_ieta && cell->ieta < region->first_ieta + region->ietas &&
           (cell->iphi - 1 + HCAL_IPHIS - region->first_iphi) % HCAL_IPHIS < region->iphis;
}

static double pick_energy(struct random *random)
{
    return exp(random_uniform(random, log(LEAST_ENERGY), log(MOST_ENERGY)));
}

static bool light_region(struct mutation_context *context, struct light light)
{
    struct random *random = context->random;
    const struct hcal_cell *cells = hcal_default_conditions()->cells;
    struct hcal_readout readout = {.event = context->event};
    struct region region = pick_region(random);
    bool changed = false;
    for (uint32_t cell = 0; cell < HCAL_CELLS; cell++) {
        if (!covers(&region, &cells[cell]) || !random_chance(random, light.occupancy))
            continue;
        float energies[HCAL_SAMPLES] = {0};
        double factor = light.spread > 0 ? exp(random_normal(random, 0, light.spread)) : 1;
        energies[light.crossing] = (float)(light.energy * factor);
        hcal_readout_put(&readout, cell, hcal_sample_pulses(cell, energies, NULL));
        changed = true;
    }
    hcal_readout_close(&readout);
    return changed;
}

static struct light pick_light(struct random *random)
{
    struct light light = {.crossing = HCAL_USUAL_INTEREST};
    light.occupancy = fmin(random_uniform(random, 0.05, 1.25), 1);
    light.energy = pick_energy(random);
    light.spread = random_uniform(random, 0, 1);
    return light;
}

static bool raise_occupancy(struct mutation_context *context)
{
    return light_region(context, pick_light(context->random));
}

static bool add_plateau(struct mutation_context *context)
{
    return light_region(context,
                        (struct light){1, pick_energy(context->random), 0, HCAL_USUAL_INTEREST});
}

static bool add_stray_pulses(struct mutation_context *context)
{
    struct light light = pick_light(context->random);
    light.crossing = random_below(context->random, HCAL_SAMPLES);
    return light_region(context, light);
}

static bool empty_region(struct mutation_context *context)
{
    const struct hcal_cell *cells = hcal_default_conditions()->cells;
    struct hcal_readout readout = {.event = context->event};
    struct region region = pick_region(context->random);
    bool changed = false;
    for (uint32_t cell = 0; cell < HCAL_CELLS; cell++)
        if (covers(&region, &cells[cell]))
            changed |= hcal_readout_remove(&readout, cell);
    if (changed)
        hcal_readout_close(&readout);
    else
        hcal_readout_discard(&readout);
    return changed;
}

static bool is_hcal(const struct fed *fed)
{
    return fed->id >= HCAL_FIRST_FED && fed->id <= HCAL_LAST_FED &&
           fed->block.size > HCAL_FED_FRAME_WORDS * FED_WORD;
}

static struct fed *pick_fed(struct mutation_context *context)
{
    struct fed *picked = NULL;
    for (size_t i = 0, seen = 0; i < context->event->fed_count; i++)
        if (is_hcal(&context->event->feds[i]) && !random_below(context->random, ++seen))
            picked = &context->event->feds[i];
    return picked;
}

// A fault of the electronics tends to be the same wherever it strikes, so every call of an edit
// gets a copy of the same random state. It says whether it found something to change.
typedef bool board_edit(struct hcal_board *board, struct random random);
typedef void channel_edit(struct hcal_channel *channel, struct random random);

struct edit {
    board_edit *board;
    channel_edit *channel;
    struct random choices;
    uint32_t left; // boards or channels still to change
};

static bool edit_board(struct hcal_board *board, struct edit *edit, struct random *random)
{
    if (edit->board) {
        bool changed = edit->board(board, edit->choices);
        edit->left -= changed;
        return changed;
    }
    size_t count = board->channel_count, first = random_below(random, count);
    for (size_t i = 0; i < count && edit->left; i++, edit->left--)
        edit->channel(&board->channels[(first + i) % count], edit->choices);
    return count > 0;
}

static bool edit_fed(struct fed *raw, struct edit *edit, struct random *random)
{
    struct hcal_fed fed;
    hcal_decode(&raw->block, &fed);
    bool changed = false;
    uint32_t first = random_below(random, fed.board_count);
    for (uint32_t i = 0; i < fed.board_count && edit->left; i++)
        changed |= edit_board(&fed.boards[(first + i) % fed.board_count], edit, random);
    if (changed)
        hcal_encode(&fed, &raw->block);
    hcal_fed_free(&fed);
    return changed;
}

// Changes a run of up to `most` boards or channels that starts anywhere, or else all of them.
static bool edit_run(struct mutation_context *context, struct edit edit, uint32_t most)
{
    struct event *event = context->event;
    const struct fed *first = pick_fed(context);
    edit.choices.state = random_next(context->random);
    edit.left = random_chance(context->random, WHOLE_DETECTOR_CHANCE)
                    ? UINT32_MAX
                    : random_magnitude(context->random, most);
    bool changed = false;
    for (size_t i = 0; first && i < event->fed_count && edit.left; i++) {
        struct fed *fed = &event->feds[((size_t)(first - event->feds) + i) % event->fed_count];
        if (is_hcal(fed))
            changed |= edit_fed(fed, &edit, context->random);
    }
    return changed;
}

#define CHANNEL_MUTATION(name)                                                           \
    static bool name##_in_run(struct mutation_context *context)                          \
    {                                                                                    \
        return edit_run(context, (struct edit){.channel = (name)}, HCAL_BOARD_CHANNELS); \
    }
#define BOARD_MUTATION(name)                                                           \
    static bool name##_in_run(struct mutation_context *context)                        \
    {                                                                                  \
        return edit_run(context, (struct edit){.board = (name)}, HCAL_BOARDS_PER_FED); \
    }

// One bit for each word of a channel: one of the usual samples, all, or any.
static uint32_t pick_samples(struct random *random)
{
    uint32_t kind = random_below(random, 4);
    return kind < 2    ? 1U << random_below(random, HCAL_SAMPLES)
           : kind == 2 ? UINT32_MAX
                       : (uint32_t)random_next(random);
}

static void set_adc(struct hcal_channel *channel, struct random random)
{
    static const uint8_t ends[] = {255, 255, 255, 0, 63, 64, 127, 128, 191, 192};
    uint32_t samples = pick_samples(&random);
    uint32_t adc = random_chance(&random, 0.7) ? ends[random_below(&random, COUNT_OF(ends))]
                                               : random_below(&random, 256);
    for (uint32_t i = 0; i < channel->word_count; i++)
        if (samples >> i & 1)
            channel->words[i] = (uint16_t)bits_set(channel->words[i], 7, 0, adc);
}

// To another sample; or to none, or to several.
static void move_interest(struct hcal_channel *channel, struct random random)
{
    uint32_t samples = random_chance(&random, 0.25) ? 0 : pick_samples(&random);
    for (uint32_t i = 0; i < channel->word_count; i++)
        channel->words[i] = (uint16_t)bits_set(channel->words[i], 14, 14, samples >> i);
}

// The whole pulse comes early or late, and the mark of interest with it.
static void rotate_samples(struct hcal_channel *channel, struct random random)
{
    struct hcal_channel before = *channel;
    uint32_t shift = 1 + random_below(&random, HCAL_SAMPLES - 1);
    for (uint32_t i = 0; i < channel->word_count; i++)
        channel->words[(i + shift) % channel->word_count] = before.words[i];
}

static void resize_channel(struct hcal_channel *channel, struct random random)
{
    uint32_t count = random_magnitude(&random, HCAL_MOST_CHANNEL_WORDS + 1) - 1;
    for (uint32_t i = channel->word_count; i < count; i++)
        channel->words[i] = i ? channel->words[i - 1] & (HCAL_INTEREST_BIT - 1) : 0;
    channel->word_count = (uint16_t)count;
}

// The flavor, the flags, the fiber, or the channel in the fiber.
static void change_header(struct hcal_channel *channel, struct random random)
{
    static const unsigned fields[][2] = {{14, 12}, {14, 12}, {11, 8}, {7, 3}, {2, 0}};
    const unsigned *field = fields[random_below(&random, COUNT_OF(fields))];
    channel->header = (uint16_t)bits_set(channel->header, field[0], field[1], random_next(&random));
}

static bool repeat_channels(struct hcal_board *board, struct random random)
{
    size_t count = board->channel_count;
    if (!count)
        return false;
    size_t first = random_below(&random, count), span = random_magnitude(&random, (uint32_t)count);
    uint32_t copies = random_magnitude(&random, MOST_COPIES);
    bool alike = random_chance(&random, 0.5);
    for (uint32_t i = 0; i < copies; i++) {
        struct hcal_channel copy = board->channels[(first + i % span) % count];
        if (!alike)
            set_adc(&copy, (struct random){random_next(&random)});
        *APPEND(board->channels, board->channel_count) = copy;
    }
    return true;
}

static bool empty_board(struct hcal_board *board, struct random random)
{
    (void)random;
    size_t before = board->channel_count;
    board->channel_count = 0;
    return before > 0;
}

// A flag, the slot, the crate, the payload's format, or the number of presamples.
static bool change_board(struct hcal_board *board, struct random random)
{
    uint64_t value = random_next(&random);
    switch (random_below(&random, 6)) {
    case 0:
    case 1:
        board->amc_header ^= UINT64_C(1) << (56 + value % 7);
        break;
    case 2:
        board->amc_header = bits_set(board->amc_header, 19, 16, value);
        break;
    case 3:
        value = random_chance(&random, 0.7) ? hcal_crate_of(value % HCAL_BOARDS) : value;
        board->amc_header = bits_set(board->amc_header, 7, 0, value);
        break;
    case 4:
        board->header[1] = bits_set(board->header[1], 47, 44, value % 4);
        break;
    default:
        board->header[1] = bits_set(board->header[1], 15, 12, value);
    }
    return true;
}

CHANNEL_MUTATION(set_adc)
CHANNEL_MUTATION(move_interest)
CHANNEL_MUTATION(rotate_samples)
CHANNEL_MUTATION(resize_channel)
CHANNEL_MUTATION(change_header)
BOARD_MUTATION(repeat_channels)
BOARD_MUTATION(empty_board)
BOARD_MUTATION(change_board)

// A board's length, or the number of boards, lies; the FED's own checksums stay good.
static bool damage_length(struct mutation_context *context)
{
    struct random *random = context->random;
    struct fed *fed = pick_fed(context);
    if (!fed)
        return false;
    uint8_t *word = fed->block.bytes + FED_WORD;
    size_t boards = MIN(bits_get(load_le64(word), 55, 52), fed->block.size / FED_WORD - 2);
    if (!boards || random_chance(random, 0.2)) {
        store_le64(word, bits_set(load_le64(word), 55, 52, random_next(random)));
    } else {
        word += (1 + random_below(random, boards)) * FED_WORD;
        uint32_t length = random_chance(random, 0.3) ? 0 : bits_get(load_le64(word), 55, 32);
        uint32_t error = random_magnitude(random, random_chance(random, 0.7) ? 8 : 1U << 23) - 1;
        length = random_chance(random, 0.5) ? length + error : length - error;
        store_le64(word, bits_set(load_le64(word), 55, 32, length));
    }
    hcal_seal(&fed->block);
    return true;
}

const struct mutation hcal_mutations[] = {
    {"hcal-occupancy", FOR_HCAL, 15, raise_occupancy},
    {"hcal-plateau", FOR_HCAL, 10, add_plateau},
    {"hcal-stray-pulses", FOR_HCAL, 5, add_stray_pulses},
    {"hcal-empty-region", FOR_HCAL, 5, empty_region},
    {"hcal-adc", FOR_HCAL, 10, set_adc_in_run},
    {"hcal-interest", FOR_HCAL, 10, move_interest_in_run},
    {"hcal-timing", FOR_HCAL, 5, rotate_samples_in_run},
    {"hcal-sample-count", FOR_HCAL, 5, resize_channel_in_run},
    {"hcal-channel-header", FOR_HCAL, 10, change_header_in_run},
    {"hcal-repeat-channels", FOR_HCAL, 5, repeat_channels_in_run},
    {"hcal-empty-boards", FOR_HCAL, 5, empty_board_in_run},
    {"hcal-board-header", FOR_HCAL, 5, change_board_in_run},
    {"hcal-board-length", FOR_HCAL, 5, damage_length},
    {0},
};
