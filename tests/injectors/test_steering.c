#include "corpus/case.h"
#include "corpus/simulator/simulate.h"
#include "injectors/payload/mutator.h"
#include "tests/support/testing.h"

#include <xxhash.h>

#define DRAWS 1000

static struct steering steering;
static double now;

static void play(const void *choice, int times, double seconds, bool failed)
{
    while (times--) {
        steering_note(&steering, choice);
        steering_settle(&steering, failed, now += seconds);
    }
}

static unsigned count_admitted(const void *choice)
{
    struct random random = {1};
    unsigned count = 0;
    for (int i = 0; i < DRAWS; i++)
        count += steering_admits(&steering, choice, &random);
    return count;
}

static void a_choice_is_held_back_while_it_wastes_most_of_its_time(void **state)
{
    static const char sound, risky, failing, hanging;
    for (int i = 0; i < 100; i++) {
        play(&sound, 50, 1, false);
        play(&risky, 2, 1, false);
        play(&risky, 1, 1, true);
        play(&failing, 1, 1, true);
        play(&hanging, 3, 1, false);
        play(&hanging, 1, 30, true);
    }
    assert_int_equal(count_admitted(&sound), DRAWS);
    assert_int_equal(count_admitted(&risky), DRAWS);
    assert_in_range(count_admitted(&failing), DRAWS / 15, DRAWS / 2);
    assert_in_range(count_admitted(&hanging), DRAWS / 15, DRAWS / 3);
    assert_false(steering.wants_detour);
    play(&failing, 30, 1, false);
    assert_int_equal(count_admitted(&failing), DRAWS);
}

// One FED fails under shrunken capacities. The parent has nothing in common with the failed input.
static void a_detour_takes_what_was_new_past_the_error(void **state)
{
    struct event event;
    simulate(scenario_find("collisions"), NULL, 1, 1, &event, NULL);
    uint32_t guilty = event.feds[event.fed_count / 2].id;
    unsigned passed = 0;
    struct buffer last = {0}, output = {0};
    for (uint64_t seed = 0; seed < 20; seed++) {
        steering = (struct steering){0};
        case_encode(&(struct fuzz_case){&event, 1, {.capacity_shift = 7}}, &last);
        for (bool fails = true; fails;) {
            steering_settle(&steering, true, now);
            if (!steering.wants_detour)
                break;
            mutator_run(&(struct mutator_request){.max_size = last.size,
                                                  .seed = seed * 100 + steering.detours,
                                                  .detectors = FOR_ALL,
                                                  .steering = &steering,
                                                  .last = last.bytes,
                                                  .last_size = last.size},
                        &output);
            struct fuzz_case part;
            struct error error;
            assert_done(case_decode(output.bytes, output.size, &part, &error), &error);
            assert_int_equal(part.environment.capacity_shift, 7);
            assert_true(output.size < last.size);
            fails = event_find_fed(part.events, guilty);
            passed += !fails;
            case_encode(&part, &last);
            case_free(&part);
        }
    }
    assert_in_range(passed, 10, 20);
    buffer_free(&last);
    buffer_free(&output);
    event_free(&event);
}

static uint64_t number_of_mutant(const struct buffer *parent, uint64_t seed)
{
    struct buffer output = {0};
    struct fuzz_case mutant;
    struct error error;
    mutator_run(&(struct mutator_request){parent->bytes, parent->size, .max_size = 1 << 20,
                                          .seed = seed, .detectors = FOR_HCAL,
                                          .steering = &steering},
                &output);
    assert_done(case_decode(output.bytes, output.size, &mutant, &error), &error);
    uint64_t number = mutant.events->number;
    case_free(&mutant);
    buffer_free(&output);
    return number;
}

static void a_dear_case_is_built_on_for_no_longer_than_a_usual_one(void **state)
{
    static const char choice;
    struct buffer cheap = {0}, dear = {0};
    case_encode(&(struct fuzz_case){&(struct event){.run = 1, .lumi = 1, .number = 1}, 1}, &cheap);
    case_encode(&(struct fuzz_case){&(struct event){.run = 1, .lumi = 1, .number = 2}, 1}, &dear);
    steering = (struct steering){.began = now};
    steering_note_price(&steering, (struct price){XXH3_64bits(dear.bytes, dear.size), 10});
    steering_note_price(&steering, (struct price){XXH3_64bits(cheap.bytes, cheap.size), 0.5});
    play(&choice, 500, 1, false);

    unsigned from_dear = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        assert_int_equal(number_of_mutant(&cheap, seed), 1);
        from_dear += number_of_mutant(&dear, seed) == 2;
    }
    assert_in_range(from_dear, 10, 35);
    buffer_free(&cheap);
    buffer_free(&dear);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_choice_is_held_back_while_it_wastes_most_of_its_time),
        cmocka_unit_test(a_detour_takes_what_was_new_past_the_error),
        cmocka_unit_test(a_dear_case_is_built_on_for_no_longer_than_a_usual_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
