#include "core/text.h"
#include "tests/batch/cluster.h"
#include "tests/batch/fixtures.h"

#include <stdlib.h>
#include <string.h>

static bool job_shows(const char *job, const char *text)
{
    return strstr(RUN("scontrol", "show", "job", job).output, text);
}

// Slurm would let it wait two minutes.
static void requeue(const char *job)
{
    assert_status(RUN("scontrol", "requeue", job), 0);
    WAIT_UNTIL(job_shows(job, "JobState=PENDING"));
    assert_status(RUN("scontrol", "update", kept_format("JobId=%s", job), "StartTime=now"), 0);
}

static void an_array_survives_a_requeue_and_merges(void **state)
{
    const char *campaign = scratch_path(AWKWARD "\n/night");
    faulty_case("seeds/0.case", "#");
    faulty_case("seeds/1.case", ".");
    faulty_case("seeds/2.case", "x");
    const json_t *submission =
        printed_json(QUENCH("submit", "slurm", FAULTY, "-o", campaign, "--tasks=2", "--time=12s",
                            "--engine=libfuzzer", "--defects=device-assert", "--corpus",
                            scratch_path("seeds"), "--site=--partition=night", "--json=-"),
                     0);
    const char *job = json_get_text(submission, "job");
    const char *merge = json_get_text(submission, "merge_job");
    const char *home = kept_format("%s/members/task-1", campaign);
    assert_true(job_shows(merge, "Partition=night"));
    WAIT_UNTIL(executions_of(home));
    assert_true(json_is_true(json_object_get(status_of(campaign), "running")));
    assert_true(job_shows(merge, "Dependency=afterany"));
    requeue(kept_format("%s_1", job));
    WAIT_UNTIL(!*assert_status(RUN("squeue", "--noheader"), 0).output);

    for (int task = 0; task < 2; task++)
        assert_true(job_shows(kept_format("%s_%d", job, task), "JobState=COMPLETED"));
    assert_true(job_shows(merge, "JobState=COMPLETED"));
    assert_contains(text_of(kept_format("%s/batch/1/logs/1.log", campaign)), "was told to stop");
    assert_int_equal(json_get_count(json_of(kept_format("%s/pulse.json", home)), "starts"), 2);
    assert_int_equal(tasks_in_state(campaign, "finished"), 2);
    assert_true(json_is_false(json_object_get(status_of(campaign), "running")));

    // The signals have left no false finding.
    const json_t *report = json_of(kept_format("%s/report/report.json", campaign));
    assert_member(only_item(report, "buckets"), "signature", DEVICE_ASSERT_SIGNATURE);
    assert_true(file_exists(kept_format("%s/report/index.html", campaign)));
    assert_contains(text_of(kept_format("%s/coverage.info", campaign)), "device.cu");
}

static void a_refusal_of_sbatch_is_passed_on(void **state)
{
    struct outcome outcome = QUENCH("submit", "slurm", FAULTY, "-o", scratch_path("refused"),
                                    "--tasks=2", "--time=1h", "--site=--partition=absent");
    assert_contains(assert_status(outcome, 2).errors, "nvalid partition");
    assert_string_equal(RUN("squeue", "--noheader").output, "");
}

int main(int count, char **arguments)
{
    cluster_isolate(arguments);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_of_sbatch_is_passed_on),
        cmocka_unit_test(an_array_survives_a_requeue_and_merges),
    };
    return cmocka_run_group_tests(tests, cluster_start, cluster_stop);
}
