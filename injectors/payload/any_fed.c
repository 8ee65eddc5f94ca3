#include "injectors/payload/any_fed.h"

#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/detectors/hcal.h"
#include "kernels/detector/ecal_format.h"
#include "kernels/detector/pixel_cabling.h"

#include <assert.h>
#include <string.h>
#include <zlib.h>

static void seal_frame(struct buffer *block)
{
    fed_seal(block);
}

// Boards are taken to lie where the AMC headers say, for as long as those stay within the block.
static void seal_hcal(struct buffer *block)
{
    size_t words = block->size / FED_WORD;
    size_t boards = words < 2 ? 0 : bits_get(load_le64(block->bytes + FED_WORD), 55, 52);
    for (size_t i = 0, start = 2 + boards, length; i < boards && start < words;
         i++, start += length) {
        length = bits_get(load_le64(block->bytes + (2 + i) * FED_WORD), 55, 32);
        uint8_t *board = block->bytes + start * FED_WORD;
        size_t covered = length * FED_WORD - 4;
        if (length >= HCAL_BOARD_FRAME_WORDS && start + length + 2 <= words)
            store_le32(board + covered, (uint32_t)crc32_z(0, board, covered));
    }
    hcal_seal(block);
}

static void seal_ecal(struct buffer *block)
{
    uint64_t header[2];
    if (block->size > sizeof header) {
        memcpy(header, block->bytes, sizeof header);
        ecal_set(header, ECAL_BLOCK_LENGTH, (uint32_t)(block->size / FED_WORD));
        memcpy(block->bytes, header, sizeof header);
    }
    fed_seal(block);
}

static const struct detector {
    const char *name;
    enum detector_set member;
    uint32_t first_id, last_id;
    void (*seal)(struct buffer *block);
} table[] = {
    {"pixel", FOR_PIXEL, PIXEL_FIRST_FED, PIXEL_LAST_FED, seal_frame},
    {"hcal", FOR_HCAL, HCAL_FIRST_FED, HCAL_LAST_FED, seal_hcal},
    {"ecal", FOR_ECAL, 600, 670, seal_ecal},
};

static const struct detector *find_row(uint32_t id)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (id >= table[i].first_id && id <= table[i].last_id)
            return &table[i];
    return NULL;
}

unsigned detector_of_fed(uint32_t id)
{
    const struct detector *row = find_row(id);
    return row ? row->member : 0;
}

static unsigned detectors_named(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (strlen(table[i].name) == length && strncmp(table[i].name, name, length) == 0)
            return table[i].member;
    return length == 3 && strncmp(name, "all", length) == 0 ? FOR_ALL : 0;
}

bool detectors_parse(const char *list, unsigned *detectors, struct error *error)
{
    *detectors = 0;
    do {
        size_t length = strcspn(list, ",");
        unsigned named = detectors_named(list, length);
        if (!named)
            return fail(error, "\"%.*s\" is not one of pixel, hcal, ecal, all", (int)length, list);
        *detectors |= named;
        list += length;
    } while (*list++);
    return true;
}

char *detectors_format(unsigned detectors)
{
    struct buffer list = {0};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].member & detectors)
            buffer_print(&list, "%s%s", list.size ? "," : "", table[i].name);
    return buffer_take_text(&list);
}

static const struct detector *pick_row(struct random *random, unsigned detectors)
{
    assert(detectors & FOR_ALL);
    for (;;) {
        const struct detector *row = &table[random_below(random, COUNT_OF(table))];
        if (row->member & detectors)
            return row;
    }
}

unsigned pick_detector(struct random *random, unsigned detectors)
{
    return pick_row(random, detectors)->member;
}

uint32_t pick_fed_id(struct random *random, unsigned detectors)
{
    const struct detector *row = pick_row(random, detectors);
    return row->first_id + random_below(random, row->last_id - row->first_id + 1);
}

static size_t weight_of(const struct fed *fed, unsigned detector, size_t words)
{
    bool fits = detector_of_fed(fed->id) == detector && fed->block.size >= words * FED_WORD;
    return fits ? fed->block.size + FED_WORD : 0;
}

struct fed *pick_fed(const struct mutation_context *context, const struct event *event,
                     size_t words)
{
    for (unsigned left = context->detectors & FOR_ALL, detector; left; left &= ~detector) {
        detector = pick_detector(context->random, left);
        size_t total = 0;
        for (size_t i = 0; i < event->fed_count; i++)
            total += weight_of(&event->feds[i], detector, words);
        size_t place = random_below(context->random, total);
        for (size_t i = 0; total; i++) {
            size_t weight = weight_of(&event->feds[i], detector, words);
            if (place < weight)
                return &event->feds[i];
            place -= weight;
        }
    }
    return NULL;
}

uint32_t pick_field_value(struct random *random, uint32_t value, unsigned width)
{
    uint32_t full = UINT32_MAX >> (32 - width), power = UINT32_C(1) << random_below(random, width);
    uint32_t step = random_magnitude(random, 16), any = (uint32_t)random_next(random);
    const uint32_t choices[] = {0,         0,     1,         full,         full,         full - 1,
                                power - 1, power, power + 1, value + step, value - step, any};
    return choices[random_below(random, COUNT_OF(choices))] & full;
}

bool keep_detectors(struct event *event, unsigned detectors)
{
    size_t before = event->fed_count;
    event->fed_count = 0;
    for (size_t i = 0; i < before; i++) {
        if (detector_of_fed(event->feds[i].id) & detectors)
            event->feds[event->fed_count++] = event->feds[i];
        else
            buffer_free(&event->feds[i].block);
    }
    return event->fed_count < before;
}

void seal_fed(struct fed *fed)
{
    const struct detector *row = find_row(fed->id);
    (row ? row->seal : seal_frame)(&fed->block);
}
