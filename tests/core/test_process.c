#include "core/file.h"
#include "core/process.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static struct error error;
static struct process process;

static void arguments_and_environment_arrive_as_given(void **state)
{
    assert_string_equal(RUN("echo", "$HOME;", "*").output, "$HOME; *\n");
    setenv("KEPT", "kept", 1);
    setenv("KEPT_NOT", "old", 1);
    struct outcome outcome = run_program(WORDS("printenv", "KEPT", "KEPT_NOT", "NEW"),
                                         WORDS("NEW=first", "KEPT_NOT", "NEW=a=b"));
    assert_string_equal(outcome.output, "kept\na=b\n");
    assert_int_equal(RUN("sh", "-c", "exit 7").status, 7);
    assert_int_equal(RUN("sh", "-c", "kill -TERM $$").status, 128 + SIGTERM);
}

static void streams_go_to_files(void **state)
{
    const char *log = scratch_path("log");
    assert_done(file_write(scratch_path("in"), "in\n", 3, &error), &error);
    struct process_settings settings = {.arguments = WORDS("sh", "-c", "cat; echo err >&2; cat in"),
                                        .input = scratch_path("in"),
                                        .output = log,
                                        .errors = log,
                                        .folder = scratch_path("")};
    for (int round = 0; round < 3; round++) {
        settings.append = round == 2;
        assert_done(process_run(&settings, NO_TIME_LIMIT, &process, &error), &error);
        assert_false(process.status || process.timed_out);
    }
    assert_string_equal(RUN("cat", log).output, "in\nerr\nin\nin\nerr\nin\n");
}

static void a_failure_to_start_names_its_cause(void **state)
{
    struct process_settings settings = {.arguments = WORDS(scratch_path("absent"))};
    assert_false(process_start(&settings, &process, &error));
    assert_contains(error.message, "absent: cannot run: No such file");
    settings.output = scratch_path("nowhere/log");
    assert_false(process_start(&settings, &process, &error));
    assert_contains(error.message, "nowhere/log: cannot write");
    assert_false(process.running);
}

static void a_program_is_stopped_or_timed_out(void **state)
{
    struct process_settings settings = {.arguments = WORDS("sleep", "1000"), .own_group = true};
    assert_done(process_start(&settings, &process, &error), &error);
    assert_false(process_wait(&process, 0));
    process_stop(&process, SIGTERM, NO_TIME_LIMIT);
    assert_int_equal(process.signal, SIGTERM);

    assert_done(process_run(&settings, 0.01, &process, &error), &error);
    assert_true(process.timed_out);
    assert_int_equal(process.signal, SIGKILL);
}

static void assert_an_orphan_is_killed(void)
{
    int status;
    assert_true(wait(&status) > 0);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static void nothing_outlives_its_parent_or_its_group(void **state)
{
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    pid_t parent = fork();
    if (parent == 0)
        _exit(!process_start(&(struct process_settings){WORDS("sleep", "60")}, &process, &error));
    assert_int_equal(waitpid(parent, NULL, 0), parent);
    assert_an_orphan_is_killed();

    assert_status(RUN("sh", "-c", "sleep 60 &"), 0);
    assert_an_orphan_is_killed();
}

static void installed_parts_are_found_from_the_executable(void **state)
{
    char *path = installed_path("bin/core_process", &error);
    assert_contains(path, "/tests/bin/core_process");
    free(path);
    assert_null(installed_path("lib/absent.so", &error));
    assert_int_equal(error.status, EXIT_UNSUPPORTED);
    assert_contains(error.message, "/tests/lib/absent.so is missing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_and_environment_arrive_as_given),
        cmocka_unit_test(streams_go_to_files),
        cmocka_unit_test(a_failure_to_start_names_its_cause),
        cmocka_unit_test(a_program_is_stopped_or_timed_out),
        cmocka_unit_test(nothing_outlives_its_parent_or_its_group),
        cmocka_unit_test(installed_parts_are_found_from_the_executable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
