// Each kind of device feedback leads each engine to a fault that it could not find without.
#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <stdlib.h>

#define LIBFUZZER_TARGET (BUILD_FOLDER "/tests/bin/maze_libfuzzer")
#define AFL_TARGET (BUILD_FOLDER "/tests/bin/maze_afl")

static const char *const mazes[][2] = {
    {"MAZE=edges", "assert in edges"},
    {"MAZE=comparisons", "assert in comparisons"},
    {"MAZE=headroom", "out-of-bounds in headroom"},
};

// The only seed, in a folder of its own.
static const char *fresh_seeds(void)
{
    struct error error;
    const char *folder = scratch_path("seeds");
    assert_done(file_remove(folder, &error) && file_make_folder(folder, &error) &&
                    file_write(scratch_path("seeds/start"), "@ABCDFGHIJKLNOPQ", 16, &error),
                &error);
    return folder;
}

static void libfuzzer_is_led(void **state)
{
    char *artifacts = text_format("-artifact_prefix=%s", scratch_path(""));
    for (size_t i = 0; i < COUNT_OF(mazes); i++) {
        const char *const arguments[] = {
            LIBFUZZER_TARGET, "-seed=1", "-runs=3000000", "-max_len=16", artifacts,
            fresh_seeds(),    NULL};
        assert_contains(run_program(arguments, (const char *[]){mazes[i][0], NULL}).errors,
                        mazes[i][1]);
    }
    free(artifacts);
}

static void afl_is_led(void **state)
{
    for (size_t i = 0; i < COUNT_OF(mazes); i++) {
        const char *output = scratch_path(mazes[i][0]);
        const char *const arguments[] = {
            "afl-fuzz", "-s", "1", "-E", "3000000",     "-g", "16",   "-G", "16",       "-t",
            "60000",    "-c", "0", "-i", fresh_seeds(), "-o", output, "--", AFL_TARGET, NULL};
        const char *const environment[] = {mazes[i][0],
                                           "AFL_BENCH_UNTIL_CRASH=1",
                                           "AFL_NO_UI=1",
                                           "AFL_NO_AFFINITY=1",
                                           "AFL_SKIP_CPUFREQ=1",
                                           "AFL_DISABLE_TRIM=1",
                                           "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
                                           NULL};
        assert_status(run_program(arguments, environment), 0);

        char *folder = text_format("%s/default/crashes", output);
        struct path_list crashes = {0};
        struct error error;
        assert_done(file_list(folder, &crashes, &error), &error);
        assert_true(crashes.count >= 2); // a README, then the inputs
        assert_contains(
            run_program((const char *[]){LIBFUZZER_TARGET, crashes.paths[1], NULL}, environment)
                .errors,
            mazes[i][1]);
        path_list_free(&crashes);
        free(folder);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(libfuzzer_is_led),
                                       cmocka_unit_test(afl_is_led)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
