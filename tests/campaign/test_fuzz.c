// Tests that take a state run once with each engine, whose name it is.
#include "core/file.h"
#include "core/process.h"
#include "tests/campaign/watching.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static const char *folder_for(const char *test, const char *engine)
{
    return scratch_path(kept_format("%s-%s", test, engine));
}

static uint64_t status_count(const char *campaign, const char *key)
{
    return json_get_count(printed_json(QUENCH("status", campaign, "--json", "-"), 0), key);
}

static size_t count_files(const char *folder)
{
    struct path_list files = {0};
    file_list_tree(folder, &files);
    size_t count = files.count;
    path_list_free(&files);
    return count;
}

static void a_known_fault_is_one_bucket_and_fills_nothing(void **state)
{
    const char *engine = *state, *campaign = folder_for("known", engine);
    struct outcome outcome = FUZZ_FAULTY("device-assert", campaign, "--engine", engine, "--corpus",
                                         faulty_seeds(), "--runs", "600");
    const json_t *bucket = only_item(printed_json(outcome, 1), "buckets");
    assert_member(bucket, "signature", DEVICE_ASSERT_SIGNATURE);
    assert_member(bucket, "engine", engine);
    assert_in_range(json_get_count(bucket, "count"), 50, status_count(campaign, "executions"));
    assert_contains(outcome.errors, "] new bucket");
    assert_null(strstr(strstr(outcome.errors, "] new bucket") + 1, "] new bucket"));
    assert_status(RUN("sh", "-c", json_get_text(bucket, "replay")), 1);

    // Beside the corpus: two accounts, the history, a log or two, the bucket with its reproducers;
    // and the minimal one with its bucket.
    size_t minimal = json_is_object(json_object_get(bucket, "minimal")) ? 2 : 0;
    assert_in_range(count_files(kept_format("%s/workers", campaign)) -
                        status_count(campaign, "corpus") - minimal,
                    7, 9);
    const char *corpus = kept_format("%s/workers/%s-0/corpus", campaign, engine);
    assert_status(QUENCH("replay", FAULTY, "--defects", "device-assert", corpus), 0);
    assert_true(status_count(campaign, "edges") > 0);
}

static void it_goes_on_after_host_crashes(void **state)
{
    const char *engine = *state, *campaign = folder_for("host", engine);
    const json_t *json = printed_json(FUZZ_FAULTY("heap-overflow", campaign, "--engine", engine,
                                                  "--corpus", faulty_seeds(), "--runs", "30"),
                                      1);
    const json_t *bucket = only_item(json, "buckets");
    assert_member(bucket, "kind", "out-of-bounds");
    assert_member(bucket, "kernel", "overflow_heap");
    assert_true(json_get_count(bucket, "count") > 1);
    assert_status(RUN("sh", "-c", json_get_text(bucket, "replay")), 1);
}

static void a_death_without_a_word_is_a_finding(void **state)
{
    const char *engine = *state, *campaign = folder_for("silent", engine);
    const json_t *json = printed_json(FUZZ_FAULTY("silent-exit", campaign, "--engine", engine,
                                                  "--corpus", faulty_seeds(), "--runs", "20"),
                                      1);
    assert_contains(json_get_text(only_item(json, "buckets"), "message"), "no report");
}

static void a_refusal_ends_it_and_is_not_clean(void **state)
{
    const char *engine = *state, *campaign = folder_for("refused", engine);
    struct outcome outcome = FUZZ_FAULTY("refused-call", campaign, "--engine", engine, "--corpus",
                                         faulty_seeds(), "--runs", "5000");
    assert_contains(assert_status(outcome, 3).errors, "cudaDestroyTextureObject");
    assert_string_equal(outcome.output, "");
    assert_contains(assert_status(QUENCH("triage", campaign), 3).errors, "a refusal ended");
    assert_true(file_exists(kept_format("%s/workers/%s-0/refused.case", campaign, engine)));
    assert_false(file_exists(kept_format("%s/workers/%s-0/scratch", campaign, engine)));
}

static void a_campaign_resumes(void **state)
{
    const char *campaign = scratch_path("resumed");
    const json_t *first = printed_json(FUZZ_FAULTY("device-assert", campaign, "--corpus",
                                                   faulty_seeds(), "--runs", "200", "--jobs", "1"),
                                       1);
    uint64_t executions = status_count(campaign, "executions");
    uint64_t corpus = status_count(campaign, "corpus");
    assert_true(file_exists(kept_format("%s/workers/afl-0/log", campaign)));
    assert_true(file_exists(kept_format("%s/workers/libfuzzer-0/log", campaign)));

    struct outcome outcome =
        FUZZ_FAULTY("device-assert", campaign, "--runs", "200", "--engine", "afl");
    const json_t *before = only_item(first, "buckets");
    const json_t *after = only_item(printed_json(outcome, 1), "buckets");
    assert_null(strstr(outcome.errors, "new bucket"));
    assert_null(strstr(outcome.errors, "simulating"));
    assert_true(
        json_equal(json_object_get(before, "found_after"), json_object_get(after, "found_after")));
    assert_true(json_get_count(after, "count") > json_get_count(before, "count"));
    assert_true(status_count(campaign, "executions") >= executions + 200);
    assert_true(status_count(campaign, "corpus") >= corpus);
    assert_contains(assert_status(FUZZ_FAULTY("none", campaign, "--runs", "1"), 2).errors,
                    "has the defects device-assert");
}

static void seeds_that_crash_do_not_stop_it(void **state)
{
    faulty_case("mixed/bad.case", "x");
    faulty_case("mixed/good.case", ".");
    const json_t *json =
        printed_json(FUZZ_FAULTY("device-overrun", scratch_path("seeded"), "--corpus",
                                 scratch_path("mixed"), "--runs", "50"),
                     1);
    assert_member(only_item(json, "buckets"), "engine", "replay");
    assert_true(json_get_count(json_object_get(json, "status"), "executions") > 50);
}

// Returns once both engines have run something.
static struct process start_endless(const char *campaign)
{
    struct process process;
    struct error error;
    const char *arguments[] = {(QUENCH_PROGRAM), "fuzz",     FAULTY,         "-o",
                               campaign,         "--corpus", faulty_seeds(), NULL};
    const char *log = kept_format("%s.log", campaign);
    assert_done(
        process_start(
            &(struct process_settings){.arguments = arguments, .output = log, .errors = log},
            &process, &error),
        &error);
    double deadline = monotonic_seconds() + PATIENCE_SECONDS;
    for (const char *const *engine = (const char *[]){"afl", "libfuzzer", NULL}; *engine;) {
        engine += worker_count(campaign, kept_format("%s-0", *engine), "executions") > 0;
        assert_false(process_wait(&process, 0.1) || monotonic_seconds() > deadline);
    }
    return process;
}

static void a_live_campaign_is_seen_guarded_and_ended_cleanly(void **state)
{
    const char *campaign = scratch_path("live");
    wait_for_orphans();
    struct process process = start_endless(campaign);
    const json_t *status = printed_json(QUENCH("status", campaign, "--json", "-"), 0);
    assert_true(json_is_true(json_object_get(status, "running")));
    assert_status(QUENCH("triage", campaign), 0);
    assert_contains(assert_status(QUENCH("fuzz", FAULTY, "-o", campaign), 2).errors,
                    "running already");

    process_stop(&process, SIGINT, PATIENCE_SECONDS);
    assert_int_equal(process.status, 0);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    status = printed_json(QUENCH("status", campaign, "--json", "-"), 0);
    assert_true(json_is_false(json_object_get(status, "running")));
}

static void a_killed_campaign_leaves_no_worker_and_loses_no_case(void **state)
{
    const char *campaign = scratch_path("killed");
    struct process process = start_endless(campaign);
    process_stop(&process, SIGKILL, 0);
    wait_for_orphans();
    assert_status(QUENCH("fuzz", FAULTY, "-o", campaign, "--runs", "1", "--engine", "afl"), 0);
    assert_true(count_files(kept_format("%s/workers/libfuzzer-0/corpus", campaign)) > 0);
    assert_false(file_exists(kept_format("%s/workers/libfuzzer-0/scratch", campaign)));
}

static void bad_requests_leave_no_campaign(void **state)
{
    const char *folder = scratch_path("never");
    assert_contains(assert_status(QUENCH("fuzz", "hcal", "-o", folder, "--gpu"), 3).errors,
                    "--gpu");
    assert_contains(assert_status(QUENCH("fuzz", "hcal", "-o", folder, "--frd"), 2).errors,
                    "--frd");
    assert_contains(assert_status(QUENCH("fuzz", "-o", folder, "--", "./job", "@@"), 2).errors,
                    "./job");
    assert_contains(assert_status(FUZZ_FAULTY("typo", folder, "--runs", "1"), 2).errors,
                    "unknown defect");
    assert_contains(assert_status(FUZZ_FAULTY("none", folder, "--corpus", folder), 2).errors,
                    folder);
    assert_false(file_exists(folder));
    assert_contains(assert_status(FUZZ_FAULTY("none", faulty_seeds(), "--runs", "1"), 2).errors,
                    "other files");
}

#define WITH_EACH_ENGINE(test) TEST_WITH(test, "libfuzzer"), TEST_WITH(test, "afl")

int main(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const struct CMUnitTest tests[] = {
        WITH_EACH_ENGINE(a_known_fault_is_one_bucket_and_fills_nothing),
        WITH_EACH_ENGINE(it_goes_on_after_host_crashes),
        WITH_EACH_ENGINE(a_death_without_a_word_is_a_finding),
        WITH_EACH_ENGINE(a_refusal_ends_it_and_is_not_clean),
        cmocka_unit_test(a_campaign_resumes),
        cmocka_unit_test(seeds_that_crash_do_not_stop_it),
        cmocka_unit_test(a_live_campaign_is_seen_guarded_and_ended_cleanly),
        cmocka_unit_test(a_killed_campaign_leaves_no_worker_and_loses_no_case),
        cmocka_unit_test(bad_requests_leave_no_campaign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
