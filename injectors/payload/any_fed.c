#include "injectors/payload/any_fed.h"

#include "core/memory.h"
#include "corpus/fed.h"

#include <assert.h>
#include <string.h>

static const struct detector {
    const char *name;
    enum detector_set member;
    uint32_t first_id, last_id;
} table[] = {
    {"pixel", FOR_PIXEL, 1200, 1349},
    {"hcal", FOR_HCAL, 1100, 1199},
    {"ecal", FOR_ECAL, 600, 670},
};

unsigned detector_of_fed(uint32_t id)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (id >= table[i].first_id && id <= table[i].last_id)
            return table[i].member;
    return 0;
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
    fed_seal(&fed->block);
}
