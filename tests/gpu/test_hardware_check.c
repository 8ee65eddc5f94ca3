#include "core/file.h"
#include "tests/gpu/rig.h"

#include <string.h>

#define CHECK (BUILD_FOLDER "/bin/quench-hardware-check")

static const char *path;

static int rehearse(void **state)
{
    path = scratch_path("check.json");
    struct outcome outcome = run_program(
        LIST(CHECK, "-o", path, "--events", "1", "instructions", "hcal"), LIST(REHEARSAL));
    assert_contains(assert_status(outcome, 0).output, "in a rehearsal with no hardware");
    return 0;
}

static void a_rehearsal_agrees_in_every_part(void **state)
{
    const json_t *document = kept_json(path);
    assert_member(document, "device", "rehearsal");
    for (const char *const *part = LIST("instructions", "results", "defects"); *part; part++) {
        assert_true(item_count(document, *part) > 0);
        for (size_t i = 0; i < item_count(document, *part); i++)
            assert_member(item_at(document, *part, i), "outcome", "agrees");
    }
    for (size_t i = 0; i < item_count(document, "instructions"); i++) {
        const json_t *item = item_at(document, "instructions", i);
        assert_member(item, "answer", json_get_text(item, "expected"));
    }
}

static void recorded_answers_are_test_vectors(void **state)
{
    assert_contains(assert_status(RUN(CHECK, "--recorded", path), 2).errors,
                    "not the answers of a real");
    json_t *record = json_deep_copy(kept_json(path)),
           *items = json_object_get(record, "instructions");
    json_object_set_new(record, "device", json_string("gpu"));
    json_object_set_new(json_array_get(items, 0), "answer", json_string("0xbad"));
    json_object_set_new(json_array_get(items, 1), "answer", json_string("refused"));
    struct error error;
    assert_done(json_write(record, scratch_path("edited.json"), &error), &error);
    const char *table =
        assert_status(RUN(CHECK, "--recorded", scratch_path("edited.json")), 1).output;
    assert_contains(table, kept_format("%7zu %7d %7d\n", json_array_size(items) - 2, 1, 1));
    assert_contains(table, "it gives 0xbad, and the virtual GPU 0x80000000");
    json_decref(record);
}

static void refusals_and_faults_leave_the_other_answers(void **state)
{
    const char *mocked = scratch_path("mocked.json");
    assert_contains(
        assert_status(run_program(LIST(CHECK, "-o", mocked, "instructions"), LIST(MOCKED)), 1)
            .output,
        "against Mock GPU");
    const json_t *document = kept_json(mocked);
    assert_int_equal(item_count(document, "instructions"),
                     item_count(kept_json(path), "instructions"));
    for (size_t i = 0, launches = 0; i < item_count(document, "instructions"); i++) {
        const json_t *item = item_at(document, "instructions", i);
        bool is_lacking = strstr(json_get_text(item, "subject"), "elect.sync");
        assert_member(item, "answer",
                      is_lacking         ? "refused"
                      : ++launches % 100 ? "0x0"
                                         : "fault 700");
    }
}

// A driver compiles with the same code.
static void ptxas_takes_every_form(void **state)
{
    const char *ptx =
        assert_status(RUN(BUILD_FOLDER "/lib/quench/quench-instructions", "--ptx"), 0).output;
    assert_status(RUN((TOOLKIT_PROGRAMS "/ptxas"), "-arch=sm_90", text_file("forms.ptx", ptx), "-o",
                      scratch_path("forms.cubin")),
                  0);
}

static void with_no_gpu_it_says_why(void **state)
{
    const char *none = scratch_path("none.json");
    assert_contains(
        assert_status(run_program(LIST(CHECK, "-o", none), LIST(MOCKED, "MOCK_STATUS=100")), 3)
            .errors,
        "finds no GPU");
    assert_false(file_exists(none));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rehearsal_agrees_in_every_part),
        cmocka_unit_test(recorded_answers_are_test_vectors),
        cmocka_unit_test(refusals_and_faults_leave_the_other_answers),
        cmocka_unit_test(ptxas_takes_every_form),
        cmocka_unit_test(with_no_gpu_it_says_why),
    };
    return cmocka_run_group_tests(tests, rehearse, NULL);
}
