#include "corpus/case.h"
#include "tests/targets/fixtures.h"

#include <string.h>

#define FRAGILE (BUILD_FOLDER "/tests/faults/fragile")
#define CLIENT (BUILD_FOLDER "/tests/bin/fault_client")

// Two events.
static const char *case_with(const char *name, const char *words)
{
    const char *path = faulty_case(name, "..");
    struct fuzz_case input;
    struct error error;
    assert_done(case_read(path, &input, &error) &&
                    environment_inject(&input.environment, words, &error) &&
                    case_write(path, &input, &error),
                &error);
    case_free(&input);
    return path;
}

static const json_t *replay(const char *path, const char *words, int status)
{
    return printed_json(QUENCH("replay", FRAGILE, "--inject", words, "--json=-", path), status);
}

static void an_error_that_the_target_returns_is_handled(void **state)
{
    const char *path = case_with("handled.case", "fail:cudaLaunchKernel@2");
    assert_contains(QUENCH("show", path).output, "fault: fail:cudaLaunchKernel@2\n");
    const char *text =
        assert_status(QUENCH("replay", FRAGILE, "--inject=fail:cudaGraph*", path), 0).output;
    assert_contains(text, "the fault fail:cudaLaunchKernel@2 fired");
    assert_contains(text, "the fault fail:cudaGraph* never fired");
}

static void a_finding_says_what_it_needs(void **state)
{
    const char *path = case_with("needs.case", "delay capacity=1/2 fail:cudaMemcpy@4");
    const json_t *finding = only_item(replay(path, "slow-device=1us", 1), "findings");
    assert_member(finding, "assertion", "fetched");
    assert_member(finding, "event", "7:8:2");
    assert_member(finding, "faults", "delay fail:cudaMemcpy@4 slow-device=1us");
    assert_member(finding, "needs", "fail:cudaMemcpy@4");

    const json_t *findings = json_object_get(replay(path, "capacity=1/16", 1), "findings");
    assert_member(json_array_get(findings, 0), "needs", "capacity=1/16");
}

static void counters_restart_and_damage_is_no_finding(void **state)
{
    const char *path = case_with("damage.case", "corrupt:cudaMemcpy@3");
    const json_t *report = printed_json(QUENCH("replay", FRAGILE, "--json=-", path, path), 0);
    const json_t *consequences = json_object_get(report, "consequences");
    assert_int_equal(json_array_size(consequences), 2);
    assert_member(json_array_get(consequences, 1), "input", path);
}

static void a_plain_program_has_faults_too(void **state)
{
    const json_t *report =
        printed_json(QUENCH("replay", "--inject=fail:cudaMalloc@1", "--json=-",
                            text_file("bytes", "1"), "--", CLIENT, "abort", "@@"),
                     1);
    assert_member(only_item(report, "findings"), "needs", "fail:cudaMalloc@1");
}

static struct outcome fuzz(const char *name, const char *runs, const char *option)
{
    case_with("seeds/damage.case", "corrupt:cudaMemcpy@3");
    case_with("seeds/handled.case", "fail:cudaMemcpy@3");
    return QUENCH("fuzz", FRAGILE, "--engine=libfuzzer", "--corpus", scratch_path("seeds"), "-o",
                  scratch_path(name), "--json=-", "--runs", runs, option);
}

static void a_campaign_mutates_faults_and_capacities(void **state)
{
    const json_t *buckets =
        json_object_get(printed_json(fuzz("mutated", "1200", "--seed=1"), 1), "buckets");
    assert_int_equal(json_array_size(buckets), 2);
    for (size_t i = 0; i < 2; i++) {
        const json_t *bucket = json_array_get(buckets, i);
        const char *needs = json_get_text(bucket, "needs");
        assert_non_null(needs);
        assert_true(*needs);
        assert_int_equal(!strstr(needs, "capacity"),
                         !strcmp(json_get_text(bucket, "assertion"), "fetched"));
    }
}

static void a_campaign_keeps_to_the_faults_that_it_is_given(void **state)
{
    assert_contains(assert_status(fuzz("idle", "1000", "--inject=fail:cudaFree"), 0).errors,
                    "the fault fail:cudaFree never fired");
    assert_contains(assert_status(fuzz("idle", "1", "--inject=delay"), 2).errors,
                    "has the faults fail:cudaFree");
    assert_contains(assert_status(fuzz("vain", "1", "--inject=truncate"), 2).errors, "damage");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_that_the_target_returns_is_handled),
        cmocka_unit_test(a_finding_says_what_it_needs),
        cmocka_unit_test(counters_restart_and_damage_is_no_finding),
        cmocka_unit_test(a_plain_program_has_faults_too),
        cmocka_unit_test(a_campaign_mutates_faults_and_capacities),
        cmocka_unit_test(a_campaign_keeps_to_the_faults_that_it_is_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
