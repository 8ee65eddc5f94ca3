#include "core/file.h"
#include "tests/targets/fixtures.h"

#define ROOT (BUILD_FOLDER "/tests/bin/root")

static const json_t *origin_in(const json_t *report)
{
    return json_object_get(only_item(report, "findings"), "nan_origin");
}

static void the_fit_is_traced_to_its_division_by_zero(void **state)
{
    const char *json = scratch_path("fit.json");
    struct outcome outcome =
        QUENCH("replay", "pixel", "--defects", "fit-nan", "--json", json,
               (SOURCE_FOLDER "/corpus/cases/degenerate-hits-seed1-0001.case"));
    assert_contains(assert_status(outcome, 1).output, "the NaN was first produced by");

    struct error error;
    json_t *report = json_read(json, &error);
    const json_t *origin = origin_in(report), *infinity = json_object_get(origin, "from");
    assert_member(origin, "value", "nan");
    assert_member(origin, "kernel", "fit_by_centre");
    assert_member(origin, "entry", "fit_fast");
    assert_true(json_is_false(json_object_get(origin, "needs_fusing")));
    assert_member(infinity, "operation", "div.rn.f32");
    assert_contains(json_get_text(infinity, "statement"), "0.5F / point_cross(b, c)");
    json_decref(report);
}

static void a_nan_that_needs_fusing_is_told_apart(void **state)
{
    const char *inexact = text_file("inexact", "0.1"), *huge = text_file("huge", "inf");
    assert_status(QUENCH("replay", text_file("exact", "3"), "--", ROOT, "@@"), 0);
    assert_contains(assert_status(QUENCH("replay", inexact, "--", ROOT, "@@"), 1).output,
                    "with --fusing none, the failure goes away");

    const json_t *origin =
        origin_in(printed_json(QUENCH("replay", "--json", "-", huge, "--", ROOT, "@@"), 1));
    assert_member(origin, "entry", "take_root");
    assert_member(json_object_get(origin, "from"), "source", "argument");
    assert_true(json_is_false(json_object_get(origin, "needs_fusing")));
}

static void run_traces_only_if_asked_to(void **state)
{
    const char *input = text_file("inexact", "0.1"), *json = scratch_path("run.json");
    struct error error;
    assert_status(QUENCH("run", "--json", json, "--", ROOT, input), 1);
    json_t *report = json_read(json, &error);
    assert_true(json_is_null(origin_in(report)));
    json_decref(report);

    struct outcome outcome = QUENCH("run", "--check", "nan", "--", ROOT, input);
    assert_contains(assert_status(outcome, 1).errors, "warning: nan in take_root");
    assert_contains(outcome.errors, "the NaN was first produced by sqrt.rn.f32(-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fit_is_traced_to_its_division_by_zero),
        cmocka_unit_test(a_nan_that_needs_fusing_is_told_apart),
        cmocka_unit_test(run_traces_only_if_asked_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
