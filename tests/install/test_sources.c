// A bundled target of the pipeline, installed, against the one in the build folder.
#include "tests/install/outsider.h"

#define DEFECTS "hcal-soi-shift,hcal-null-id,pf-fractions"

static void signatures_are_the_same(void **state)
{
    assert_status(RUN(MAKE_ERROR_STREAM, ".", "8", "1"), 0);
    const json_t *report = assert_same_findings(
        LIST("quench", "replay", "hcal", "--defects", DEFECTS, "--json", "report.json", "stream"));
    signed_item(report, "findings", "out-of-bounds:fit_pulses:projection[pulse]+=...");
    signed_item(report, "findings", "out-of-bounds:hcal_select_hits:if(measurement.energy<...");
}

static void reports_show_the_installed_sources(void **state)
{
    assert_status(OUTSIDER("quench", "replay", "hcal", "--defects", DEFECTS, "stream", "-o",
                           "guilty", "--coverage", "lines.info"),
                  1);
    assert_status(OUTSIDER("genhtml", "lines.info", "-o", "lines"), 0);
    const json_t *report = printed_json(OUTSIDER("quench", "triage", "guilty", "--json", "-"), 1);
    assert_true(item_count(only_item(item_at(report, "buckets", 0), "excerpts"), "lines") > 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signatures_are_the_same),
        cmocka_unit_test(reports_show_the_installed_sources),
    };
    return cmocka_run_group_tests(tests, outsider_install, NULL);
}
