#include "corpus/case.h"
#include "corpus/simulator/simulate.h"
#include "injectors/payload/mutator.h"
#include "tests/support/testing.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_choice_is_held_back_while_it_wastes_most_of_its_time),
        cmocka_unit_test(a_detour_takes_what_was_new_past_the_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
