#include "core/file.h"
#include "core/memory.h"
#include "tests/targets/fixtures.h"

#include <string.h>

#define REPLAY(defect, ...) \
    QUENCH("replay", FAULTY, "--defects", defect, "--json", "-", __VA_ARGS__)

static void a_clean_result_says_what_was_checked(void **state)
{
    const char *input = faulty_case("clean.case", "...");
    assert_contains(assert_status(QUENCH("replay", FAULTY, input), 0).output,
                    "Nothing found in 3 events, with 3 kernel launches checked.\n");
    const json_t *json = printed_json(REPLAY("device-assert", input), 0);
    assert_true(json_is_array(json_object_get(json, "findings")));
    assert_int_equal(json_array_size(json_object_get(json, "findings")), 0);
    assert_int_equal(json_get_count(json, "kernel_launches"), 3);
}

static void a_finding_has_its_place_input_and_event(void **state)
{
    const char *input = faulty_case("one.case", ".x.");
    const json_t *json = printed_json(REPLAY("device-assert", input), 1);
    const json_t *finding = only_item(json, "findings");
    assert_int_equal(json_get_count(json, "events"), 3);
    assert_member(finding, "kind", "assert");
    assert_member(finding, "severity", "error");
    assert_member(finding, "kernel", "count_marks");
    assert_member(finding, "entry", "count_marks");
    assert_member(finding, "assertion", "fault != DEVICE_ASSERT");
    assert_member(finding, "signature", DEVICE_ASSERT_SIGNATURE);
    assert_member(finding, "input", input);
    assert_member(finding, "event", "7:8:2");
    assert_contains(json_get_text(finding, "file"), "device.cu");
    assert_true(json_get_count(finding, "line") > 0);
    assert_true(json_is_null(json_object_get(finding, "other")));
}

static void every_kind_of_host_crash_is_a_finding(void **state)
{
    static const struct {
        const char *defect, *kind, *function;
        bool weak;
    } crashes[] = {
        {"host-assert", "assert", "fail_assertion", false},
        {"heap-overflow", "out-of-bounds", "overflow_heap", false},
        {"use-after-free", "use-after-free", "use_after_free", false},
        {"integer-overflow", "out-of-range", "overflow_integer", false},
        {"wild-pointer", "segfault", "follow_wild_pointer", false},
        {"huge-allocation", "out-of-memory", "allocate_too_much", false},
        {"silent-exit", "other", NULL, true},
        {"bad-call", "other", NULL, true},
    };
    const char *input = faulty_case("host.case", ".x.");
    for (size_t i = 0; i < COUNT_OF(crashes); i++) {
        const json_t *json = printed_json(REPLAY(crashes[i].defect, input), 1);
        const json_t *finding = only_item(json, "findings");
        assert_int_equal(json_get_count(json, "events"), 3);
        assert_member(finding, "kind", crashes[i].kind);
        assert_member(finding, "kernel", crashes[i].function);
        assert_member(finding, "device", "host");
        assert_member(finding, "event", "7:8:2");
        assert_int_equal(json_is_true(json_object_get(finding, "weak")), crashes[i].weak);
        if (crashes[i].function)
            assert_contains(json_get_text(finding, "file"), "faulty/host.c");
    }
}

static void a_host_that_waits_for_ever_is_a_hang(void **state)
{
    struct outcome outcome = REPLAY("host-hang", "--timeout", "1", faulty_case("hang.case", "x"));
    assert_member(only_item(printed_json(outcome, 1), "findings"), "signature",
                  "hang:wait_for_ever:");
}

static void it_goes_on_through_folders_and_frd_files(void **state)
{
    struct error error;
    assert_status(
        QUENCH("export", faulty_case("tree/deep/b.case", "x.x"), "-o", scratch_path("tree/raw")),
        0);
    faulty_case("tree/a.case", "x");
    assert_done(file_write(scratch_path("tree/notes.txt"), "a stray file", 12, &error), &error);
    struct outcome outcome = REPLAY("heap-overflow", scratch_path("tree"));
    const json_t *json = printed_json(outcome, 1), *findings = json_object_get(json, "findings");
    assert_contains(outcome.errors, "passed over");
    assert_int_equal(json_get_count(json, "events"), 7);
    assert_member(json_array_get(findings, 0), "input", scratch_path("tree/a.case"));
    assert_member(json_array_get(findings, 2), "event", "7:8:3");
    assert_contains(json_get_text(json_array_get(findings, 3), "input"), ".raw");
}

static void the_user_sets_the_size_of_the_quarantine_and_nothing_else(void **state)
{
    const char *seen = scratch_path("options");
    run_program(LIST((QUENCH_PROGRAM), "replay", text_file("any", "."), "--", "sh", "-c",
                     "echo \"$ASAN_OPTIONS\" >\"$0\"", seen, "@@"),
                LIST("ASAN_OPTIONS=quarantine_size_mb=512:log_path=elsewhere"));
    const char *options = assert_status(RUN("cat", seen), 0).output;
    assert_contains(options, ":quarantine_size_mb=512\n");
    assert_null(strstr(options, "log_path"));
}

static void bad_files_are_named_and_the_rest_is_run(void **state)
{
    struct buffer bytes = {0};
    struct error error;
    const char *good = faulty_case("whole.case", "x");
    const char *bad[] = {scratch_path("cut.case"), scratch_path("empty.raw"),
                         scratch_path("foreign"), scratch_path("missing")};
    assert_done(file_read(good, 1000, &bytes, &error) &&
                    file_write(bad[0], bytes.bytes, bytes.size / 2, &error) &&
                    file_write(bad[1], "", 0, &error) && file_write(bad[2], "words", 5, &error),
                &error);
    buffer_free(&bytes);
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct outcome outcome = REPLAY("device-assert", bad[i], good);
        const json_t *json = printed_json(outcome, 1);
        assert_contains(outcome.errors, bad[i]);
        assert_member(only_item(json, "unreadable"), "input", bad[i]);
        assert_member(only_item(json, "findings"), "input", good);
    }
    assert_string_equal(assert_status(QUENCH("replay", FAULTY, bad[0]), 2).output, "");
}

static void what_cannot_be_done_is_refused_by_name(void **state)
{
    const char *input = faulty_case("refused.case", ".");
    struct error error;
    assert_done(file_make_folder(scratch_path("nothing"), &error), &error);
    const struct {
        struct outcome outcome;
        int status;
        const char *words;
    } refusals[] = {
        {QUENCH("replay", "muon", input), 2, "dma, ecal, hcal, pipeline, pixel"},
        {QUENCH("replay", "hcal"), 2, "name a file"},
        {QUENCH("replay", "hcal", "--defects", "typo", input), 2, "pf-fractions"},
        {QUENCH("replay", "hcal", "--conditions", scratch_path("nothing"), input), 2, "nothing"},
        {QUENCH("replay", FAULTY, scratch_path("nothing")), 2, "no event"},
        {QUENCH("replay", "hcal", "--gpu", input), 3, "--gpu"},
        {QUENCH("replay", FAULTY, "--defects", "refused-call", faulty_case("x.case", "x")), 3,
         "cudaDestroyTextureObject"},
        {QUENCH("replay", "/bin/true", input), 3, "shared library"},
        {QUENCH("replay", input, "--", "/bin/true"), 2, "@@"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        assert_contains(assert_status(refusals[i].outcome, refusals[i].status).errors,
                        refusals[i].words);
        assert_string_equal(refusals[i].outcome.output, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clean_result_says_what_was_checked),
        cmocka_unit_test(a_finding_has_its_place_input_and_event),
        cmocka_unit_test(every_kind_of_host_crash_is_a_finding),
        cmocka_unit_test(a_host_that_waits_for_ever_is_a_hang),
        cmocka_unit_test(it_goes_on_through_folders_and_frd_files),
        cmocka_unit_test(the_user_sets_the_size_of_the_quarantine_and_nothing_else),
        cmocka_unit_test(bad_files_are_named_and_the_rest_is_run),
        cmocka_unit_test(what_cannot_be_done_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
