// Each kind of device feedback leads each engine to a fault that it could not find without.
#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/case.h"
#include "corpus/fed.h"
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

#define AFL_SETTINGS                                                                     \
    "AFL_BENCH_UNTIL_CRASH=1", "AFL_NO_UI=1", "AFL_NO_AFFINITY=1", "AFL_SKIP_CPUFREQ=1", \
        "AFL_DISABLE_TRIM=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1"
#define AFL_FUZZ(seeds) \
    "afl-fuzz", "-s", "1", "-E", "1000000", "-t", "60000", "-i", seeds, "-o", scratch_path("afl")

static void assert_afl_finds(const char *const *arguments, const char *const *environment,
                             const char *fault)
{
    struct path_list crashes = {0};
    struct error error;
    assert_done(file_remove(scratch_path("afl"), &error), &error);
    assert_status(run_program(arguments, environment), 0);
    assert_done(file_list(scratch_path("afl/default/crashes"), &crashes, &error), &error);
    assert_true(crashes.count >= 2); // a README, then the inputs
    assert_contains(
        run_program((const char *[]){LIBFUZZER_TARGET, crashes.paths[1], NULL}, environment).errors,
        fault);
    path_list_free(&crashes);
}

static void afl_is_led(void **state)
{
    for (size_t i = 0; i < COUNT_OF(mazes); i++)
        assert_afl_finds((const char *[]){AFL_FUZZ(fresh_seeds()), "-g", "16", "-G", "16", "-c",
                                          "0", "--", AFL_TARGET, NULL},
                         (const char *[]){mazes[i][0], AFL_SETTINGS, NULL}, mazes[i][1]);
}

static void the_case_mutator_under_afl_is_led_by_comparisons(void **state)
{
    struct event event = {0};
    struct buffer *block = &event_add_fed(&event, 1200)->block;
    fed_begin(block, fed_header_for(&event, 1200));
    buffer_append(block, "@ABCDFGHIJKLNOPQ", 16);
    fed_end(block);
    const char *seeds = fresh_seeds();
    struct error error;
    assert_done(case_write(scratch_path("seeds/start"),
                           &(struct fuzz_case){.events = &event, .event_count = 1}, &error),
                &error);
    event_free(&event);
    assert_afl_finds(
        (const char *[]){AFL_FUZZ(seeds), "--", AFL_TARGET, NULL},
        (const char *[]){mazes[1][0], AFL_SETTINGS, "AFL_CUSTOM_MUTATOR_ONLY=1",
                         ("AFL_CUSTOM_MUTATOR_LIBRARY=" BUILD_FOLDER "/lib/quench/afl-mutator.so"),
                         NULL},
        mazes[1][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libfuzzer_is_led), cmocka_unit_test(afl_is_led),
        cmocka_unit_test(the_case_mutator_under_afl_is_led_by_comparisons)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
