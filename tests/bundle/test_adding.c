// Adding to a bundle and running from it with no compiler. A copy of this build stands in for the
// bundle; on-a-node.sh tests the real one.
#include "core/file.h"
#include "core/signature.h"
#include "core/text.h"
#include "corpus/case.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

#define FIXTURES BUILD_FOLDER "/tests/bundle"
#define SUSPECTS (BUILD_FOLDER "/tests/targets/suspects.so")

static const char *quench, *input;

#define AT_HOME(...)                                              \
    run_program((const char *const[]){quench, __VA_ARGS__, NULL}, \
                (const char *const[]){"LD_LIBRARY_PATH=" FIXTURES, NULL})

// No program can be found there, and no cache written.
#define ON_A_NODE(...)                                            \
    run_program((const char *const[]){quench, __VA_ARGS__, NULL}, \
                (const char *const[]){"PATH=/absent", "QUENCH_CACHE=/dev/null/cache", NULL})

static void shell(const char *script)
{
    assert_status(RUN("sh", "-ec", script, "sh", (BUILD_FOLDER), scratch_path("")), 0);
}

static int make_bundle(void **state)
{
    shell("cd \"$2\"; own=first/lib/quench\n"
          "mkdir -p first/bin $own/kernels $own/libraries $own/targets; echo x >input\n"
          "cp \"$1/bin/quench\" first/bin\n"
          "find \"$1/lib/quench\" -maxdepth 1 -type f -exec cp -t $own {} +\n"
          "cp $(ldd $own/quench-replay | awk '/libstdc|libgcc/ { print $3 }') $own/libraries");
    setenv("STEPS", "race verify", true);
    input = scratch_path("input");
    quench = scratch_path("first/bin/quench");
    assert_status(AT_HOME("bundle", "--add", SUSPECTS), 0);
    assert_status(AT_HOME("bundle", "--add", (FIXTURES "/bundle_carrier.so")), 0);
    shell("cd \"$2\"; mv first 'moved bundle'");
    quench = scratch_path("moved bundle/bin/quench");
    return 0;
}

// The proof is a schedule that holds threads back, and must mean the same with and without a stock.
static void a_race_is_promoted_as_it_is_with_a_compiler(void **state)
{
    const char *there =
        assert_status(ON_A_NODE("replay", "suspects", "--schedules", "12", input), 1).output;
    const char *here =
        assert_status(QUENCH("replay", SUSPECTS, "--schedules", "12", input), 1).output;
    assert_contains(there, "(threads held back)");
    assert_contains(there, "signature race:hand_over:*total=box; | hand_over:box=7;");
    const char *proof = strstr(here, "promoted from");
    assert_non_null(proof);
    char *line = text_format("%.*s", (int)strcspn(proof, "\n"), proof);
    assert_contains(there, line);
    free(line);
}

static void the_usual_variants_are_in_stock(void **state)
{
    assert_status(ON_A_NODE("replay", "suspects", "--check", "none", input), 0);
    assert_status(ON_A_NODE("replay", "suspects", "--check", "nan", input), 0);
    struct outcome flipped = ON_A_NODE("replay", "suspects", "--inject", "flip-result", input);
    assert_in_range(flipped.status, EXIT_CLEAN, EXIT_FINDINGS);
    assert_contains(flipped.output, "flip-result");
}

// As the proof of a race that has been mended would.
static void a_campaign_may_start_from_a_case_that_holds_threads_back(void **state)
{
    struct error error;
    const char *seed = scratch_path("held.case");
    uint32_t place = signature_place("toil", "sums[threadIdx.x] = sum;", 0);
    struct fuzz_case held = {
        &(struct event){.number = 1}, 1, {.schedule_seed = schedule_holding(place, 1)}};
    assert_done(case_write(seed, &held, &error), &error);
    assert_status(AT_HOME("bundle", "--add", (FIXTURES "/bundle_toiler.so")), 0);
    struct outcome outcome = ON_A_NODE("fuzz", "bundle_toiler", "-o", scratch_path("campaign"),
                                       "--engine=libfuzzer", "--runs=100", "--corpus", seed);
    assert_status(outcome, 0);
}

static void what_is_not_in_stock_is_refused_by_name_until_it_is_added(void **state)
{
    assert_contains(
        assert_status(ON_A_NODE("replay", "suspects", "--check", "barrier", input), 3).errors,
        "this bundle does not have it compiled for the checks bounds,barrier");
    assert_status(AT_HOME("bundle", "--add", "suspects", "--check", "barrier"), 0);
    assert_status(ON_A_NODE("replay", "suspects", "--check", "barrier", input), 0);
    assert_contains(
        assert_status(ON_A_NODE("run", "--", (BUILD_FOLDER "/tests/bin/tiny"), "seven"), 3).errors,
        "this bundle does not have it compiled");
}

static void a_target_brings_its_library_and_a_crash_in_there_is_named(void **state)
{
    const char *output = assert_status(ON_A_NODE("replay", "bundle_carrier", input), 1).output;
    assert_contains(output, "segfault in poke");
    assert_contains(output, "tests/bundle/helper.c:6");
}

static void what_a_node_could_not_load_stays_out(void **state)
{
    assert_contains(
        assert_status(AT_HOME("bundle", "--add", (FIXTURES "/bundle_late.so")), 3).errors,
        "needs gettid@GLIBC_2.30, which glibc 2.28 lacks");
    assert_false(file_exists(scratch_path("moved bundle/lib/quench/targets/bundle_late.so")));
    assert_contains(
        assert_status(RUN(quench, "bundle", "--add", (FIXTURES "/bundle_carrier.so")), 3).errors,
        "needs libbundle_helper.so, which is not there");
    assert_contains(assert_status(AT_HOME("bundle", "--add", input), 2).errors,
                    "not a program or a shared library");
    assert_contains(assert_status(QUENCH("bundle"), 3).errors, "not in a bundle");
}

static void the_check_names_each_problem(void **state)
{
    shell("cd \"$2/moved bundle\"; ln -s \"$1/bin/quench\" bin/stray\n"
          "cp \"$1/tests/bundle/bundle_late.so\" lib/quench/kernels");
    const char *errors = assert_status(AT_HOME("bundle", "--max-size", "1M"), 3).errors;
    assert_contains(errors, "bin/stray is a link that will not survive a move");
    assert_contains(errors, "kernels/bundle_late.so needs gettid@GLIBC_2.30");
    assert_contains(errors, "must stay under 1048576");
    assert_null(strstr(errors, "/x86-64"));
    assert_null(strstr(errors, "bundle_carrier"));
}

// Last, since it spoils the stock.
static void kernels_for_any_processor_stand_in_and_damaged_ones_do_not_run(void **state)
{
    shell("rm -r \"$2/moved bundle/lib/quench/kernels/x86-64-v3\"");
    assert_contains(assert_status(ON_A_NODE("replay", "suspects", input), 1).output, "race");
    shell("truncate -s -1 \"$2/moved bundle/lib/quench/kernels/x86-64\"/*");
    assert_status(ON_A_NODE("replay", "suspects", input), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_race_is_promoted_as_it_is_with_a_compiler),
        cmocka_unit_test(the_usual_variants_are_in_stock),
        cmocka_unit_test(a_campaign_may_start_from_a_case_that_holds_threads_back),
        cmocka_unit_test(what_is_not_in_stock_is_refused_by_name_until_it_is_added),
        cmocka_unit_test(a_target_brings_its_library_and_a_crash_in_there_is_named),
        cmocka_unit_test(what_a_node_could_not_load_stays_out),
        cmocka_unit_test(the_check_names_each_problem),
        cmocka_unit_test(kernels_for_any_processor_stand_in_and_damaged_ones_do_not_run),
    };
    return cmocka_run_group_tests(tests, make_bundle, NULL);
}
