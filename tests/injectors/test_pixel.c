#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/detectors/pixel.h"
#include "corpus/fed.h"
#include "corpus/simulator/simulate.h"
#include "injectors/payload/mutation.h"
#include "tests/support/testing.h"

#define DRAWS 150

// What an event holds, in the terms in which mutations promise to change it.
enum measure { HITS, BUSIEST_MODULE, EMPTY_MODULES, PIECES, FULL_SCALE, OTHER_WORDS, MEASURES };

static void measure(const struct event *event, size_t values[MEASURES])
{
    size_t in_module[PIXEL_MODULES] = {0};
    memset(values, 0, MEASURES * sizeof *values);
    values[EMPTY_MODULES] = PIXEL_MODULES;
    for (size_t i = 0; i < event->fed_count; i++) {
        struct pixel_fed fed;
        assert_true(pixel_decode(pixel_default_conditions(), &event->feds[i], &fed));
        const struct buffer *block = &event->feds[i].block;
        assert_int_equal(bits_get(fed.trailer, 55, 32), block->size / FED_WORD);
        assert_int_equal(bits_get(fed.trailer, 31, 16), fed_crc(block->bytes, block->size));
        for (size_t word = 0; word < fed.count; word++) {
            struct pixel pixel = fed.words[word].pixel;
            values[pixel.module == PIXEL_NO_MODULE ? OTHER_WORDS : HITS]++;
            if (pixel.module == PIXEL_NO_MODULE)
                continue;
            values[EMPTY_MODULES] -= in_module[pixel.module]++ == 0;
            values[BUSIEST_MODULE] = MAX(values[BUSIEST_MODULE], in_module[pixel.module]);
            values[PIECES] += word == 0 || fed.words[word - 1].pixel.module != pixel.module;
            values[FULL_SCALE] += pixel.adc == PIXEL_FULL_SCALE;
        }
        pixel_fed_free(&fed);
    }
}

static const struct promise {
    const char *mutation;
    enum measure measure;
    size_t rise; // that some draw reaches
} promises[] = {
    {"pixel-occupancy", HITS, 100000},
    {"pixel-crowded-module", BUSIEST_MODULE, 10000},
    {"pixel-large-cluster", BUSIEST_MODULE, 10000},
    {"pixel-lattice", BUSIEST_MODULE, 2000},
    {"pixel-coincident-hits", HITS, 100},
    {"pixel-repeats", BUSIEST_MODULE, 10000},
    {"pixel-word-order", PIECES, 5},
    {"pixel-adc", FULL_SCALE, 5},
    {"pixel-special-words", OTHER_WORDS, 100},
    {"pixel-addresses", OTHER_WORDS, 5},
    {"pixel-empty-modules", EMPTY_MODULES, 50},
    {"pixel-empty-layers", EMPTY_MODULES, 200},
};

static void each_mutation_reaches_its_extreme_in_valid_blocks(void **state)
{
    struct event ordinary;
    size_t before[MEASURES], after[MEASURES];
    simulate(scenario_find("collisions"), NULL, 1, 1, &ordinary, NULL);
    event_remove_feds(&ordinary, 0, PIXEL_FIRST_FED - 1);
    measure(&ordinary, before);
    assert_null(pixel_mutations[COUNT_OF(promises)].name);
    for (size_t i = 0; i < COUNT_OF(promises); i++) {
        const struct promise *promise = &promises[i];
        struct random random = {i};
        size_t most = 0;
        assert_string_equal(pixel_mutations[i].name, promise->mutation);
        for (int draw = 0; draw < DRAWS; draw++) {
            struct event event = event_copy(&ordinary);
            pixel_mutations[i].apply(
                &(struct mutation_context){.random = &random, .event = &event});
            measure(&event, after);
            most = MAX(most, after[promise->measure]);
            event_free(&event);
        }
        if (most < before[promise->measure] + promise->rise)
            fail_msg("%s got from %zu to %zu", promise->mutation, before[promise->measure], most);
    }
    event_free(&ordinary);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mutation_reaches_its_extreme_in_valid_blocks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
