// Inputs that fail only after others have run in the same process.
#include "core/input.h"
#include "tests/campaign/watching.h"

#include <string.h>

// The seeds run in one process, in the order of their names, and "plain" is the first.
static struct outcome fuzz_seeds(const char *campaign)
{
    return QUENCH("fuzz", MAZE, "-o", campaign, "--corpus", maze_path("seeds"), "--check", "none",
                  "--engine", "libfuzzer", "--runs", "1");
}

static const json_t *sole_bucket(const char *campaign)
{
    return only_item(printed_json(QUENCH("triage", campaign, "--json", "-"), 1), "buckets");
}

static void a_larger_input_leads_if_the_smallest_does_not_replay(void **state)
{
    const char *campaign = maze_begin("late");
    const char *smallest = maze_file("seeds/q", MAZE_LATE);
    maze_file("seeds/r", MAZE_LATE "....");
    assert_status(QUENCH("replay", MAZE, "--check", "none", smallest), 0);
    assert_status(fuzz_seeds(campaign), 1);

    const json_t *bucket = sole_bucket(campaign);
    assert_int_equal(json_get_count(bucket, "count"), 2);
    assert_true(json_is_true(json_object_get(bucket, "reproduces")));
    assert_status(RUN("sh", "-c", json_get_text(bucket, "replay")), 1);
}

static void minimising_keeps_what_a_new_process_needs(void **state)
{
    maze_begin("minimal");
    const char *input = maze_file("input", MAZE_LATE "...."), *output = maze_path("output");
    assert_status(QUENCH("minimize", MAZE, "--check", "none", input, "-o", output), 0);
    assert_int_equal(file_size(output), MAZE_LATE_SIZE);
    assert_status(QUENCH("replay", MAZE, "--check", "none", output), 1);
}

// The maze allocates within its first input, so there the fault strikes another call.
static void every_report_says_so_if_none_replays(void **state)
{
    const char *campaign = maze_begin("fussy"), *database = maze_path("buckets.db");
    struct input input = {0};
    struct error error;
    buffer_print(&input.bytes, MAZE_FUSSY);
    assert_done(environment_inject(&input.environment, "fail:cudaM*@1", &error) &&
                    input_write(maze_path("seeds/q"), &input, &error),
                &error);
    buffer_free(&input.bytes);

    const char *words = "none of its inputs shows it in a new process";
    struct outcome outcome = assert_status(fuzz_seeds(campaign), 1);
    assert_contains(outcome.output, words);
    assert_null(strstr(outcome.errors, "could not"));
    const json_t *bucket = sole_bucket(campaign);
    assert_true(json_is_false(json_object_get(bucket, "reproduces")));
    assert_status(RUN("sh", "-c", json_get_text(bucket, "replay")), 0);
    assert_status(RUN("grep", "-rq", words, kept_format("%s/report/buckets", campaign)), 0);

    // That it passes is no sign of a fix.
    assert_status(QUENCH("triage", campaign, "--db", database), 1);
    outcome = QUENCH("triage", "--db", database, "--verify");
    assert_contains(outcome.output, "did not show it before");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_larger_input_leads_if_the_smallest_does_not_replay),
        cmocka_unit_test(minimising_keeps_what_a_new_process_needs),
        cmocka_unit_test(every_report_says_so_if_none_replays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
