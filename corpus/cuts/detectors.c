#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/cuts/blocks.h"

#include <stdlib.h>

// Pixel

static void cut_pixel(struct fed *fed, struct choice *choice, bool by_module)
{
    struct pixel_fed decoded;
    if (!pixel_decode(choice->cabling->pixel, fed, &decoded))
        return;
    size_t kept = 0;
    for (size_t i = 0; i < decoded.count; i++)
        if (!(by_module ? choice_takes_group(choice, decoded.words[i].pixel.module)
                        : choice_takes(choice, 0)))
            decoded.words[kept++] = decoded.words[i];
    if (kept < decoded.count) {
        decoded.count = kept;
        pixel_encode(choice->cabling->pixel, &decoded, &fed->block);
    }
    pixel_fed_free(&decoded);
}

void cut_pixel_modules(struct fed *fed, struct choice *choice)
{
    cut_pixel(fed, choice, true);
}

void cut_pixel_words(struct fed *fed, struct choice *choice)
{
    cut_pixel(fed, choice, false);
}

// HCAL

// Free the result only if this is true.
static bool decode_sound_hcal(const struct fed *fed, struct hcal_fed *decoded)
{
    if (!hcal_is_fed(fed->id))
        return false;
    bool sound = hcal_decode(&fed->block, decoded);
    if (!sound)
        hcal_fed_free(decoded);
    return sound;
}

// Neighbours in the detector are cabled far apart, and it is they that act together.
static uint32_t rank_of_cell(const struct cabling *cabling, uint32_t number)
{
    if (number == HCAL_NONE)
        return UINT16_MAX;
    const struct hcal_cell *cell = &cabling->hcal->cells[number];
    return (uint32_t)((cell->depth * (HCAL_IPHIS + 1) + cell->iphi) * (2 * HCAL_IETAS + 1) +
                      cell->ieta + HCAL_IETAS);
}

void cut_hcal_channels(struct fed *fed, struct choice *choice)
{
    struct hcal_fed decoded;
    if (!decode_sound_hcal(fed, &decoded))
        return;
    bool changed = false;
    for (uint32_t i = 0; i < decoded.board_count; i++) {
        struct hcal_board *board = &decoded.boards[i];
        size_t kept = 0;
        for (size_t j = 0; j < board->channel_count; j++) {
            uint32_t cell = cabling_cell(choice->cabling, board, &board->channels[j]);
            if (!choice_takes(choice, rank_of_cell(choice->cabling, cell)))
                board->channels[kept++] = board->channels[j];
        }
        changed |= kept < board->channel_count;
        board->channel_count = kept;
    }
    if (changed)
        hcal_encode(&decoded, &fed->block);
    hcal_fed_free(&decoded);
}

void cut_hcal_boards(struct fed *fed, struct choice *choice)
{
    struct hcal_fed decoded;
    if (!decode_sound_hcal(fed, &decoded))
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < decoded.board_count; i++) {
        if (choice_takes(choice, decoded.boards[i].channel_count > 0))
            free(decoded.boards[i].channels);
        else
            decoded.boards[kept++] = decoded.boards[i];
    }
    if (kept < decoded.board_count) {
        decoded.board_count = kept;
        hcal_encode(&decoded, &fed->block);
    }
    hcal_fed_free(&decoded);
}

static uint32_t sum_of_codes(const struct hcal_channel *channel)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < channel->word_count; i++)
        sum += channel->words[i] & 0xFFU;
    return sum;
}

// With no choice, it looks for a stronger model.
static bool level_channel(struct hcal_channel *channel, struct hcal_channel *model,
                          struct choice *choice)
{
    size_t size = channel->word_count * sizeof *channel->words;
    if (!choice && sum_of_codes(channel) > sum_of_codes(model))
        *model = *channel;
    if (!choice || channel->word_count != model->word_count ||
        memcmp(channel->words, model->words, size) == 0 || !choice_takes(choice, 0))
        return false;
    memcpy(channel->words, model->words, size);
    return true;
}

static void level_fed(struct fed *fed, struct hcal_channel models[HCAL_FLAVORS],
                      struct choice *choice)
{
    struct hcal_fed decoded;
    if (!decode_sound_hcal(fed, &decoded))
        return;
    bool changed = false;
    for (uint32_t i = 0; i < decoded.board_count; i++)
        for (size_t j = 0; j < decoded.boards[i].channel_count; j++) {
            struct hcal_channel *channel = &decoded.boards[i].channels[j];
            changed |= level_channel(channel, &models[hcal_flavor_of(channel->header)], choice);
        }
    if (changed)
        hcal_encode(&decoded, &fed->block);
    hcal_fed_free(&decoded);
}

void cut_hcal_differences(struct fuzz_case *input, struct choice *choice)
{
    struct hcal_channel models[HCAL_FLAVORS] = {0};
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < input->event_count; i++)
            for (size_t j = 0; j < input->events[i].fed_count; j++)
                level_fed(&input->events[i].feds[j], models, pass ? choice : NULL);
}

// ECAL

// Whole towers are spliced out, so that any damage between them stays as it is.
void cut_ecal_towers(struct fed *fed, struct choice *choice)
{
    if (!ecal_is_fed(fed->id))
        return;
    const struct buffer *block = &fed->block;
    size_t position = ecal_first_tower_word(ECAL_DCC_OF(fed->id)), words = block->size / FED_WORD;
    if (words <= position)
        return;
    struct buffer shorter = {0};
    buffer_append(&shorter, block->bytes, position * FED_WORD);
    while (position < words - 1) {
        uint64_t header = load_le64(block->bytes + position * FED_WORD);
        size_t length = ecal_sound_length(header, words - 1 - position);
        uint32_t id = ecal_get(&header, ECAL_TOWER_ID);
        if (!length || !choice_takes(choice, 0))
            buffer_append(&shorter, block->bytes + position * FED_WORD, MAX(length, 1) * FED_WORD);
        else if (id - 1 < ECAL_DCC_CHANNELS)
            ecal_set((uint64_t *)shorter.bytes, ecal_status_field(id), ECAL_SUPPRESSED);
        position += MAX(length, 1);
    }
    buffer_append(&shorter, block->bytes + position * FED_WORD, block->size - position * FED_WORD);
    if (shorter.size < block->size)
        block_replace(fed, &shorter);
    else
        buffer_free(&shorter);
}

void cut_ecal_crystals(struct fed *fed, struct choice *choice)
{
    struct ecal_block block;
    if (!ecal_decode(fed, &block))
        return;
    bool changed = false;
    for (size_t i = 0; i < block.tower_count; i++) {
        struct ecal_tower *tower = &block.towers[i];
        uint32_t kept = 0;
        for (uint32_t j = 0; j < tower->crystal_count; j++)
            if (!choice_takes(choice, 0))
                tower->crystals[kept++] = tower->crystals[j];
        changed |= kept < tower->crystal_count;
        tower->crystal_count = kept;
    }
    if (changed)
        ecal_encode(&block, &fed->block);
    ecal_block_free(&block);
}
