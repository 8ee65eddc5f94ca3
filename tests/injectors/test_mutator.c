#include "core/bytes.h"
#include "core/calls.h"
#include "corpus/detectors/hcal.h"
#include "corpus/simulator/simulate.h"
#include "injectors/payload/any_fed.h"
#include "injectors/payload/mutator.h"
#include "injectors/payload/whole_case.h"
#include "tests/corpus/events.h"

#include <dlfcn.h>
#include <stdlib.h>

#define ROOM (1 << 17)

static struct event ordinary, other;
static struct buffer ordinary_bytes, other_bytes;

static int simulate_cases(void **state)
{
    simulate(scenario_find("collisions"), NULL, 1, 1, &ordinary, NULL);
    simulate(scenario_find("collisions"), NULL, 1, 2, &other, NULL);
    case_encode(&(struct fuzz_case){&ordinary, 1}, &ordinary_bytes);
    case_encode(&(struct fuzz_case){&other, 1}, &other_bytes);
    return 0;
}

static size_t invert_a_byte(uint8_t *bytes, size_t size, size_t capacity)
{
    assert_in_range(size, 1, capacity);
    bytes[capacity - 1] ^= 0xff;
    return size;
}

static struct mutator_request request_for(const struct buffer *input, uint64_t seed)
{
    return (struct mutator_request){input->bytes, input->size, other_bytes.bytes, other_bytes.size,
                                    ROOM,         seed,        FOR_ALL,           invert_a_byte};
}

// Leaves the bytes in `output`, which may be the request's input.
static struct fuzz_case run_checked(struct mutator_request request, struct buffer *output)
{
    struct buffer bytes = {0};
    struct fuzz_case result;
    struct error error;
    mutator_run(&request, &bytes);
    assert_in_range(bytes.size, 1, request.max_size);
    assert_done(case_decode(bytes.bytes, bytes.size, &result, &error), &error);
    buffer_free(output);
    *output = bytes;
    return result;
}

static void a_seed_decides_the_result_and_nearly_all_differ(void **state)
{
    struct buffer first = {0}, second = {0};
    size_t unchanged = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct mutator_request request = request_for(&ordinary_bytes, seed);
        mutator_run(&request, &first);
        mutator_run(&request, &second);
        assert_true(same_bytes(&first, &second));
        unchanged += same_bytes(&first, &ordinary_bytes);
    }
    assert_in_range(unchanged, 0, 10);
    buffer_free(&first);
    buffer_free(&second);
}

// Damage piles up along a chain, so every mutation meets what the others leave behind.
static void long_chains_stay_valid_and_reach_every_level(void **state)
{
    static const unsigned sets[] = {FOR_ALL, FOR_PIXEL, FOR_HCAL, FOR_ECAL, FOR_HCAL | FOR_ECAL};
    unsigned event_counts = 0, fills = 0, fusings = 0, schedules = 0, actions = 0, shrunk = 0,
             faulty = 0;
    struct buffer bytes = {0};
    for (uint64_t seed = 0; seed < 3000; seed++) {
        struct mutator_request request = request_for(seed % 100 ? &bytes : &ordinary_bytes, seed);
        request.detectors = sets[seed / 100 % COUNT_OF(sets)];
        struct fuzz_case result = run_checked(request, &bytes);
        const struct environment *environment = &result.environment;
        assert_int_equal(environment->scheduler_version,
                         environment->schedule_seed ? SCHEDULER_VERSION : 0);
        event_counts |= 1U << result.event_count;
        fills |= 1U << environment->fill;
        fusings |= 1U << environment->fusing;
        shrunk += environment->capacity_shift != 0;
        faulty += environment->fault_count != 0;
        for (uint32_t i = 0; i < environment->fault_count; i++) {
            struct error error;
            assert_done(calls_check_fault(&environment->faults[i], &error), &error);
            assert_int_not_equal(fault_level(&environment->faults[i]), LEVEL_DAMAGE);
            actions |= 1U << environment->faults[i].action;
        }
        schedules += environment->schedule_seed != 0;
        for (size_t i = 0; request.detectors != FOR_ALL && i < result.events[0].fed_count; i++)
            assert_int_equal(detector_of_fed(result.events[0].feds[i].id) & ~request.detectors, 0);
        case_free(&result);
    }
    assert_int_equal(event_counts, (2 << MUTATOR_MAX_EVENTS) - 2);
    assert_int_equal(fills, (1 << FILL_COUNT) - 1);
    assert_int_equal(fusings, (1 << FUSING_COUNT) - 1);
    assert_true(schedules > 0 && shrunk > 0 && __builtin_popcount(actions) > 2);
    assert_in_range(faulty, 30, 600);
    buffer_free(&bytes);
}

static void any_input_and_any_limit_give_a_case(void **state)
{
    struct random random = {1};
    struct buffer output = {0};
    for (uint64_t seed = 0; seed < 400; seed++) {
        struct mutator_request request = request_for(&ordinary_bytes, seed);
        if (seed % 2) // Cut off, so that neither is a case.
            request.size = request.donor_size = random_magnitude(&random, 1000) - 1;
        request.max_size = 63 + random_magnitude(&random, ROOM);
        struct fuzz_case result = run_checked(request, &output);
        case_free(&result);
    }
    mutator_run(&(struct mutator_request){.max_size = 10, .detectors = FOR_ALL}, &output);
    assert_int_equal(output.size, 0);
    buffer_free(&output);
}

static bool apply(const struct mutation *mutation, struct event *event, uint64_t seed)
{
    return mutation->apply(
        &(struct mutation_context){&(struct random){seed}, event, &other, FOR_ALL, invert_a_byte});
}

static void every_mutation_changes_events_and_says_when_it_does_not(void **state)
{
    for (const struct mutation *const *table = mutation_tables; *table; table++) {
        for (const struct mutation *mutation = *table; mutation->name; mutation++) {
            size_t changed = 0;
            for (uint64_t seed = 0; seed < 12; seed++) {
                struct event before = seed < 2 ? (struct event){0} : ordinary;
                struct event event = event_copy(&before);
                if (!apply(mutation, &event, seed) && !same_feds(&event, &before))
                    fail_msg("%s changed an event and denied it", mutation->name);
                changed += !same_feds(&event, &before);
                event_free(&event);
            }
            if (changed < 5)
                fail_msg("%s changed only %zu events of 12", mutation->name, changed);
        }
    }
}

static void assert_sealed(const struct fed *fed)
{
    const struct buffer *block = &fed->block;
    const uint8_t *trailer = block->bytes + block->size - FED_WORD;
    assert_int_equal(fed_stated_size(trailer), block->size);
    assert_int_equal(load_le16(trailer + 2), fed_crc(block->bytes, block->size));
    assert_int_equal(fed_read_header(block).id, fed->id);
    if (detector_of_fed(fed->id) == FOR_ECAL && block->size > 2 * FED_WORD)
        assert_int_equal(bits_get(load_le64(block->bytes + FED_WORD), 23, 0),
                         block->size / FED_WORD);
    if (detector_of_fed(fed->id) == FOR_HCAL) {
        struct hcal_fed decoded;
        if (hcal_decode(block, &decoded))
            assert_int_equal(decoded.bad_checksums, 0);
        hcal_fed_free(&decoded);
    }
}

static void word_mutations_touch_one_fed_and_seal_it(void **state)
{
    for (const struct mutation *mutation = word_mutations; mutation->name; mutation++) {
        for (uint64_t seed = 0; seed < 60; seed++) {
            struct event event = event_copy(&ordinary);
            assert_true(apply(mutation, &event, seed));
            assert_int_equal(event.fed_count, ordinary.fed_count);
            size_t touched = 0;
            for (size_t i = 0; i < event.fed_count; i++) {
                touched += !same_bytes(&event.feds[i].block, &ordinary.feds[i].block);
                assert_sealed(&event.feds[i]);
            }
            assert_in_range(touched, 0, 1);
            event_free(&event);
        }
    }
}

static void lists_of_detectors_are_parsed(void **state)
{
    unsigned detectors;
    struct error error;
    assert_done(detectors_parse("ecal,pixel", &detectors, &error), &error);
    assert_int_equal(detectors, FOR_PIXEL | FOR_ECAL);
    assert_done(detectors_parse("all", &detectors, &error), &error);
    assert_int_equal(detectors, FOR_ALL);
    assert_false(detectors_parse("hcal,", &detectors, &error));
    assert_false(detectors_parse("hcal,pix", &detectors, &error));
    assert_contains(error.message, "\"pix\" is not one of pixel, hcal, ecal");
}

static void the_afl_module_loads_and_obeys_its_variable(void **state)
{
    void *library = dlopen(BUILD_FOLDER "/lib/quench/afl-mutator.so", RTLD_NOW);
    assert_non_null(library);
    void *(*init)(void *, unsigned) = dlsym(library, "afl_custom_init");
    size_t (*fuzz)(void *, uint8_t *, size_t, uint8_t **, uint8_t *, size_t, size_t) =
        dlsym(library, "afl_custom_fuzz");
    void (*deinit)(void *) = dlsym(library, "afl_custom_deinit");

    setenv(DETECTORS_VARIABLE, "hcal", 1);
    void *module = init(NULL, 1);
    size_t with_hcal = 0;
    for (int round = 0; round < 50; round++) {
        uint8_t *bytes;
        size_t size = fuzz(module, ordinary_bytes.bytes, ordinary_bytes.size, &bytes,
                           other_bytes.bytes, other_bytes.size, ROOM);
        struct fuzz_case result;
        struct error error;
        assert_done(case_decode(bytes, size, &result, &error), &error);
        assert_null(event_find_fed(&result.events[0], 1200));
        with_hcal += event_find_fed(&result.events[0], 1100) != NULL;
        case_free(&result);
    }
    assert_in_range(with_hcal, 25, 50);
    deinit(module);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seed_decides_the_result_and_nearly_all_differ),
        cmocka_unit_test(long_chains_stay_valid_and_reach_every_level),
        cmocka_unit_test(any_input_and_any_limit_give_a_case),
        cmocka_unit_test(every_mutation_changes_events_and_says_when_it_does_not),
        cmocka_unit_test(word_mutations_touch_one_fed_and_seal_it),
        cmocka_unit_test(lists_of_detectors_are_parsed),
        cmocka_unit_test(the_afl_module_loads_and_obeys_its_variable),
    };
    return cmocka_run_group_tests(tests, simulate_cases, NULL);
}
