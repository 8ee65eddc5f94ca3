#include "core/file.h"
#include "core/memory.h"
#include "tests/jobs/rig.h"

#include <string.h>

#define REPLAY(...) QUENCH("replay", "--json", "-", __VA_ARGS__)
#define WRAPPED(script, habits) \
    "--frd", "--", "bash", "-c", script, FICKLE_JOB, habits, scratch_path("starts"), INPUT_ARGUMENT

static void assert_guilty(struct outcome outcome, const char *events, uint64_t checked)
{
    const json_t *document = printed_json(outcome, 1);
    assert_string_equal(members_of(document, "findings", "event"), events);
    assert_int_equal(json_get_count(document, "events"), checked);
}

static void each_guilty_event_is_named_whatever_the_habits(void **state)
{
    (void)state;
    const char *file = frd_of("mixed.raw", "..x.c..e.x");
    const char *const habits[] = {"plain", "threaded", "quiet", "quiet,threaded", "buffered"};
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        assert_guilty(REPLAY(file, JOB(habits[i])), "7:3:3 7:3:5 7:3:8 7:3:10 ", 10);
}

// The second start looks for a NaN behind the assertion, with other checks.
static void a_job_with_one_thread_does_not_start_again_after_a_crash(void **state)
{
    (void)state;
    count_starts();
    assert_guilty(REPLAY(cases_of("forked", ".x.c.x"), JOB("plain")), "7:3:2 7:3:4 7:3:6 ", 6);
    assert_int_equal(count_starts(), 2);
}

static void a_threaded_job_gets_many_cases_in_one_start(void **state)
{
    (void)state;
    count_starts();
    const json_t *document =
        printed_json(REPLAY(cases_of("many", "....#....#"), JOB("threaded")), 0);
    assert_int_equal(json_get_count(document, "kernel_launches"), 10);
    assert_int_equal(count_starts(), 1);
}

// A start each to fail, to fail alone, to look for a NaN, and for the rest: none is for bisection.
static void a_buffered_line_gives_exact_credit(void **state)
{
    (void)state;
    const char *file = frd_of("long.raw", "..........x.....");
    count_starts();
    assert_guilty(REPLAY(file, "--progress", "^event [0-9]+ begins$", JOB("buffered,threaded")),
                  "7:3:11 ", 16);
    assert_int_equal(count_starts(), 4);
}

static void a_wrapper_may_hide_the_output_and_the_status(void **state)
{
    (void)state;
    const char *file = frd_of("wrapped.raw", ".x.e.c.");
    const char *const scripts[] = {"\"$0\" \"$@\"; true", "\"$0\" \"$@\" 2>&1 | cat >/dev/null",
                                   "exec \"$0\" \"$@\" 2>/dev/null"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        assert_guilty(REPLAY(file, WRAPPED(scripts[i], "plain")), "7:3:2 7:3:4 7:3:6 ", 7);
}

static void a_wrapper_s_second_program_is_not_cut_off(void **state)
{
    (void)state;
    const char *script = "\"$0\" idle,quiet \"$2\" \"$3\" && \"$0\" \"$@\"";
    assert_guilty(REPLAY(frd_of("a.raw", "..."), frd_of("b.raw", ".x."), WRAPPED(script, "plain")),
                  "7:3:2 ", 6);
}

static void a_line_is_only_a_hint_with_several_events_in_flight(void **state)
{
    (void)state;
    assert_guilty(REPLAY(frd_of("flight.raw", ".x......"), JOB("overlapping")), "7:3:2 ", 8);
}

static void a_hang_counts_from_the_last_line(void **state)
{
    (void)state;
    assert_status(REPLAY(frd_of("slow.raw", "ssssssssss"), "--timeout", "3s", JOB("plain")), 0);
    const json_t *document =
        printed_json(REPLAY(frd_of("hung.raw", "z"), "--timeout", "1s", JOB("plain")), 1);
    assert_string_equal(members_of(document, "findings", "kind"), "hang ");
}

static void a_job_that_checks_nothing_is_never_clean(void **state)
{
    (void)state;
    const char *file = frd_of("good.raw", ".....");
    const char *const cases[][2] = {
        {"stillborn", "failed at start-up"},
        {"unplugged", "failed at start-up: the job ended with status 66"},
        {"untidy", "failed also on a file with no event"},
        {"deaf", "without opening the file"},
        {"idle", "no kernel was launched"},
        {"limited", "told of 3 events in a case of 5"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(assert_status(REPLAY(file, JOB(cases[i][0])), 3).errors, cases[i][1]);
}

static void the_last_event_may_be_guilty(void **state)
{
    (void)state;
    assert_guilty(REPLAY(frd_of("last.raw", "..c"), JOB("plain")), "7:3:3 ", 3);
}

static void an_error_stream_is_joined_to_its_logs(void **state)
{
    (void)state;
    const char *folder = scratch_path("stream"), *guilty = scratch_path("guilty");
    const char *log = scratch_path("stream/hlt_run000007_pid2.log");
    const char words[] = "cudaErrorIllegalAddress: an illegal memory access was encountered\n";
    struct error error;
    assert_done(file_make_folder(folder, &error) && file_write(log, words, strlen(words), &error),
                &error);
    frd_of("stream/run000007_ls0003_index000000_a_pid1.raw", ".x..x");
    frd_of("stream/run000007_ls0003_index000001_a_pid2.raw", "..p.");
    const char *culprit = frd_of("stream/run000007_ls0003_index000002_a_pid2.raw", "q.");
    frd_of("stream/RUN000007_LS0003_INDEX000003_a_PID3.RAW", "...");
    const json_t *replay =
        printed_json(REPLAY(folder, "-o", guilty, "--jobs", "2", JOB("threaded")), 1);
    assert_string_equal(members_of(replay, "guilty", "signature"),
                        X_SIGNATURE " " X_SIGNATURE " " Q_SIGNATURE " ");
    assert_int_equal(json_array_size(json_object_get(replay, "silent")), 2);

    const json_t *buckets =
        json_object_get(printed_json(QUENCH("triage", "--json", "-", log, guilty), 1), "buckets");
    assert_int_equal(json_array_size(buckets), 2);
    const json_t *bucket = json_array_get(buckets, 0);
    if (strcmp(json_get_text(bucket, "signature"), Q_SIGNATURE) != 0)
        bucket = json_array_get(buckets, 1);
    const json_t *event = json_array_get(json_object_get(bucket, "guilty"), 0);
    assert_string_equal(json_get_text(event, "input"), culprit);
    assert_string_equal(json_get_text(event, "log"), log);
    assert_int_equal(json_array_size(json_object_get(event, "after")), 1);
    assert_guilty(REPLAY(json_get_text(event, "reproducer"), JOB("plain")), "7:3:1 ", 2);
}

static void a_job_s_own_limit_hides_no_case(void **state)
{
    (void)state;
    assert_guilty(REPLAY(cases_of("limit", "......x."), JOB("limited,threaded")), "7:3:7 ", 8);
}

static void what_frd_cannot_carry_is_named_and_the_rest_runs(void **state)
{
    (void)state;
    const char *folder = cases_of("uncarried", "..");
    struct fuzz_case odd = case_of(".", 1);
    struct error error;
    odd.events->feds->block.size--;
    assert_done(case_write(scratch_path("uncarried/000.case"), &odd, &error), &error);
    case_free(&odd);
    struct outcome outcome = REPLAY(folder, JOB("plain"));
    assert_int_equal(json_get_count(printed_json(outcome, 3), "events"), 2);
    assert_contains(outcome.errors, "000.case: event 7:3:1 cannot be carried in FRD: FED 100");
}

static void bad_options_are_refused(void **state)
{
    (void)state;
    const char *file = frd_of("one.raw", ".");
    assert_contains(assert_status(REPLAY("hcal", file, "--frd"), 2).errors, "-- PROGRAM @@");
    assert_contains(assert_status(REPLAY(file, "--progress", "(", JOB("plain")), 2).errors,
                    "--progress");
    assert_contains(assert_status(REPLAY(file, "--progress", "x*", JOB("plain")), 2).errors,
                    "empty line");
    assert_contains(
        assert_status(QUENCH("fuzz", "-o", scratch_path("no"), "--engine", "afl", JOB("plain")), 2)
            .errors,
        "own engine");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_guilty_event_is_named_whatever_the_habits),
        cmocka_unit_test(a_job_with_one_thread_does_not_start_again_after_a_crash),
        cmocka_unit_test(a_threaded_job_gets_many_cases_in_one_start),
        cmocka_unit_test(a_buffered_line_gives_exact_credit),
        cmocka_unit_test(a_wrapper_may_hide_the_output_and_the_status),
        cmocka_unit_test(a_wrapper_s_second_program_is_not_cut_off),
        cmocka_unit_test(a_line_is_only_a_hint_with_several_events_in_flight),
        cmocka_unit_test(a_hang_counts_from_the_last_line),
        cmocka_unit_test(a_job_that_checks_nothing_is_never_clean),
        cmocka_unit_test(the_last_event_may_be_guilty),
        cmocka_unit_test(an_error_stream_is_joined_to_its_logs),
        cmocka_unit_test(a_job_s_own_limit_hides_no_case),
        cmocka_unit_test(what_frd_cannot_carry_is_named_and_the_rest_runs),
        cmocka_unit_test(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
