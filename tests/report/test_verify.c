// The targets here take their faults from the environment, which so stands for a new build.
#include "tests/report/nights.h"
#include "triage/verify.h"

#include <stdlib.h>

// A database whose campaign is gone.
static const char *remember(const char *name, const struct target *target, struct finding finding,
                            uint64_t schedule)
{
    struct input input = {.environment.schedule_seed = schedule};
    buffer_print(&input.bytes, "x");
    const char *db = scratch_path(kept_format("%s.db", name));
    assert_status(QUENCH("triage", "--db", db, campaign_with(name, target, finding, &input)), 1);
    assert_status(RUN("rm", "-r", scratch_path(name)), 0);
    buffer_free(&input.bytes);
    return db;
}

static struct target library(const char *path)
{
    return (struct target){.name = (char *)path, .checks = USUAL_CHECKS};
}

static const struct finding overrun = {
    .kind = KIND_OUT_OF_BOUNDS, .kernel = "mark", .statement = "marks[index] = 1;"};

static const json_t *assert_result(const json_t *document, const char *result, const char *state,
                                   const char *detail)
{
    const json_t *verification = only_part(document, "verification");
    assert_contains(json_get_text(verification, "detail"), detail);
    assert_member(verification, "result", result);
    assert_member(only_part(document, "record"), "state", state);
    return verification;
}

static void a_fault_is_fixed_and_comes_back(void **state)
{
    struct target target = library(MISHAPS);
    const char *db = remember("cycle", &target, overrun, 0);
    setenv("MISHAP", "overrun", true);
    assert_result(TRIAGE(1, "--db", db, "--verify"), "present", "new", "shows it");
    setenv("MISHAP", "", true);
    assert_result(TRIAGE(0, "--db", db, "--verify"), "fixed", "fixed", "1 reproducer passed");
    setenv("MISHAP", "overrun", true);
    assert_contains(assert_status(QUENCH("triage", "--db", db, "--verify"), 1).output,
                    "0 fixed, 1 back, 0 still there");
    assert_result(TRIAGE(1, "--db", db, "--verify"), "present", "regressed", "shows it");
}

static void an_old_reproducer_does_not_outweigh_a_new_log(void **state)
{
    struct target target = library(SUSPECTS);
    struct finding finding = {.kernel = "verify", .assertion = "*value == expected"};
    const char *db = remember("farm", &target, finding, 0);
    const char *log = assertion_log("farm.log", finding.kernel, finding.assertion, NULL);
    setenv("STEPS", "verify", true);
    assert_result(TRIAGE(0, "--db", db, "--verify"), "fixed", "fixed", "");
    assert_result(TRIAGE(1, "--db", db, "--verify", log), "unverified", "regressed", "a log");
    setenv("STEPS", "race verify", true);
    assert_result(TRIAGE(1, "--db", db, "--verify", "--schedules=20"), "present", "regressed", "");
    setenv("STEPS", "verify", true);
    assert_result(TRIAGE(0, "--db", db, "--verify"), "fixed", "fixed", "");
}

static void what_was_not_replayed_is_never_fixed(void **state)
{
    struct target target = library(MISHAPS);
    const char *db = remember("doubts", &target, overrun, 0);
    setenv("MISHAP", "idle", true);
    assert_result(TRIAGE(3, "--db", db, "--verify"), "unverified", "new", "no kernel was launched");
    setenv("MISHAP", "texture", true);
    assert_result(TRIAGE(3, "--db", db, "--verify"), "unverified", "new", "unsupported");
    setenv("MISHAP", "exit", true);
    assert_result(TRIAGE(3, "--db", db, "--verify", "--schedules=1"), "unverified", "new",
                  "may hide it");

    const char *logs = scratch_path("logs.db"), *log = assertion_log("a.log", "fit", "n", NULL);
    assert_result(TRIAGE(1, "--db", logs, "--verify", log), "unverified", "new", "no reproducer");
}

static void a_new_build_may_have_another_path(void **state)
{
    struct target target = library("/no/such/old.so");
    const char *db = remember("moved", &target, overrun, 0);
    setenv("MISHAP", "overrun", true);
    assert_result(TRIAGE(3, "--db", db, "--verify"), "unverified", "new", "no such target");
    assert_result(TRIAGE(1, "--db", db, "--verify", "--target", MISHAPS), "present", "new", "");
    assert_status(QUENCH("triage", "--db", db, "--verify", "--target", "typo.so=hcal"), 2);
    assert_status(QUENCH("triage", "--db", db, campaign_with_assertion("other", "n", 1)), 1);
    assert_contains(
        assert_status(QUENCH("triage", "--db", db, "--verify", "--target", MISHAPS), 2).errors,
        "several targets");

    target = library("/no/such/program");
    target.program = (struct path_list){(char *[]){target.name, INPUT_MARK}, 2};
    assert_result(TRIAGE(1, "--db", remember("plain", &target, overrun, 0), "--verify",
                         ("--target=program=" BUILD_FOLDER "/tests/bin/mishaps_plain")),
                  "present", "new", "");
}

// The stored schedule holds threads at a statement that this build lacks, so it does no harm.
static void a_fault_of_the_schedule_is_searched_for(void **state)
{
    struct target target = library(SUSPECTS);
    const char *db = remember(
        "race", &target, (struct finding){.kernel = "verify", .assertion = "*value == expected"},
        schedule_holding(1, SCHEDULE_ONLY_HOLDS | 1));
    setenv("STEPS", "race verify", true);
    assert_result(TRIAGE(1, "--db", db, "--verify"), "present", "new",
                  "found again under schedule");
    setenv("STEPS", "verify", true);
    const json_t *verification =
        assert_result(TRIAGE(0, "--db", db, "--verify"), "fixed", "fixed", "");
    assert_true(json_get_count(verification, "runs") > VERIFY_SEARCH);
}

static void a_reworded_race_is_not_fixed(void **state)
{
    struct target target = library(SUSPECTS);
    struct finding race = {.kind = KIND_RACE,
                           .severity = SEVERITY_WARNING,
                           .kernel = "scribble",
                           .statement = "scrap[0] = threadIdx.x;"};
    setenv("STEPS", "scribble", true);
    assert_result(
        TRIAGE(3, "--db", remember("reworded", &target, race, 0), "--verify", "--schedules=2"),
        "unverified", "new", "may have become race:scribble");
}

static void a_host_crash_keeps_its_stack(void **state)
{
    setenv("MISHAP", "wild-pointer", true);
    const json_t *json =
        printed_json(QUENCH("replay", MISHAPS, text_file("x", "x"), "--json", "-"), 1);
    struct finding finding;
    struct error error;
    struct target target = library(MISHAPS);
    assert_done(finding_from_json(only_item(json, "findings"), &finding, &error), &error);
    const char *db = remember("host", &target, finding, 0);
    finding_free(&finding);
    assert_contains(assert_status(QUENCH("triage", "--db", db, "--markdown", "-"), 1).output,
                    "#0 follow_wild_pointer at mishaps.cu:");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_is_fixed_and_comes_back),
        cmocka_unit_test(an_old_reproducer_does_not_outweigh_a_new_log),
        cmocka_unit_test(what_was_not_replayed_is_never_fixed),
        cmocka_unit_test(a_new_build_may_have_another_path),
        cmocka_unit_test(a_fault_of_the_schedule_is_searched_for),
        cmocka_unit_test(a_reworded_race_is_not_fixed),
        cmocka_unit_test(a_host_crash_keeps_its_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
