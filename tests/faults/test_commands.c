#include "core/injection.h"
#include "core/journal.h"
#include "tests/targets/fixtures.h"

#include <signal.h>
#include <string.h>

#define CLIENT (BUILD_FOLDER "/tests/bin/fault_client")
#define PRELOAD_LAYER ("LD_PRELOAD=" BUILD_FOLDER "/lib/quench/" INJECTOR_LIBRARY)

static const char *errors;

static const json_t *run_client(const char *fault, const char *manner, int status)
{
    const char *path = scratch_path("run.json");
    errors = assert_status(QUENCH("run", "--inject", fault, "--json", path, "--timeout",
                                  strstr(fault, "forever") ? "3s" : "5m", "--", CLIENT, manner),
                           status)
                 .errors;
    return printed_json(RUN("cat", path), 0);
}

static void an_error_that_is_handled_is_no_finding(void **state)
{
    const json_t *fault = only_item(run_client("fail:cudaMalloc@2", "exit", 7), "faults");
    assert_contains(errors, "the fault fail:cudaMalloc@2 fired at call 2 of cudaMalloc");
    assert_member(fault, "call", "cudaMalloc");
    run_client("fail:cudaMalloc@3", "exit", 0);
    assert_contains(errors, "the fault fail:cudaMalloc@3 never fired");
}

static void a_crash_or_a_hang_names_the_fault_before_it(void **state)
{
    const char *const rows[][3] = {{"sticky=ecc:kernel=append_digit", "abort", "other"},
                                   {"slow-device=forever:cudaMalloc@2", "exit", "hang"}};
    for (size_t i = 0; i < 2; i++) {
        const json_t *finding = only_item(run_client(rows[i][0], rows[i][1], 1), "findings");
        assert_member(finding, "kind", rows[i][2]);
        assert_member(finding, "faults", rows[i][0]);
    }
}

static void faults_come_from_several_options_and_files(void **state)
{
    const char *file =
        text_file("faults", "# memory\r\nmemory=1M # room enough\r\n\r\npinned=1K\r\n");
    struct outcome outcome = QUENCH("run", "--inject", kept_format("@%s", file), "--inject",
                                    "fail:cudaFree", "--", CLIENT);
    assert_contains(assert_status(outcome, 7).errors, "memory=1M never fired");
    assert_contains(outcome.errors, "pinned=1K never fired");
    assert_contains(outcome.errors, "fail:cudaFree fired");
}

static void what_cannot_fire_is_bad_usage(void **state)
{
    const char *const rows[][2] = {
        {"fail:cudaMaloc", "cudaMaloc is no call"},
        {"fail=cudaErrorInvalidPtx:cudaMalloc",
         "it may give cudaErrorInvalidValue, cudaErrorMemoryAllocation"},
        {"fail=CUDA_ERROR_OUT_OF_MEMORY:cudaMalloc", "not documented to fail with"},
        {"corrupt:cudaMalloc", "cannot happen to cudaMalloc"},
        {"capacity=1/2", "quench_target_shrink"},
        {kept_format("@%s", text_file("bad", "fail\nfail@x\n")), "bad:2: fault \"fail@x\""},
        {kept_format("@%s", text_file("empty", "# none\n")), "holds no fault"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        assert_contains(
            assert_status(QUENCH("run", "--inject", rows[i][0], "--", CLIENT), 2).errors,
            rows[i][1]);
}

// A toolkit from pip or conda is not on the loader's path.
#define NVIDIAS_RUNTIME ("LD_LIBRARY_PATH=" TOOLKIT_LIBRARIES)

static void the_layer_works_above_nvidias_runtime(void **state)
{
    struct outcome outcome = run_program(
        LIST(CLIENT, "ask"), LIST(PRELOAD_LAYER, NVIDIAS_RUNTIME,
                                  INJECT_VARIABLE "=fail:cudaRuntimeGetVersion@2 memory=3"));
    assert_string_equal(assert_status(outcome, 0).output, "0 1 0 1 2 1234 1\n");
    assert_contains(outcome.errors, "injected memory=3 at call 1 of cudaMalloc");
    outcome = run_program(LIST(CLIENT, "ask"),
                          LIST(PRELOAD_LAYER, NVIDIAS_RUNTIME, INJECT_VARIABLE "=fill=nan@1"));
    assert_contains(assert_status(outcome, 3).errors, "needs the virtual GPU");
}

static const json_t *caller(const struct journal *journal, size_t call, size_t depth)
{
    return json_array_get(json_object_get(json_array_get(journal->calls, call), "callers"), depth);
}

static void each_call_is_told_with_its_site(void **state)
{
    const char *path = scratch_path("journal");
    assert_status(run_program(LIST(CLIENT),
                              LIST(kept_format("%s:%s", PRELOAD_LAYER,
                                               BUILD_FOLDER "/lib/quench/libcudart.so.13"),
                                   kept_format(JOURNAL_VARIABLE "=%s", path), TRACE_VARIABLE "=1")),
                  0);
    struct journal journal;
    struct error error;
    assert_done(journal_read(path, &journal, &error), &error);
    assert_int_equal(json_array_size(journal.calls), 7);
    assert_member(json_array_get(journal.calls, 3), "kernel", "append_digit");
    assert_member(json_array_get(journal.calls, 4), "call", "cudaMemcpy");
    assert_int_equal(json_get_count(json_array_get(journal.calls, 4), "occurrence"), 2);

    // Both allocations are made in one wrapper.
    assert_true(json_equal(caller(&journal, 0, 0), caller(&journal, 1, 0)));
    assert_false(json_equal(caller(&journal, 0, 1), caller(&journal, 1, 1)));
    const json_t *site = caller(&journal, 0, 0);
    assert_contains(RUN("llvm-symbolizer", "-e", json_get_text(site, "object"),
                        kept_format("%llu", json_get_count(site, "offset") - 1ULL))
                        .output,
                    "allocate\n");
    journal_free(&journal);
}

static void what_follows_from_damage_is_no_finding(void **state)
{
    const char *const faults[] = {"corrupt:cudaMemcpy@1", "flip-result:kernel=append_digit"};
    for (size_t i = 0; i < 2; i++) {
        const json_t *report = run_client(faults[i], "exit", 128 + SIGABRT);
        assert_int_equal(json_array_size(json_object_get(report, "findings")), 0);
        assert_member(only_item(report, "consequences"), "faults", faults[i]);
        assert_contains(errors, "follows from the damage");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_that_is_handled_is_no_finding),
        cmocka_unit_test(a_crash_or_a_hang_names_the_fault_before_it),
        cmocka_unit_test(faults_come_from_several_options_and_files),
        cmocka_unit_test(what_cannot_fire_is_bad_usage),
        cmocka_unit_test(the_layer_works_above_nvidias_runtime),
        cmocka_unit_test(each_call_is_told_with_its_site),
        cmocka_unit_test(what_follows_from_damage_is_no_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
