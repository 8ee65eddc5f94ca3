#include "corpus/detectors/ecal.h"

#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/fed.h"

#include <stdlib.h>

#define SELECTIVE_READOUT_WORDS 6

// The marker bits in each half of a word, by the kind of block that it belongs to.
#define TRIGGER_MARKERS UINT64_C(0x6000000060000000)
#define SELECTIVE_READOUT_MARKERS UINT64_C(0x8000000080000000)
#define TOWER_MARKERS UINT64_C(0xC0000000C0000000)

bool ecal_is_fed(uint32_t id)
{
    return id >= ECAL_FED_OF(1) && id <= ECAL_FED_OF(ECAL_DCCS);
}

static uint64_t word_at(const struct buffer *bytes, size_t position)
{
    return load_le64(bytes->bytes + position * FED_WORD);
}

struct ecal_block ecal_block_for(const struct event *event, uint32_t dcc)
{
    struct ecal_block block = {.dcc = dcc};
    struct buffer start = {0};
    fed_begin(&start, fed_header_for(event, ECAL_FED_OF(dcc)));
    block.header[0] = word_at(&start, 0);
    buffer_free(&start);

    // The trigger and selective-readout blocks get their markers and no content.
    uint32_t end = ecal_first_tower_word(dcc);
    for (uint32_t word = 1; word < end; word++)
        block.header[word] = word < ECAL_HEADER_WORDS               ? bits_set(0, 63, 56, word)
                             : word < end - SELECTIVE_READOUT_WORDS ? TRIGGER_MARKERS
                                                                    : SELECTIVE_READOUT_MARKERS;
    ecal_set(block.header, ECAL_RUN, event->run);
    ecal_set(block.header, ECAL_VERSION, 2);
    ecal_set(block.header, ECAL_ZERO_SUPPRESSION, 1);
    for (uint32_t channel = 1; channel <= ECAL_DCC_CHANNELS; channel++)
        ecal_set(block.header, ecal_status_field(channel),
                 channel <= ecal_tower_count(dcc) ? ECAL_SUPPRESSED : ECAL_DISABLED);
    return block;
}

static struct ecal_crystal decode_crystal(const struct buffer *bytes, size_t position)
{
    uint64_t words[ECAL_CRYSTAL_WORDS];
    memcpy(words, bytes->bytes + position * FED_WORD, sizeof words);
    struct ecal_crystal crystal = {.strip = (uint8_t)ecal_get(words, ECAL_STRIP),
                                   .crystal = (uint8_t)ecal_get(words, ECAL_CRYSTAL)};
    for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
        crystal.samples[sample] = (uint16_t)ecal_get(words, ecal_sample_field(sample));
    return crystal;
}

size_t ecal_sound_length(uint64_t header, size_t room)
{
    uint32_t length = ecal_get(&header, ECAL_TOWER_LENGTH);
    bool sound = (header & TOWER_MARKERS) == TOWER_MARKERS && length % ECAL_CRYSTAL_WORDS == 1 &&
                 length / ECAL_CRYSTAL_WORDS <= ECAL_MOST_CRYSTALS && length <= room;
    return sound ? length : 0;
}

bool ecal_decode(const struct fed *fed, struct ecal_block *block)
{
    if (!ecal_is_fed(fed->id))
        return false;
    *block = (struct ecal_block){.dcc = ECAL_DCC_OF(fed->id)};
    size_t position = ecal_first_tower_word(block->dcc), words = fed->block.size / FED_WORD;
    if (words <= position)
        return false;
    memcpy(block->header, fed->block.bytes, position * FED_WORD);

    while (position < words - 1) {
        uint64_t header = word_at(&fed->block, position++);
        size_t length = ecal_sound_length(header, words - position);
        size_t count = length / ECAL_CRYSTAL_WORDS;
        if (!length)
            continue;
        struct ecal_tower *tower = APPEND(block->towers, block->tower_count);
        tower->header = header;
        for (; tower->crystal_count < count; position += ECAL_CRYSTAL_WORDS)
            tower->crystals[tower->crystal_count++] = decode_crystal(&fed->block, position);
    }
    return true;
}

static uint32_t tower_length(const struct ecal_tower *tower)
{
    return 1 + ECAL_CRYSTAL_WORDS * tower->crystal_count;
}

size_t ecal_tower_position(const struct ecal_block *block, size_t index)
{
    size_t position = ecal_first_tower_word(block->dcc);
    for (size_t before = 0; before < index; before++)
        position += tower_length(&block->towers[before]);
    return position;
}

static void encode_tower(const struct ecal_tower *tower, struct buffer *bytes)
{
    uint64_t header = tower->header;
    ecal_set(&header, ECAL_TOWER_LENGTH, tower_length(tower));
    fed_append_word(bytes, header);
    for (uint32_t index = 0; index < tower->crystal_count; index++) {
        const struct ecal_crystal *crystal = &tower->crystals[index];
        uint64_t words[ECAL_CRYSTAL_WORDS] = {TOWER_MARKERS, TOWER_MARKERS, TOWER_MARKERS};
        ecal_set(words, ECAL_STRIP, crystal->strip);
        ecal_set(words, ECAL_CRYSTAL, crystal->crystal);
        for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
            ecal_set(words, ecal_sample_field(sample), crystal->samples[sample]);
        buffer_append(bytes, words, sizeof words);
    }
}

void ecal_encode(const struct ecal_block *block, struct buffer *bytes)
{
    uint64_t header[ECAL_MOST_LEADING_WORDS];
    memcpy(header, block->header, sizeof header);
    ecal_set(header, ECAL_BLOCK_LENGTH,
             (uint32_t)ecal_tower_position(block, block->tower_count) + 1);
    buffer_resize(bytes, 0);
    buffer_append(bytes, header, ecal_first_tower_word(block->dcc) * FED_WORD);
    for (size_t index = 0; index < block->tower_count; index++)
        encode_tower(&block->towers[index], bytes);
    fed_end(bytes);
}

static struct ecal_tower *find_or_add_tower(struct ecal_block *block, uint32_t id)
{
    size_t index = block->tower_count;
    while (index && ecal_get(&block->towers[index - 1].header, ECAL_TOWER_ID) > id)
        index--;
    if (index && ecal_get(&block->towers[index - 1].header, ECAL_TOWER_ID) == id)
        return &block->towers[index - 1];

    (void)APPEND(block->towers, block->tower_count);
    struct ecal_tower *tower = &block->towers[index];
    memmove(tower + 1, tower, (block->tower_count - 1 - index) * sizeof *tower);
    *tower = (struct ecal_tower){.header = TOWER_MARKERS};
    ecal_set(&tower->header, ECAL_TOWER_ID, id);
    ecal_set(&tower->header, ECAL_TOWER_SAMPLES, ECAL_SAMPLES);
    ecal_set(&tower->header, ECAL_TOWER_LEVEL1_ID, ecal_tower_level1_id(block->header));
    ecal_set(&tower->header, ECAL_TOWER_CROSSING, ecal_tower_crossing(block->header));
    ecal_set(block->header, ecal_status_field(id), ECAL_ENABLED);
    return tower;
}

static uint32_t rank_of(const struct ecal_crystal *crystal)
{
    return (uint32_t)crystal->strip << 8 | crystal->crystal;
}

struct ecal_crystal *ecal_block_crystal(struct ecal_block *block, struct ecal_address address)
{
    struct ecal_tower *tower = find_or_add_tower(block, address.tower);
    struct ecal_crystal wanted = {.strip = (uint8_t)address.strip,
                                  .crystal = (uint8_t)address.crystal};
    uint32_t index = tower->crystal_count;
    while (index && rank_of(&tower->crystals[index - 1]) > rank_of(&wanted))
        index--;
    if (index && rank_of(&tower->crystals[index - 1]) == rank_of(&wanted))
        return &tower->crystals[index - 1];

    // A tower that repeats have filled loses its last crystal.
    tower->crystal_count = MIN(tower->crystal_count + 1, ECAL_MOST_CRYSTALS);
    index = MIN(index, tower->crystal_count - 1);
    struct ecal_crystal *crystal = &tower->crystals[index];
    memmove(crystal + 1, crystal, (tower->crystal_count - 1 - index) * sizeof *crystal);
    *crystal = wanted;
    return crystal;
}

void ecal_block_free(struct ecal_block *block)
{
    free(block->towers);
    block->towers = NULL;
    block->tower_count = 0;
}
