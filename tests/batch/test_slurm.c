#include "core/text.h"
#include "tests/batch/cluster.h"
#include "tests/batch/fixtures.h"

#include <stdlib.h>
#include <string.h>

static bool job_shows(const char *job, const char *text)
{
    return strstr(RUN("scontrol", "show", "job", job).output, text);
}

// Slurm would let it wait two minutes. A node refuses a start that dates from the second in which
// it ended the one before, and the job is then held for good.
static void start_again(const char *job)
{
    sleep(2);
    assert_status(RUN("scontrol", "update", kept_format("JobId=%s", job), "StartTime=now"), 0);
}

static const char *home_of(const char *campaign, int task)
{
    return kept_format("%s/members/task-%d", campaign, task);
}

// No task can end before the test lets it, however slow the machine is.
static void an_array_survives_a_requeue_and_merges(void **state)
{
    const char *campaign = scratch_path(AWKWARD "\n/night");
    faulty_case("seeds/0.case", "#");
    faulty_case("seeds/1.case", ".");
    faulty_case("seeds/2.case", "x");
    const json_t *submission =
        printed_json(QUENCH("submit", "slurm", FAULTY, "-o", campaign, "--tasks=2", "--time=8h",
                            "--engine=libfuzzer", "--defects=device-assert", "--corpus",
                            scratch_path("seeds"), "--site=--partition=night", "--json=-"),
                     0);
    const char *job = json_get_text(submission, "job");
    const char *merge = json_get_text(submission, "merge_job");
    assert_true(job_shows(merge, "Partition=night"));
    WAIT_UNTIL(has_launched(home_of(campaign, 0)) && has_launched(home_of(campaign, 1)));
    assert_true(json_is_true(json_object_get(status_of(campaign), "running")));
    assert_true(job_shows(merge, "Dependency=afterany"));
    for (int task = 0; task < 2; task++) {
        const char *element = kept_format("%s_%d", job, task);
        assert_status(RUN("scontrol", "requeue", element), 0);
        WAIT_UNTIL(job_shows(element, "JobState=PENDING"));
        skip_to_the_end_of_the_night(home_of(campaign, task));
        start_again(element);
    }
    WAIT_UNTIL(!*assert_status(RUN("squeue", "--noheader"), 0).output);

    for (int task = 0; task < 2; task++)
        assert_true(job_shows(kept_format("%s_%d", job, task), "JobState=COMPLETED"));
    assert_true(job_shows(merge, "JobState=COMPLETED"));
    assert_contains(text_of(kept_format("%s/batch/1/logs/1.log", campaign)), "was told to stop");
    const json_t *pulse = json_of(kept_format("%s/pulse.json", home_of(campaign, 1)));
    assert_int_equal(json_get_count(pulse, "starts"), 2);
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
