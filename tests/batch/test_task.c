// Tasks that are stopped, killed and started again, as a batch system would do it.
#include "tests/batch/fixtures.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char *campaign, *script, *home;

static void submit(const char *name, const char *limit)
{
    campaign = scratch_path(name);
    script = kept_format("%s/batch/1/task.sh", campaign);
    home = kept_format("%s/members/task-0", campaign);
    assert_status(QUENCH("submit", "slurm", MISHAPS, "-o", campaign, "--dry-run", "--tasks=1",
                         limit, "--engine=libfuzzer", "--corpus", text_file("seed", ".")),
                  0);
    text_file(kept_format("%s/batch/1/logs/0.log", name), "");
}

static struct process start_and_wait_for_work(const char *log)
{
    struct process task = start_task(script, "0", NULL, log);
    WAIT_UNTIL(has_launched(home));
    return task;
}

static bool is_running(void)
{
    return json_is_true(json_object_get(status_of(campaign), "running"));
}

static void a_killed_task_goes_on_for_the_time_that_is_left(void **state)
{
    const char *log = scratch_path("log");
    submit("killed", "--time=8h");
    struct process task = start_and_wait_for_work(log);
    assert_false(file_exists(kept_format("%s/workers/libfuzzer-0/scratch", home)));
    assert_contains(assert_status(QUENCH("submit", "slurm", MISHAPS, "-o", campaign, "--dry-run",
                                         "--tasks=1", "--time=1h"),
                                  2)
                        .errors,
                    "running already");
    process_stop(&task, SIGKILL, 0);

    // No lock is held now, as on a file system that ignores them, and the pulse alone speaks.
    int lock = open(kept_format("%s/.lock", home), O_RDWR);
    assert_int_equal(fcntl(lock, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK}), 0);
    assert_int_equal(fcntl(lock, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK}), 0);
    assert_true(is_running());
    change_number(home, "pulse.json", "at", json_integer(1));
    assert_false(is_running());

    // The lock stays with a host that is gone, and nearly all of the night has passed.
    assert_int_equal(fcntl(lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}), 0);
    skip_to_the_end_of_the_night(home);
    task = start_task(script, "0", NULL, log);
    assert_ends_with(&task, 0, log);
    assert_int_equal(json_get_count(json_of(kept_format("%s/pulse.json", home)), "starts"), 2);
    close(lock);
    assert_int_equal(tasks_in_state(campaign, "finished"), 1);

    uint64_t executions = executions_of(home);
    task = start_task(script, "0", NULL, log);
    assert_ends_with(&task, 0, log);
    assert_int_equal(executions_of(home), executions);
}

static void of_two_starts_the_later_takes_over(void **state)
{
    const char *first_log = scratch_path("first"), *second_log = scratch_path("second");
    submit("twice", "--time=8h");
    struct process first = start_and_wait_for_work(first_log);
    struct process second = start_task(script, "0", NULL, second_log);
    assert_ends_with(&first, 0, first_log);
    assert_contains(text_of(first_log), "gives way");
    uint64_t executions = executions_of(home);
    WAIT_UNTIL(executions_of(home) > executions);
    process_signal(&second, SIGTERM);
    assert_ends_with(&second, 128 + SIGTERM, second_log);
    assert_int_equal(tasks_in_state(campaign, "waiting"), 1);
}

static void a_task_that_checks_nothing_fails(void **state)
{
    const char *log = scratch_path("log");
    submit("idle", "--runs=1");
    setenv("MISHAP", "idle", true);
    struct process task = start_task(script, "0", NULL, log);
    setenv("MISHAP", "none", true);
    assert_ends_with(&task, 3, log);
    assert_int_equal(tasks_in_state(campaign, "failed"), 1);
    assert_contains(QUENCH("triage", campaign).errors, "1 failed");
}

static pid_t child_of(pid_t parent)
{
    char *children = file_read_tail(kept_format("/proc/%d/task/%d/children", parent, parent), 64);
    pid_t child = (pid_t)strtol(children, NULL, 10);
    free(children);
    assert_true(child > 1);
    return child;
}

// Slurm signals every process of a job, in no order that it promises.
static void a_signal_that_reaches_the_target_first_is_no_finding(void **state)
{
    const char *log = scratch_path("log");
    submit("signalled", "--time=8h");
    text_file("signalled/batch/1/seeds/0/zzzzzz", "x");
    setenv("MISHAP", "hang", true);
    struct process task = start_task(script, "0", NULL, log);
    setenv("MISHAP", "none", true);
    WAIT_UNTIL(*inputs_in(kept_format("%s/workers/seeds/corpus", home)));
    usleep(200000);
    pid_t supervisor = child_of(task.id);
    kill(child_of(supervisor), SIGTERM);
    usleep(200000);
    process_signal(&task, SIGTERM);
    assert_ends_with(&task, 128 + SIGTERM, log);
    assert_int_equal(json_get_count(status_of(campaign), "buckets"), 0);
}

// A task that starts after another has ended still gets its cases.
static void cases_travel_from_task_to_task(void **state)
{
    const char *log = scratch_path("log"), *folder = scratch_path("two");
    faulty_case("cases/0.case", "#");
    faulty_case("cases/1.case", ".");
    assert_status(QUENCH("submit", "slurm", FAULTY, "-o", folder, "--dry-run", "--tasks=2",
                         "--runs=1", "--engine=libfuzzer", "--corpus", scratch_path("cases")),
                  0);
    for (const char *const *index = LIST("0", "1"); *index; index++) {
        struct process task = start_task(scratch_path("two/batch/1/task.sh"), *index, NULL, log);
        assert_ends_with(&task, 0, log);
    }
    struct path_list imported = {0};
    file_list(scratch_path("two/members/task-1/workers/imported/corpus"), &imported,
              &(struct error){0});
    assert_true(imported.count > 0);
    for (size_t i = 0; i < imported.count; i++)
        assert_true(file_exists(
            kept_format("%s/members/task-0/exchange/%s", folder, path_name(imported.paths[i]))));
    path_list_free(&imported);
}

// Its host died before anything reached the disk.
static void files_that_are_cut_short_stop_neither_the_merge_nor_the_task(void **state)
{
    const char *log = scratch_path("log");
    setenv("MISHAP", "overrun", true);
    submit("cut", "--runs=300");
    struct process task = start_task(script, "0", NULL, log);
    assert_ends_with(&task, 0, log);
    assert_status(QUENCH("triage", campaign), 1);

    assert_status(RUN("find", home, "-name", "*.json", "-exec", "truncate", "-s9", "{}", "+"), 0);
    assert_int_equal(tasks_in_state(campaign, "waiting"), 1);
    assert_contains(assert_status(QUENCH("triage", campaign), 3).errors,
                    "bucket.json: it is damaged");
    task = start_task(script, "0", NULL, log);
    assert_ends_with(&task, 0, log);
    assert_contains(assert_status(QUENCH("triage", campaign), 1).output, "out-of-bounds");
    setenv("MISHAP", "none", true);
}

int main(void)
{
    setenv("MISHAP", "none", true);
    mkdir(scratch_path("node"), 0700);
    setenv("TMPDIR", scratch_path("node"), true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_task_goes_on_for_the_time_that_is_left),
        cmocka_unit_test(of_two_starts_the_later_takes_over),
        cmocka_unit_test(a_task_that_checks_nothing_fails),
        cmocka_unit_test(a_signal_that_reaches_the_target_first_is_no_finding),
        cmocka_unit_test(cases_travel_from_task_to_task),
        cmocka_unit_test(files_that_are_cut_short_stop_neither_the_merge_nor_the_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
