// There is no pool to be had. The real condor_submit makes the jobs' descriptions, and the test
// does with them what the manual says that a pool does.
#include "core/text.h"
#include "tests/batch/fixtures.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define CONDOR_SUBMIT BUILD_FOLDER "/batch-systems/htcondor/bin/condor_submit"

// This one writes the descriptions of FILE to FILE.ads, and submits nothing.
static int stand_in(void **state)
{
    if (!file_exists(CONDOR_SUBMIT))
        fail_msg("there is no " CONDOR_SUBMIT "; ./dev test-batch installs it");
    chmod(text_file("site/condor_submit", "#!/bin/sh\nexec \"$REAL\" -dry-run \"$2.ads\" \"$@\"\n"),
          0755);
    setenv("REAL", CONDOR_SUBMIT, true);
    setenv("CONDOR_CONFIG", "ONLY_ENV", true);
    setenv("PATH", kept_format("%s:%s", scratch_path("site"), getenv("PATH")), true);
    setenv("MISHAP", "overrun", true);
    return 0;
}

// Later jobs have only what differs from the first, so this is the value for the last.
static const char *attribute(const char *ads, const char *name)
{
    const char *key = kept_format("\n%s=", name), *value = NULL;
    for (const char *next = ads; (next = strstr(next, key));)
        value = next += strlen(key);
    if (!value)
        fail_msg("there is no %s in %s", name, ads);
    struct buffer text = {0};
    for (; value && *value != '\n'; value++)
        if (*value != '"')
            buffer_print(&text, "%c", *value == '\\' ? *++value : *value);
    const char *kept = kept_format("%s", buffer_text(&text));
    buffer_free(&text);
    return kept;
}

// A misspelt key is only a warning.
static const char *submit(const char *campaign, int number, const char *const *more)
{
    const char *words[16] = {(QUENCH_PROGRAM),
                             "submit",
                             "htcondor",
                             "-o",
                             campaign,
                             "--tasks=2",
                             "--engine=libfuzzer",
                             "--site=+Project = \"night\"",
                             "--site=request_memory = 1G"};
    for (size_t i = 0; more[i]; i++)
        words[i + 9] = more[i];
    assert_null(strstr(assert_status(run_program(words, NULL), 0).errors, "WARNING"));
    const char *merge = text_of(kept_format("%s/batch/%d/merge.sub.ads", campaign, number));
    const char *ads = text_of(kept_format("%s/batch/%d/tasks.sub.ads", campaign, number));
    assert_string_equal(attribute(merge, "JobUniverse"), "12");
    assert_string_equal(attribute(merge, "Project"), "night");
    assert_string_equal(attribute(ads, "ProcId"), "1");
    assert_string_equal(attribute(ads, "RequestMemory"), "1024");
    return ads;
}

// condor_wait has to find the events from where the merge runs.
static void merge_and_expect_the_fault(const char *campaign, int number)
{
    const char *ads = text_of(kept_format("%s/batch/%d/merge.sub.ads", campaign, number));
    const char *log = scratch_path("merge.log");
    const char *tasks = text_of(kept_format("%s/batch/%d/tasks.sub.ads", campaign, number));
    assert_status(RUN("touch", attribute(tasks, "UserLog")), 0);
    chmod(text_file("site/condor_wait", "#!/bin/sh\ntest -f \"$1\"\n"), 0755);
    struct process merge =
        start_task(attribute(ads, "Cmd"), attribute(ads, "Args"), attribute(ads, "Iwd"), log);
    assert_ends_with(&merge, 0, log);
    const json_t *report = json_of(kept_format("%s/report/report.json", campaign));
    const json_t *bucket = only_item(report, "buckets");
    assert_member(bucket, "signature", MISHAPS_OVERRUN);
    assert_status(QUENCH("replay", MISHAPS, json_get_text(bucket, "reproducer")), 1);
}

static void a_job_runs_in_the_shared_folder(void **state)
{
    const char *campaign = scratch_path(AWKWARD "/shared"), *log = scratch_path("log");
    const char *ads =
        submit(campaign, 1, LIST(MISHAPS, "--time=2s", "--corpus", text_file("seed", ".")));
    assert_string_equal(attribute(ads, "ShouldTransferFiles"), "NO");
    mkdir(scratch_path("scratch"), 0700);
    struct process job =
        start_task(attribute(ads, "Cmd"), attribute(ads, "Args"), scratch_path("scratch"), log);
    assert_ends_with(&job, 0, log);
    assert_int_equal(tasks_in_state(campaign, "finished"), 1);
    merge_and_expect_the_fault(campaign, 1);
}

static void transfer(const char *list, const char *from, const char *to)
{
    char *names = text_copy(list);
    for (char *rest = names; rest;)
        assert_status(RUN("cp", "-RL", kept_format("%s/%s", from, strsep(&rest, ",")), to), 0);
    free(names);
}

// The campaign is out of the way until the job has ended.
static struct process start_on_node(const char *ads, const char *node, const char *spool)
{
    assert_int_equal(mkdir(node, 0700), 0);
    transfer(attribute(ads, "TransferInput"), attribute(ads, "Iwd"), node);
    assert_status(RUN("cp", attribute(ads, "Cmd"), node), 0);
    if (spool)
        transfer(attribute(ads, "TransferOutput"), spool, node);
    assert_int_equal(rename(scratch_path(AWKWARD), scratch_path("hidden")), 0);
    return start_task("./task.sh", attribute(ads, "Args"), node, scratch_path("log"));
}

static void await_end(struct process *job, int status)
{
    assert_ends_with(job, status, scratch_path("log"));
    assert_int_equal(rename(scratch_path("hidden"), scratch_path(AWKWARD)), 0);
}

static void a_job_takes_all_along_and_its_member_comes_home(void **state)
{
    const char *campaign = scratch_path(AWKWARD "/away"), *target = scratch_path(AWKWARD "/t 1.so");
    const char *first = scratch_path("first"), *second = scratch_path("second");
    const char *sent = text_file(AWKWARD "/job.cfg", "settings");
    text_file(AWKWARD "/seeds/0", ".0");
    text_file(AWKWARD "/seeds/1", ".1");
    assert_status(RUN("cp", MISHAPS, target), 0);
    const char *ads = submit(campaign, 1,
                             LIST(target, "--time=6s", "--check=race", "--transfer",
                                  kept_format("--send=%s", sent),
                                  kept_format("--corpus=%s", scratch_path(AWKWARD "/seeds"))));
    assert_string_equal(attribute(ads, "WhenToTransferOutput"), "ON_EXIT_OR_EVICT");

    struct process job = start_on_node(ads, first, NULL);
    WAIT_UNTIL(executions_of(scratch_path("first/members/round-1.1")));
    process_signal(&job, SIGTERM);
    await_end(&job, 128 + SIGTERM);
    assert_string_equal(text_of(scratch_path("first/job.cfg")), "settings");

    job = start_on_node(ads, second, first);
    await_end(&job, 0);
    transfer(attribute(ads, "TransferOutput"), second, attribute(ads, "Iwd"));
    const char *home = kept_format("%s/members/round-1.1", campaign);
    assert_int_equal(json_get_count(json_of(kept_format("%s/pulse.json", home)), "starts"), 2);
    assert_string_equal(inputs_in(kept_format("%s/workers/seeds/corpus", home)), ".1 ");
    assert_int_equal(tasks_in_state(campaign, "finished"), 1);
    merge_and_expect_the_fault(campaign, 1);

    // The next round starts from what came home, and keeps the campaign's checks.
    job = start_on_node(submit(campaign, 2, LIST(target, "--runs=1", "--transfer")),
                        scratch_path("third"), NULL);
    await_end(&job, 0);
    assert_null(strstr(text_of(scratch_path("third/quench-node/campaign/campaign.json")), "leak"));
    assert_contains(inputs_in(scratch_path("third/members/round-2.1/workers/seeds/corpus")), ".1 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_runs_in_the_shared_folder),
        cmocka_unit_test(a_job_takes_all_along_and_its_member_comes_home),
    };
    return cmocka_run_group_tests(tests, stand_in, NULL);
}
