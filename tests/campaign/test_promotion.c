// Warnings and their promotion, through each command and each kind of target.
#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "tests/targets/fixtures.h"

#include <stdlib.h>
#include <string.h>

#define HARMLESS "race:scribble:*scrap=threadIdx.x&mask; | scribble:*scrap=threadIdx.x&mask;"

static void take(const char *steps)
{
    setenv("STEPS", steps, true);
}

static const json_t *failure_of(const json_t *finding)
{
    return json_object_get(json_object_get(finding, "proof"), "failure");
}

static struct outcome replay_of(const json_t *finding)
{
    return RUN("sh", "-c", json_get_text(finding, "replay"));
}

static void notes_and_warnings_count_as_asked(void **state)
{
    take("agree");
    assert_null(strstr(assert_status(QUENCH("run", "--", SUSPECTS_PLAIN), 0).errors, "note:"));
    assert_contains(assert_status(QUENCH("run", "--notes", "--", SUSPECTS_PLAIN), 0).errors,
                    "note: race");
    const char *input = text_file("x", "x");
    assert_contains(assert_status(QUENCH("replay", "--notes", SUSPECTS, input), 0).output, "note:");

    take("scribble");
    assert_contains(assert_status(QUENCH("run", "--", SUSPECTS_PLAIN), 1).errors, "warning: race");
    assert_status(QUENCH("run", "--fail-on", "error", "--schedules", "3", "--", SUSPECTS_PLAIN), 0);
    assert_status(QUENCH("run", "--suppress", text_file("known", HARMLESS), "--", SUSPECTS_PLAIN),
                  0);
    assert_contains(assert_status(QUENCH("replay", SUSPECTS, input, input), 1).output,
                    "not printed again: 1 more");
    assert_status(QUENCH("replay", "--fail-on", "error", SUSPECTS, input), 0);

    take("scribble abort");
    assert_contains(
        assert_status(QUENCH("run", "--fail-on", "error", "--", SUSPECTS_PLAIN), 1).errors,
        "SIGABRT");
}

static void run_promotes_by_a_changed_exit_status(void **state)
{
    const char *path = scratch_path("report.json");
    take("scribble race");
    struct outcome outcome =
        QUENCH("run", "--fail-on=error", "--schedules=9", "--json", path, "--", SUSPECTS_PLAIN);
    assert_string_equal(assert_status(outcome, 1).output, "total 7\n");
    const json_t *json = printed_json(RUN("cat", path), 0);
    const json_t *race = signed_item(json, "findings", SUSPECTS_RACE);
    assert_member(race, "severity", "error");
    assert_contains(json_get_text(failure_of(race), "message"), "it is 5, not 0");
    assert_string_equal(assert_status(replay_of(race), 5).output, "total 0\n");
    assert_member(signed_item(json, "findings", HARMLESS), "severity", "warning");

    take("");
    assert_contains(assert_status(QUENCH("run", "--schedules=5", "--", SUSPECTS_PLAIN), 0).errors,
                    "nothing found");
}

static void run_promotes_an_unset_read_by_a_fill(void **state)
{
    take("scribble unset");
    const char *errors =
        assert_status(QUENCH("run", "--fail-on=error", "--schedules=1", "--", SUSPECTS_PLAIN), 1)
            .errors;
    assert_contains(errors, "error: uninitialized in verify");
    assert_contains(errors, "under the fill junk, and not under the fill zero");
    assert_contains(errors, "warning: race in scribble");
    assert_contains(assert_status(QUENCH("run", "--fill=junk", "--", SUSPECTS_PLAIN), 1).errors,
                    SUSPECTS_ASSERTION);
}

static void run_promotes_a_stream_race_by_a_shuffle(void **state)
{
    take("scribble stream");
    const char *errors =
        assert_status(QUENCH("run", "--fail-on=error", "--schedules=30", "--", SUSPECTS_PLAIN), 1)
            .errors;
    assert_contains(errors, "error: stream-race");
    assert_contains(errors, "warning: race in scribble");
}

static void replay_promotes_by_a_changed_result(void **state)
{
    take("scribble race");
    const json_t *json = printed_json(QUENCH("replay", "--fail-on=error", "--schedules=9",
                                             "--json=-", SUSPECTS, text_file("x", "x")),
                                      1);
    const json_t *race = signed_item(json, "findings", SUSPECTS_RACE);
    assert_contains(json_get_text(failure_of(race), "message"), "\"handing over\" changes");
    assert_contains(assert_status(replay_of(race), 1).output, "promoted from a warning");
    assert_member(signed_item(json, "findings", HARMLESS), "severity", "warning");
}

// Resumes the campaign until a fault proves a race, so that a quick find makes a quick test.
static const json_t *fuzz_until_proved(const char *const *command, const char *race)
{
    for (int round = 0; round < 100; round++) {
        struct outcome outcome = run_program(command, NULL);
        assert_in_range(outcome.status, 0, 1);
        const json_t *json = printed_json(outcome, outcome.status);
        const json_t *buckets = json_object_get(json, "buckets");
        for (size_t i = 0; i < json_array_size(buckets); i++) {
            const json_t *bucket = json_array_get(buckets, i);
            const char *kind = json_get_text(failure_of(bucket), "kind");
            if (kind && strcmp(kind, "assert") == 0) {
                assert_true(text_starts_with(json_get_text(bucket, "signature"), race));
                return bucket;
            }
        }
    }
    fail_msg("no race was promoted");
    return NULL;
}

static void every_kind_of_campaign_promotes_the_harmful_race(void **state)
{
    const char *const ways[][4] = {
        {"libfuzzer", SUSPECTS}, {"afl", SUSPECTS}, {"afl", "--", SUSPECTS_PLAIN, "@@"}};
    take("scribble race verify");
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const char *campaign = scratch_path(kept_format("campaign-%zu", i));
        const json_t *race =
            fuzz_until_proved(LIST((QUENCH_PROGRAM), "fuzz", "-o", campaign, "--json=-",
                                   "--runs=300", "--thorough", "--corpus", text_file("seed", "."),
                                   "--engine", ways[i][0], ways[i][1], ways[i][2], ways[i][3]),
                              SUSPECTS_RACE);
        assert_member(race, "severity", "error");
        assert_member(failure_of(race), "signature", SUSPECTS_ASSERTION);
        assert_contains(assert_status(replay_of(race), 1).output, SUSPECTS_ASSERTION);
        assert_contains(QUENCH("status", campaign).output, SUSPECTS_RACE " (promoted)");

        const json_t *json = printed_json(QUENCH("triage", campaign, "--json=-"), 1);
        const json_t *harmless = find_item(json, "buckets", "signature", HARMLESS);
        assert_member(harmless, "severity", "warning");
        assert_true(json_get_count(harmless, "count") >= 200);
        assert_true(json_get_count(harmless, "trials") > 0);
    }
}

// Every input is dear, and only a mutant leaves the barrier out.
static void a_new_path_is_checked_for_races_though_most_inputs_are_not(void **state)
{
    take("race toil");
    for (const char *const *engine = LIST("libfuzzer", "afl"); *engine; engine++) {
        const char *campaign = scratch_path(*engine);
        const json_t *json =
            printed_json(QUENCH("fuzz", SUSPECTS, "-o", campaign, "--json=-", "--runs=200",
                                "--corpus", text_file("seed", "."), "--engine", *engine),
                         1);
        signed_item(json, "buckets", SUSPECTS_RACE);
        const json_t *status = json_object_get(json, "status");
        assert_in_range(json_get_count(status, "unchecked_for_races"), 1,
                        json_get_count(status, "executions") - 1);
        assert_contains(QUENCH("status", campaign).output, "races were looked for in");
        assert_contains(QUENCH("triage", campaign).output, "races were looked for in");
        assert_int_equal(json_get_count(printed_json(QUENCH("triage", campaign, "--json=-"), 1),
                                        "unchecked_for_races"),
                         json_get_count(status, "unchecked_for_races"));
    }
    take("toil");
    const json_t *json =
        printed_json(QUENCH("fuzz", SUSPECTS, "-o", scratch_path("thorough"), "--json=-",
                            "--runs=30", "--engine=libfuzzer", "--thorough"),
                     0);
    assert_int_equal(json_get_count(json_object_get(json, "status"), "unchecked_for_races"), 0);
}

static void a_second_look_keeps_no_rejected_input(void **state)
{
    take("race toil reject");
    const json_t *json =
        printed_json(QUENCH("fuzz", SUSPECTS, "-o", scratch_path("rejecting"), "--json=-",
                            "--runs=100", "--corpus", text_file("seed", "."), "--engine=afl"),
                     1);
    assert_int_equal(json_get_count(json_object_get(json, "status"), "corpus"), 1);
}

static void experiments_go_on_where_they_stopped(void **state)
{
    const char *const *command =
        LIST((QUENCH_PROGRAM), "fuzz", SUSPECTS, "-o", scratch_path("resumed"), "--json=-",
             "--runs=9", "--engine=libfuzzer", "--fail-on=error", "--corpus", text_file("x", "x"));
    uint64_t trials = 0;
    take("scribble");
    for (int round = 0; round < 100 && trials < 12; round++) {
        struct outcome outcome = run_program(command, NULL);
        const json_t *bucket = only_item(printed_json(outcome, 0), "buckets");
        assert_true(json_get_count(bucket, "trials") >= trials);
        assert_int_equal(strstr(outcome.errors, "new warning") != NULL, round == 0);
        trials = json_get_count(bucket, "trials");
    }
    assert_true(trials >= 12);
    assert_status(QUENCH("triage", scratch_path("resumed")), 1);
}

static void a_campaign_hides_its_notes(void **state)
{
    const char *campaign = scratch_path("notes");
    take("agree");
    assert_contains(
        assert_status(QUENCH("fuzz", SUSPECTS, "-o", campaign, "--engine=libfuzzer", "--runs=9"), 0)
            .output,
        "nothing was found");
    assert_member(signed_item(printed_json(QUENCH("triage", campaign, "--notes", "--json=-"), 0),
                              "buckets", HARMLESS),
                  "severity", "note");
}

// The cache is empty, and the compiler slower than the limit.
static void compiling_is_no_hang(void **state)
{
    const char *compiler = text_file("slow-clang", "#!/bin/sh\nsleep 2\nexec clang \"$@\"\n");
    assert_status(RUN("chmod", "+x", compiler), 0);
    const char *const *slow = LIST(kept_format("QUENCH_CLANG=%s", compiler),
                                   kept_format("QUENCH_CACHE=%s", scratch_path("cache")));
    take("");
    assert_status(run_program(LIST((QUENCH_PROGRAM), "run", "--timeout=1.9", "--schedule=1", "--",
                                   SUSPECTS_PLAIN),
                              slow),
                  0);
    assert_status(run_program(LIST((QUENCH_PROGRAM), "replay", "--timeout=1.9", text_file("x", "x"),
                                   "--", "env", SUSPECTS_PLAIN, "@@"),
                              slow),
                  0);
}

// The cache is empty, and the compiler will not work for an engine.
static void no_kernel_is_compiled_on_a_campaigns_clock(void **state)
{
    const char *compiler = text_file(
        "choosy-clang", "#!/bin/sh\ncase $(readlink /proc/$PPID/exe) in *libfuzzer) exit 1;; esac\n"
                        "exec clang \"$@\"\n");
    assert_status(RUN("chmod", "+x", compiler), 0);
    take("toil");
    assert_status(run_program(LIST((QUENCH_PROGRAM), "fuzz", SUSPECTS, "-o", scratch_path("cold"),
                                   "--engine=libfuzzer", "--runs=30"),
                              LIST(kept_format("QUENCH_CLANG=%s", compiler),
                                   kept_format("QUENCH_CACHE=%s", scratch_path("empty")))),
                  0);
}

static void the_pipeline_gives_one_result_in_every_environment(void **state)
{
    const char *cases = scratch_path("ordinary");
    assert_status(QUENCH("gen", "collisions", "--count=3", "-o", cases), 0);
    const json_t *json =
        printed_json(QUENCH("replay", "pipeline", "--schedules=3", "--json=-", cases), 0);
    assert_true(json_get_count(json, "trials") >= 3 * (3 + 2));
}

static void a_missing_barrier_ends_in_the_vertex_fit(void **state)
{
    const char *seeds = scratch_path("collisions");
    assert_status(QUENCH("gen", "collisions", "--count=20", "-o", seeds), 0);
    const json_t *race = fuzz_until_proved(
        LIST((QUENCH_PROGRAM), "fuzz", "pixel", "--defects=vertex-barrier", "--corpus", seeds, "-o",
             scratch_path("vertices"), "--engine=libfuzzer", "--runs=100", "--json=-"),
        "race:");
    assert_member(race, "entry", "split_vertices");
    assert_member(failure_of(race), "kernel", "fit_vertices");

    const char *reproducer = json_get_text(race, "reproducer");
    for (int round = 0; round < 20; round++)
        assert_contains(
            assert_status(QUENCH("replay", "pixel", "--defects=vertex-barrier", reproducer), 1)
                .output,
            "error: assert in fit_vertices");
    assert_status(QUENCH("replay", "pixel", reproducer), 0);
}

static void a_conflict_of_streams_is_blamed_rather_than_its_event(void **state)
{
    const char *seeds = scratch_path("collision");
    assert_status(QUENCH("gen", "collisions", "--count=1", "-o", seeds), 0);
    const char *output =
        assert_status(
            QUENCH("replay", "pixel", "--defects=unrecorded-event", "--schedules=12", seeds), 1)
            .output;
    assert_contains(output, "error: stream-race in link_is_cabled");
    assert_contains(output, "warning: stream-race in backend_follow");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(notes_and_warnings_count_as_asked),
        cmocka_unit_test(run_promotes_by_a_changed_exit_status),
        cmocka_unit_test(run_promotes_an_unset_read_by_a_fill),
        cmocka_unit_test(run_promotes_a_stream_race_by_a_shuffle),
        cmocka_unit_test(replay_promotes_by_a_changed_result),
        cmocka_unit_test(every_kind_of_campaign_promotes_the_harmful_race),
        cmocka_unit_test(a_new_path_is_checked_for_races_though_most_inputs_are_not),
        cmocka_unit_test(a_second_look_keeps_no_rejected_input),
        cmocka_unit_test(experiments_go_on_where_they_stopped),
        cmocka_unit_test(a_campaign_hides_its_notes),
        cmocka_unit_test(compiling_is_no_hang),
        cmocka_unit_test(no_kernel_is_compiled_on_a_campaigns_clock),
        cmocka_unit_test(the_pipeline_gives_one_result_in_every_environment),
        cmocka_unit_test(a_missing_barrier_ends_in_the_vertex_fit),
        cmocka_unit_test(a_conflict_of_streams_is_blamed_rather_than_its_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
