// Campaigns in which one fault fires on most inputs. Tests that take a state run once with each
// engine, or with each fault, whose name it is.
#include "tests/targets/fixtures.h"

#include <stdlib.h>
#include <string.h>

// Engines favour what ran fast, so the search takes a different number of rounds each time.
#define MOST_ROUNDS 30

static uint64_t count_status(const json_t *report, const char *key)
{
    return json_get_count(json_object_get(report, "status"), key);
}

static void a_deep_fault_is_found_behind_a_shallow_one(void **state)
{
    const char *engine = *state, *campaign = scratch_path(kept_format("deep-%s", engine));
    const json_t *report = NULL;
    for (int round = 0;
         round < MOST_ROUNDS && !find_item(report, "buckets", "kind", "out-of-bounds"); round++)
        report = printed_json(FUZZ_FAULTY("layered", campaign, "--engine", engine, "--corpus",
                                          faulty_seeds(), "--runs", "500"),
                              1);
    const json_t *deep = find_item(report, "buckets", "kind", "out-of-bounds");
    const json_t *shallow = find_item(report, "buckets", "kind", "assert");
    assert_non_null(deep);
    assert_member(deep, "kernel", "count_marks");
    assert_status(RUN("sh", "-c", json_get_text(deep, "replay")), 1);
    assert_member(shallow, "signature", DEVICE_ASSERT_SIGNATURE);
    // It fires on over half, although the mutator shuns it; the bound leaves room for chance.
    assert_true(json_get_count(shallow, "count") > count_status(report, "executions") / 3);
}

// Only the first crash may cost one.
static void each_crash_is_recorded_without_a_fresh_start(void **state)
{
    const char *fault = *state, *campaign = scratch_path(kept_format("starts-%s", fault));
    const char *starts = kept_format("%s.starts", campaign);
    setenv("FAULTY_STARTS", starts, true);
    const json_t *report = printed_json(FUZZ_FAULTY(fault, campaign, "--engine", "libfuzzer",
                                                    "--corpus", faulty_seeds(), "--runs", "100"),
                                        1);
    unsetenv("FAULTY_STARTS");
    const json_t *bucket = only_item(report, "buckets");
    assert_true(json_get_count(bucket, "count") >= 15);
    assert_in_range(strtoul(RUN("grep", "-c", "libfuzzer", starts).output, NULL, 10), 1, 2);
    assert_status(RUN("sh", "-c", json_get_text(bucket, "replay")), 1);
}

// The simulated events crash this target too.
static void a_part_of_a_seed_serves_when_all_crash(void **state)
{
    faulty_case("crashing/only.case", "x.");
    struct outcome outcome =
        FUZZ_FAULTY("device-assert", scratch_path("rescued"), "--engine", "libfuzzer", "--corpus",
                    scratch_path("crashing"), "--runs", "50");
    assert_true(count_status(printed_json(outcome, 1), "executions") > 50);
    assert_contains(outcome.errors, "every seed crashes; cut-down copies that do not: 1");
    assert_null(strstr(outcome.errors, "simulating"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(a_deep_fault_is_found_behind_a_shallow_one, "libfuzzer"),
        TEST_WITH(a_deep_fault_is_found_behind_a_shallow_one, "afl"),
        TEST_WITH(each_crash_is_recorded_without_a_fresh_start, "bad-call"),
        TEST_WITH(each_crash_is_recorded_without_a_fresh_start, "pinned-overflow"),
        cmocka_unit_test(a_part_of_a_seed_serves_when_all_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
