// What submit writes and refuses. Scripts stand in for the batch systems' programs.
#include "core/memory.h"
#include "tests/batch/fixtures.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *script_file(const char *name, const char *body)
{
    const char *path = text_file(name, kept_format("#!/bin/sh\n%s\n", body));
    assert_int_equal(chmod(path, 0755), 0);
    return path;
}

// With an sbatch that notes its words and then does as told.
static struct outcome submit_to(const char *behaviour, const char *const *given)
{
    const char *words[32] = {QUENCH_PROGRAM, "submit"};
    for (size_t i = 0; given[i]; i++)
        words[i + 2] = given[i];
    unlink(scratch_path("calls"));
    script_file("site/sbatch", kept_format("echo \"$@\" >>\"${0%%/*}/../calls\"\n%s", behaviour));
    return run_program(words,
                       LIST(kept_format("PATH=%s:%s", scratch_path("site"), getenv("PATH"))));
}

static void mistakes_are_named_before_anything_is_submitted(void **state)
{
    const char *campaign = scratch_path("never"), *empty = scratch_path("empty");
    mkdir(empty, 0777);
    const struct {
        const char *const *words;
        const char *message;
    } mistakes[] = {
        {LIST("pbs", "hcal"), "\"pbs\" is not one of slurm, htcondor"},
        {LIST("slurm", "hcl"), "unknown target \"hcl\""},
        {LIST("slurm", FAULTY, "--defects=absent"), "unknown defect"},
        {LIST("slurm", MISHAPS, "--corpus=/no/such/folder"), "cannot open the corpus"},
        {LIST("slurm", MISHAPS, "--corpus", empty), "there is no file to start from"},
        {LIST("slurm", MISHAPS, "--member=a"), "--member"},
        {LIST("slurm", MISHAPS, "--transfer"), "--transfer is for htcondor"},
        {LIST("slurm", MISHAPS, "--site=--array=1-2"), "--array is set by submit itself"},
        {LIST("slurm", MISHAPS, "--site=night"), "no option of sbatch"},
        {LIST("htcondor", MISHAPS, "--dry-run", "--site=a = 1\nqueue"), "is not one line"},
        {LIST("htcondor", MISHAPS, "--dry-run", "--site= Log=x"), "log is set by submit itself"},
        {LIST("htcondor", MISHAPS, "--dry-run", "--send=x"), "--send goes with --transfer"},
        {LIST("htcondor", MISHAPS, "--dry-run", "--transfer", "--send=x"), "x: cannot send"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        const char *words[16] = {"-o", campaign, "--time=1h", "--tasks=2"};
        for (size_t word = 0; mistakes[i].words[word]; word++)
            words[word + 4] = mistakes[i].words[word];
        assert_contains(assert_status(submit_to("echo 1", words), 2).errors, mistakes[i].message);
        assert_false(file_exists(scratch_path("calls")));
        assert_false(file_exists(scratch_path("never/batch/1")));
    }
    assert_contains(QUENCH("submit", "slurm", MISHAPS, "-o", campaign, "--tasks=2").errors,
                    "--time");
}

static void paths_that_a_system_cannot_hold_are_refused(void **state)
{
    static const char *const rows[][3] = {{"slurm", "a\\b", "backslash"},
                                          {"htcondor", "a\nb", "line break"},
                                          {"htcondor", "a$$(b)", "$$"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *campaign = scratch_path(rows[i][1]);
        struct outcome outcome = QUENCH("submit", rows[i][0], MISHAPS, "-o", campaign, "--dry-run",
                                        "--tasks=2", "--time=1h");
        assert_contains(assert_status(outcome, 2).errors, rows[i][2]);
        assert_false(file_exists(campaign));
    }
}

static void a_missing_batch_system_is_unsupported(void **state)
{
    static const char *const rows[][2] = {{"slurm", "sbatch is not"},
                                          {"htcondor", "condor_submit"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct outcome outcome =
            run_program(LIST((QUENCH_PROGRAM), "submit", rows[i][0], FAULTY, "-o",
                             scratch_path("none"), "--tasks=2", "--time=1h"),
                        LIST("PATH=/no/such/folder"));
        assert_contains(assert_status(outcome, 3).errors, rows[i][1]);
        assert_false(file_exists(scratch_path("none")));
    }
}

static void the_merge_waits_for_the_tasks_and_refusals_are_passed_on(void **state)
{
    const char *campaign = scratch_path("queued");
    const char *const *words = LIST("slurm", MISHAPS, "-o", campaign, "--tasks=200", "--time=8h",
                                    "--site=--partition=night", "--json=-");
    assert_contains(assert_status(submit_to("echo no such partition >&2; exit 1", words), 2).errors,
                    "no such partition");
    assert_true(json_is_null(json_object_get(status_of(campaign), "tasks")));

    assert_member(printed_json(submit_to("echo 'Welcome'; echo '77;cluster'", words), 0), "job",
                  "77");
    assert_contains(text_of(scratch_path("calls")), "--partition=night --dependency=afterany:77 ");
    assert_contains(text_of(scratch_path("queued/batch/2/task.sh")), "#SBATCH --time=510\n");
    assert_int_equal(tasks_in_state(campaign, "waiting"), 200);

    struct outcome outcome = submit_to("case $* in *merge*) exit 1; esac; echo 78", words);
    assert_contains(assert_status(outcome, 2).errors, "the tasks are job 78, but their merge");
}

static void each_seed_goes_to_one_task_unless_there_are_too_few(void **state)
{
    for (const char *name = "abc"; *name; name++)
        text_file(kept_format("seeds/%c", *name), kept_format(".%c", *name));
    const char *const *hands[] = {LIST(".a .c ", ".b "), LIST(".a ", ".b ", ".c ", ".a ", ".b ")};
    for (size_t i = 0; i < COUNT_OF(hands); i++) {
        assert_status(QUENCH("submit", "slurm", MISHAPS, "-o", scratch_path("dealt"), "--dry-run",
                             "--corpus", scratch_path("seeds"), "--time=1h",
                             i ? "--tasks=5" : "--tasks=2"),
                      0);
        for (size_t task = 0; hands[i][task]; task++)
            assert_string_equal(
                inputs_in(scratch_path(kept_format("dealt/batch/%zu/seeds/%zu", i + 1, task))),
                hands[i][task]);
    }
}

// The program notes the word that it was given before it becomes the real one. Only its first run
// does, since the last may be killed while it writes.
static void awkward_words_reach_the_program_as_they_are(void **state)
{
    const char *word = AWKWARD "\n#SBATCH --hold\n\\", *campaign = scratch_path(AWKWARD "\n");
    const char *program = script_file(
        AWKWARD "/program",
        kept_format("note=${0%%/*}/word; [ -s \"$note\" ] || printf %%s \"$1\" >\"$note\"; "
                    "exec '%s' \"$2\"",
                    MISHAPS_PLAIN));
    struct outcome outcome = QUENCH("submit", "slurm", "-o", campaign, "--dry-run", "--tasks=1",
                                    "--runs=1", "--check=none", "--corpus",
                                    text_file(AWKWARD "/seed", "."), "--", program, word, "@@");
    assert_contains(assert_status(outcome, 0).output, "#SBATCH --array=0-0\n");
    assert_contains(outcome.output, "--dependency=afterany:JOB");
    unlink(scratch_path(AWKWARD "/word"));

    const char *log = scratch_path("log");
    struct process task = start_task(kept_format("%s/batch/1/task.sh", campaign), "0", NULL, log);
    assert_ends_with(&task, 0, log);
    assert_string_equal(text_of(scratch_path(AWKWARD "/word")), word);
    assert_status(RUN(kept_format("%s/batch/1/merge.sh", campaign)), 0);
    assert_true(file_exists(kept_format("%s/report/index.html", campaign)));
}

static void without_a_shared_folder_the_events_say_who_runs(void **state)
{
    const char *campaign = scratch_path("away");
    text_file("away/batch/1/submission.json",
              "{\"version\": 1, \"transfer\": true, \"tasks\": 3, \"seed\": \"1\"}");
    text_file("away/campaign.json", "{\"version\": 1, \"target\": \"hcal\"}");
    const char *events = "000 (012.002.000) 2026-01-01 00:00:00 Job submitted\n...\n"
                         "001 (012.000.000) 2026-01-01 00:00:01 Job executing\n...\n"
                         "001 (012.001.000) 2026-01-01 00:00:01 Job executing\n...\n"
                         "006 (012.000.000) 2026-01-01 00:00:02 Image size of job updated\n...\n"
                         "004 (012.001.000) 2026-01-01 00:00:03 Job was evicted.\n...\n"
                         "001 (012.999.000) 2026-01-01 00:00:04 Job executing\n...\n";
    text_file("away/batch/1/logs/events", events);
    assert_int_equal(tasks_in_state(campaign, "running"), 1);
    assert_true(json_is_true(json_object_get(status_of(campaign), "running")));
    text_file("away/batch/1/logs/events", kept_format("%s005 (012.000.000) 20", events));
    assert_true(json_is_false(json_object_get(status_of(campaign), "running")));
}

int main(void)
{
    setenv("MISHAP", "none", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_named_before_anything_is_submitted),
        cmocka_unit_test(paths_that_a_system_cannot_hold_are_refused),
        cmocka_unit_test(a_missing_batch_system_is_unsupported),
        cmocka_unit_test(the_merge_waits_for_the_tasks_and_refusals_are_passed_on),
        cmocka_unit_test(each_seed_goes_to_one_task_unless_there_are_too_few),
        cmocka_unit_test(awkward_words_reach_the_program_as_they_are),
        cmocka_unit_test(without_a_shared_folder_the_events_say_who_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
