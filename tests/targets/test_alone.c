// Each program of a target, without the quench command.
#include "core/file.h"
#include "tests/targets/fixtures.h"

#include <signal.h>
#include <stdlib.h>

#define ABORTED (128 + SIGABRT)
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *program(const char *stem, const char *engine)
{
    return kept_format("%s-%s", stem, engine);
}

static size_t count_files(const char *folder)
{
    struct path_list files = {0};
    struct error error;
    assert_done(file_list(folder, &files, &error), &error);
    size_t count = files.count;
    path_list_free(&files);
    return count;
}

static void every_bundled_program_runs_a_collision(void **state)
{
    const char *const *stems =
        LIST(BUNDLED("pipeline"), BUNDLED("pixel"), BUNDLED("hcal"), BUNDLED("ecal"));
    assert_status(QUENCH("gen", "collisions", "--count", "1", "-o", scratch_path("gen")), 0);
    const char *input = scratch_path("gen/collisions-seed1-0001.case");
    for (; *stems; stems++) {
        assert_contains(assert_status(RUN(program(*stems, "replay"), input), 0).errors,
                        "nothing found");
        assert_contains(assert_status(RUN(program(*stems, "libfuzzer"), input), 0).errors,
                        "Executed");
        assert_contains(assert_status(RUN(program(*stems, "afl"), input), 0).output, "successful");
    }
}

static void an_unknown_defect_lists_the_known(void **state)
{
    struct outcome outcome = run_program(LIST(BUNDLED("hcal-libfuzzer"), "-runs=0"),
                                         LIST("QUENCH_DEFECTS=fit-nan,typo"));
    assert_contains(assert_status(outcome, 2).errors, "\"typo\"; there are pf-fractions, fit-nan");
}

static void a_finding_is_printed_and_ends_the_program(void **state)
{
    static const struct {
        const char *engine;
        int status;
    } programs[] = {{"replay", 1}, {"libfuzzer", 77}, {"afl", ABORTED}};
    const char *input = faulty_case("alone.case", ".x");
    for (size_t i = 0; i < 3; i++) {
        struct outcome outcome = run_program(LIST(program(FAULTY, programs[i].engine), input),
                                             LIST("QUENCH_DEFECTS=device-assert"));
        assert_contains(assert_status(outcome, programs[i].status).errors, DEVICE_ASSERT_SIGNATURE);
    }
}

static void libfuzzer_finds_and_saves_a_device_fault(void **state)
{
    faulty_case("libfuzzer/good.case", ".");
    const char *crash = scratch_path("crash.case");
    const char *const *defect = LIST("QUENCH_DEFECTS=device-overrun");
    assert_status(
        run_program(LIST(program(FAULTY, "libfuzzer"), "-seed=1", "-runs=5000",
                         kept_format("-exact_artifact_path=%s", crash), scratch_path("libfuzzer")),
                    defect),
        77);
    assert_contains(run_program(LIST(program(FAULTY, "replay"), crash), defect).errors,
                    "out-of-bounds in count_marks");
}

// The host code of a sound faulty target takes two paths, so more cases come from its kernel.
static void device_coverage_grows_the_corpus_of_each_engine(void **state)
{
    faulty_case("seeds/good.case", ".");
    const char *seeds = scratch_path("seeds");
    assert_status(
        run_program(LIST("afl-fuzz", "-s1", "-E2000", "-t10000", "-i", seeds, "-o",
                         scratch_path("afl"), "--", program(FAULTY, "afl")),
                    LIST(("AFL_CUSTOM_MUTATOR_LIBRARY=" BUILD_FOLDER "/lib/quench/afl-mutator.so"),
                         "AFL_CUSTOM_MUTATOR_ONLY=1", "AFL_DISABLE_TRIM=1", "AFL_NO_AFFINITY=1",
                         "AFL_SKIP_CPUFREQ=1", "AFL_NO_UI=1",
                         "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1", "ASAN_OPTIONS")),
        0);
    assert_in_range(count_files(scratch_path("afl/default/queue")), 6, 2000);
    assert_status(RUN(program(FAULTY, "libfuzzer"), "-seed=1", "-runs=2000", seeds), 0);
    assert_in_range(count_files(seeds), 6, 2000);
}

static void another_runtime_is_never_clean(void **state)
{
    const char *input = faulty_case("good.case", ".");
    const char *const *toolkit_first = LIST(("LD_LIBRARY_PATH=" TOOLKIT_LIBRARIES));
    assert_status(run_program(LIST((QUENCH_PROGRAM), "replay", FAULTY, input), toolkit_first), 0);
    struct outcome outcome = run_program(LIST(program(FAULTY, "replay"), input), toolkit_first);
    assert_contains(assert_status(outcome, 3).errors, "in place of the virtual GPU");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_bundled_program_runs_a_collision),
        cmocka_unit_test(an_unknown_defect_lists_the_known),
        cmocka_unit_test(a_finding_is_printed_and_ends_the_program),
        cmocka_unit_test(libfuzzer_finds_and_saves_a_device_fault),
        cmocka_unit_test(device_coverage_grows_the_corpus_of_each_engine),
        cmocka_unit_test(another_runtime_is_never_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
