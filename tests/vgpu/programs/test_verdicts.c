// What quench run says that it checked, what it did not, and what it cannot serve.
#include "core/file.h"
#include "core/json.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define PROGRAM(name) (BUILD_FOLDER "/tests/bin/" name)
#define TINY PROGRAM("tiny")
#define REPORT scratch_path("report.json")

static void assert_reported(const char *key, const char *expected)
{
    struct error error;
    json_t *report = json_read(REPORT, &error);
    assert_done(report, &error);
    char *text = json_dumps(json_object_get(report, key), JSON_COMPACT | JSON_ENCODE_ANY);
    assert_contains(text, expected);
    free(text);
    json_decref(report);
}

static void a_clean_result_says_how_each_kernel_was_built(void **state)
{
    assert_contains(
        assert_status(QUENCH("run", "--json", REPORT, "--", TINY, "seven", "eight"), 0).errors,
        "quench: checked store (2 launches)\nquench: nothing found\n");
    assert_reported("kernels", "{\"kernel\":\"store\",\"declaration\":\"void store<8>(int)\","
                               "\"launches\":1,\"checked\":true,\"assertions\":true,"
                               "\"line_information\":true}");

    assert_contains(assert_status(QUENCH("run", "--", TINY, "seven", "nine"), 0).errors,
                    "-DNDEBUG): store (in 1 of its launches)\n");
    const char *errors =
        assert_status(QUENCH("run", "--json", REPORT, "--", PROGRAM("tiny_bare"), "seven"), 0)
            .errors;
    assert_contains(errors, "without assertions (none written, or -DNDEBUG): store\n");
    assert_contains(errors, "without line information (add -lineinfo): store\n");
    assert_reported("kernels", "\"assertions\":false,\"line_information\":false");
}

static void kernels_that_are_left_out_run_unchecked(void **state)
{
    assert_status(QUENCH("run", "--kernels", "^(stray|other)$", "--", TINY, "stray", "seven"), 1);
    const char *errors = assert_status(QUENCH("run", "--kernels", "store<7>", "--json", REPORT,
                                              "--", TINY, "stray", "seven", "eight"),
                                       0)
                             .errors;
    assert_contains(errors, "quench: checked store (1 launch)\n");
    assert_contains(errors,
                    "not checked, because of --kernels: stray (1 launch), store (1 launch)");
    assert_reported("kernels", "\"stray(int)\",\"launches\":1,\"checked\":false");

    // An assertion would stop a chip as well.
    assert_status(QUENCH("run", "--kernels", "<7>", "--", TINY, "seven", "assert"), 1);
    assert_contains(assert_status(QUENCH("run", "--kernels", "fit", "--", TINY, "seven"), 3).errors,
                    "--kernels matches none");
    assert_status(QUENCH("run", "--kernels", "(", "--", TINY, "seven"), 2);
}

static void a_timeout_ends_the_program_and_its_children(void **state)
{
    const char *path = scratch_path("child");
    assert_status(QUENCH("run", "--timeout", "2s", "--json", REPORT, "--", "sh", "-c",
                         "(sleep 600 & echo $! >\"$0\"; wait) & wait", path),
                  1);
    assert_reported("timed_out", "true");
    assert_reported("findings", "\"kind\":\"hang\"");
    char *child = file_read_tail(path, 20);
    assert_int_equal(kill((pid_t)strtol(child, NULL, 10), 0), -1);
    free(child);

    assert_status(QUENCH("run", "--timeout", "10m", "--json", REPORT, "--", TINY, "seven"), 0);
    assert_reported("timed_out", "false");
    assert_status(QUENCH("run", "--timeout", "soon", "--", TINY, "seven"), 2);
}

static void without_a_seed_streams_run_in_the_order_of_the_calls(void **state)
{
    struct outcome outcome =
        assert_status(QUENCH("run", "--fail-on", "error", "--", TINY, "order"), 0);
    assert_contains(outcome.errors, "warning: stream-race in store");
}

static void a_program_without_ptx_is_told_the_flag(void **state)
{
    assert_status(QUENCH("run", "--json", REPORT, "--", PROGRAM("tiny_sass"), "seven"), 3);
    assert_reported("unsupported", "-gencode arch=compute_75,code=compute_75");
}

// In each, other kernels are checked and the program succeeds.
static void what_passes_the_virtual_gpu_by_is_never_clean(void **state)
{
    assert_status(QUENCH("run", "--json", REPORT, "--", TINY, "seven",
                         (BUILD_FOLDER "/lib/libtiny_static.so")),
                  3);
    assert_reported("unsupported", "libtiny_static.so holds the static CUDA runtime");
    assert_reported("program_status", "0");

    assert_status(QUENCH("run", "--json", REPORT, "--", "sh", "-c", "\"$0\" seven \"$1\"; true",
                         TINY, (BUILD_FOLDER "/tests/vgpu/programs/libcufft.so")),
                  3);
    assert_reported("unsupported", "cuFFT is a closed library");
    assert_reported("launches", "\"store\":1");
}

static void work_that_never_ran_is_not_clean(void **state)
{
    assert_status(QUENCH("run", "--", TINY, "seven", "_exit"), 0);
    assert_contains(assert_status(QUENCH("run", "--", TINY, "seven", "stray", "_exit"), 3).errors,
                    "1 queued launch unchecked");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clean_result_says_how_each_kernel_was_built),
        cmocka_unit_test(work_that_never_ran_is_not_clean),
        cmocka_unit_test(kernels_that_are_left_out_run_unchecked),
        cmocka_unit_test(a_timeout_ends_the_program_and_its_children),
        cmocka_unit_test(without_a_seed_streams_run_in_the_order_of_the_calls),
        cmocka_unit_test(a_program_without_ptx_is_told_the_flag),
        cmocka_unit_test(what_passes_the_virtual_gpu_by_is_never_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
