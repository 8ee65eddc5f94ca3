#include "tests/targets/fixtures.h"

#define CLIENT (BUILD_FOLDER "/tests/bin/sweep_client")
#define CARELESS (BUILD_FOLDER "/tests/sweep/careless")
#define QUIET_CASE (SOURCE_FOLDER "/corpus/cases/quiet-seed1-0001.case")

#define SWEEP(status, ...) \
    document(              \
        assert_status(QUENCH("sweep", "--json", scratch_path("sweep.json"), __VA_ARGS__), status))

static struct outcome last;

static const json_t *document(struct outcome outcome)
{
    last = outcome;
    return printed_json(RUN("cat", scratch_path("sweep.json")), 0);
}

static uint64_t runs(const json_t *report, const char *outcome)
{
    return json_get_count(json_object_get(report, "outcomes"), outcome);
}

static const json_t *item(const json_t *object, const char *key, size_t index)
{
    const json_t *found = json_array_get(json_object_get(object, key), index);
    assert_non_null(found);
    return found;
}

static void reported_errors_are_no_findings(void **state)
{
    const json_t *report = SWEEP(0, "--", CLIENT, "careful");
    assert_int_equal(json_array_size(json_object_get(report, "findings")), 0);
    assert_int_equal(json_get_count(report, "calls"), 25);
    assert_int_equal(json_get_count(report, "calls_left_out"), 17);
    // No call stands before the first, at which to put in its sticky error.
    assert_int_equal(runs(report, "handled"), 8 * 3 - 1);
    assert_contains(last.errors, "3 of its 20 calls");
    assert_contains(last.errors, "not compared: 1 word in which clean runs differ");
    assert_member(item(item(report, "sites", 2), "trials", 6), "inject", "fail:cudaMemset@20");

    // Each use of the wrapper is a site.
    const json_t *first = item(report, "sites", 0), *second = item(report, "sites", 1);
    assert_member(item(second, "callers", 0), "function", "grab");
    assert_contains(json_get_text(second, "site"), "for careful (client.c:");
    assert_int_equal(json_get_count(item(second, "callers", 1), "line"),
                     json_get_count(item(first, "callers", 1), "line") + 1);
}

static void an_error_without_effect_is_masked(void **state)
{
    assert_int_equal(runs(SWEEP(0, "--", CLIENT, "needless_call"), "masked"), 2);
}

static void a_wrong_result_is_found_and_repeats(void **state)
{
    const json_t *finding = only_item(SWEEP(1, "--", CLIENT, "unchecked_launch"), "findings");
    assert_member(finding, "kind", "mismatch");
    assert_member(finding, "kernel", "append");
    assert_contains(json_get_text(finding, "message"), "in place of \"process * has 7\"");
    const char *fault = json_get_text(finding, "faults");
    assert_contains(QUENCH("run", "--inject", fault, "--", CLIENT, "unchecked_launch").output,
                    "has 0\n");
    const json_t *again = SWEEP(1, "--inject", fault, "--", CLIENT, "unchecked_launch");
    assert_member(only_item(only_item(again, "sites"), "trials"), "outcome", "wrong-result");
}

static void a_crash_is_blamed_on_the_call_and_not_the_kernel(void **state)
{
    const json_t *report = SWEEP(1, "--", CLIENT, "unchecked_allocation");
    const json_t *finding = only_item(report, "findings");
    assert_int_equal(runs(report, "crash"), 2);
    assert_member(finding, "kernel", "unchecked_allocation");
    assert_contains(json_get_text(finding, "statement"), "cudaMalloc(");
    assert_null(json_get_text(finding, "entry"));
}

static void an_endless_wait_is_a_hang(void **state)
{
    const json_t *finding =
        only_item(SWEEP(1, "--timeout=4s", "--", CLIENT, "endless_wait"), "findings");
    assert_member(finding, "kind", "hang");
    assert_member(finding, "faults", "fail:cudaStreamQuery");
}

static void going_on_without_freeing_is_a_leak(void **state)
{
    const json_t *finding = only_item(SWEEP(1, "--", CLIENT, "early_return"), "findings");
    assert_member(finding, "kind", "leak");
    assert_member(finding, "faults", "fail:cudaMemset@1");
}

static void what_cannot_be_swept_says_why(void **state)
{
    assert_member(only_item(SWEEP(1, "--", CLIENT, "broken"), "findings"), "entry", "append_digit");
    assert_contains(last.errors, "fails with no fault");
    assert_contains(assert_status(QUENCH("sweep", "--", CLIENT, "no_call"), 3).errors,
                    "made no CUDA call");
    assert_contains(
        assert_status(QUENCH("sweep", "--inject=delay", "--", CLIENT, "careful"), 2).errors,
        "no such fault");
    assert_status(QUENCH("sweep", "pipeline"), 2);
}

static void a_target_is_judged_by_its_next_event_and_what_it_holds(void **state)
{
    const json_t *report = SWEEP(1, CARELESS, faulty_case("one.case", "."));
    assert_int_equal(json_array_size(json_object_get(report, "findings")), 2);
    assert_member(item(report, "findings", 0), "kind", "leak");
    assert_member(item(report, "findings", 0), "faults", "fail:cudaMemset@1");
    assert_member(item(report, "findings", 1), "faults", "fail:cudaFree@1");
    assert_contains(json_get_text(item(report, "findings", 1), "message"),
                    "gains 1 of 1 row (sum 10)");
}

static void assert_survives(const json_t *report)
{
    const json_t *site, *trial;
    size_t i, j;
    json_array_foreach (json_object_get(report, "sites"), i, site)
        json_array_foreach (json_object_get(site, "trials"), j, trial)
            assert_int_equal(json_array_size(json_object_get(trial, "warnings")), 0);
    assert_int_equal(json_get_count(report, "runs_left_out"), 0);
    assert_true(runs(report, "handled") > runs(report, "masked"));
}

static void the_pipeline_survives_a_full_sweep(void **state)
{
    const json_t *report = SWEEP(0, "pipeline", "--per-site=1000", QUIET_CASE);
    assert_survives(report);
    assert_int_equal(json_array_size(json_object_get(report, "remarks")), 0);
    assert_contains(last.errors, "cudaLaunchKernel of fit_amplitudes in ecal_reconstruct");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reported_errors_are_no_findings),
        cmocka_unit_test(an_error_without_effect_is_masked),
        cmocka_unit_test(a_wrong_result_is_found_and_repeats),
        cmocka_unit_test(a_crash_is_blamed_on_the_call_and_not_the_kernel),
        cmocka_unit_test(an_endless_wait_is_a_hang),
        cmocka_unit_test(going_on_without_freeing_is_a_leak),
        cmocka_unit_test(what_cannot_be_swept_says_why),
        cmocka_unit_test(a_target_is_judged_by_its_next_event_and_what_it_holds),
        cmocka_unit_test(the_pipeline_survives_a_full_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
