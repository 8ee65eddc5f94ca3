// Each program of a target, without the quench command.
#include "tests/targets/fixtures.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define ABORTED (128 + SIGABRT)

static const char *program(const char *stem, const char *engine)
{
    return kept_format("%s-%s", stem, engine);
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
    assert_contains(assert_status(outcome, 2).errors, "\"typo\"; there are ");
    assert_contains(outcome.errors, "pf-fractions, ");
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

static void afl_finds_and_saves_a_device_fault(void **state)
{
    faulty_case("seeds/good.case", ".");
    const char *mutator = "AFL_CUSTOM_MUTATOR_LIBRARY=" BUILD_FOLDER "/lib/quench/afl-mutator.so";
    assert_status(
        run_program(LIST("afl-fuzz", "-s1", "-E5000", "-t60000", "-i", scratch_path("seeds"), "-o",
                         scratch_path("afl"), "--", program(FAULTY, "afl")),
                    LIST(mutator, "QUENCH_DEFECTS=device-overrun", "AFL_BENCH_UNTIL_CRASH=1",
                         "AFL_CUSTOM_MUTATOR_ONLY=1", "AFL_DISABLE_TRIM=1", "AFL_NO_AFFINITY=1",
                         "AFL_SKIP_CPUFREQ=1", "AFL_NO_UI=1",
                         "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1", "ASAN_OPTIONS")),
        0);
    struct outcome outcome = QUENCH("replay", FAULTY, "--defects", "device-overrun",
                                    scratch_path("afl/default/crashes"));
    assert_contains(assert_status(outcome, 1).output, "out-of-bounds in count_marks");
}

static unsigned long libfuzzer_features(const char *folder)
{
    const char *log = assert_status(RUN(program(FAULTY, "libfuzzer"), "-runs=0", folder), 0).errors;
    assert_contains(log, " ft: ");
    return strtoul(strstr(log, " ft: ") + strlen(" ft: "), NULL, 10);
}

static const char *afl_map(const char *input)
{
    return assert_status(
               RUN("afl-showmap", "-q", "-t60000", "-o-", "--", program(FAULTY, "afl"), input), 0)
        .output;
}

// Only the kernel tells '.' from '#', and only the host 'x' from '-'.
static void device_and_host_coverage_reach_both_engines(void **state)
{
    const char *map = afl_map(faulty_case("maps/zeros", "."));
    assert_string_equal(map, afl_map(scratch_path("maps/zeros")));
    assert_string_not_equal(map, afl_map(faulty_case("ones", "#")));
    assert_string_not_equal(afl_map(faulty_case("long", "x")), afl_map(faulty_case("none", "-")));

    faulty_case("maps/again", ".");
    unsigned long features = libfuzzer_features(scratch_path("maps"));
    faulty_case("maps/ones", "#");
    assert_true(libfuzzer_features(scratch_path("maps")) > features);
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
        cmocka_unit_test(afl_finds_and_saves_a_device_fault),
        cmocka_unit_test(device_and_host_coverage_reach_both_engines),
        cmocka_unit_test(another_runtime_is_never_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
