// An installation that was moved, in the hands of a user who has nothing else.
#include "core/file.h"
#include "tests/install/outsider.h"

#include <string.h>

#define EXAMPLES "../prefix/share/doc/quench/examples"

static void the_outsider_has_nothing_else(void **state)
{
    assert_string_not_equal(assert_status(OUTSIDER("id", "-u"), 0).output, "0\n");
    assert_string_equal(assert_status(OUTSIDER("ls", "-A", SOURCE_FOLDER), 0).output, "");
    assert_int_not_equal(OUTSIDER("test", "-e", (QUENCH_PROGRAM)).status, 0);
    const json_t *report = printed_json(OUTSIDER("quench", "doctor", "--json", "-"), 0);
    assert_contains(json_get_text(item_at(report, "checks", 0), "detail"), "/prefix/lib/quench");
}

static void a_bundled_target_is_fuzzed_and_triaged(void **state)
{
    assert_status(OUTSIDER("quench", "gen", "copy-plans", "-o", "plans"), 0);
    assert_status(OUTSIDER("quench", "fuzz", "dma", "--defects", "dma-order", "--corpus", "plans",
                           "--runs", "100", "-o", "night"),
                  1);
    const json_t *status = printed_json(OUTSIDER("quench", "status", "night", "--json", "-"), 0);
    assert_true(json_get_count(status, "executions") >= 100);
    const json_t *report =
        printed_json(OUTSIDER("quench", "triage", "night", "--html", "report", "--json", "-"), 1);
    signed_item(report, "buckets", "stream-race:dma_copy:...");
    assert_true(file_exists("report/index.html"));
    assert_status(OUTSIDER("../prefix/lib/quench/targets/dma-replay", "plans/seed1-0001.plan"), 0);
}

// The job compiles only the kernels that it launches. test_sources.c compares a whole target.
static void signatures_keep_their_statements(void **state)
{
    const char *raw = assert_status(RUN(MAKE_ERROR_STREAM, ".", "4", "1"), 0).output;
    raw = strstr(raw, " fit_pulses ");
    assert_non_null(raw);
    while (strncmp(raw, "./stream/", strlen("./stream/")) != 0)
        raw--;
    const json_t *report = assert_same_findings(
        LIST("quench", "run", "--check", "none", "--json", "report.json", "--", "stand-in-job",
             "--detectors", "hcal", "--defects", "hcal-soi-shift",
             kept_format("%.*s", (int)strcspn(raw, " "), raw)));
    signed_item(report, "findings", "out-of-bounds:fit_pulses:projection[pulse]+=...");
}

static void another_project_builds_and_fuzzes_its_target(void **state)
{
    // It finds the package by the command in PATH.
    assert_status(OUTSIDER("cmake", "-S", EXAMPLES, "-B", "out", "-GNinja",
                           "-DCMAKE_CUDA_HOST_COMPILER=clang++"),
                  0);
    assert_status(OUTSIDER("cmake", "--build", "out", "--target", "link_occupancy"), 0);
    assert_status(OUTSIDER("quench", "gen", "quiet", "--count", "2", "-o", "events"), 0);
    for (int round = 0, status = 0; round < 50 && status == 0; round++)
        status = OUTSIDER("quench", "fuzz", "out/link_occupancy.so", "--corpus", "events", "--runs",
                          "200", "-o", "own")
                     .status;
    const json_t *report = printed_json(OUTSIDER("quench", "triage", "own", "--json", "-"), 1);
    assert_member(only_item(report, "buckets"), "kernel", "count_words");
}

static void pkg_config_finds_the_headers_and_the_command(void **state)
{
    static const char script[] =
        "export PKG_CONFIG_PATH=../prefix/lib/pkgconfig\n"
        "echo '#include <quench/target.h>' | clang $(pkg-config --cflags quench) -fsyntax-only -xc "
        "-\n"
        "test \"$($(pkg-config --variable=command quench) --version)\" = \\\n"
        "    \"quench $(pkg-config --modversion quench)\"";
    assert_status(OUTSIDER("sh", "-ec", script), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_outsider_has_nothing_else),
        cmocka_unit_test(a_bundled_target_is_fuzzed_and_triaged),
        cmocka_unit_test(signatures_keep_their_statements),
        cmocka_unit_test(another_project_builds_and_fuzzes_its_target),
        cmocka_unit_test(pkg_config_finds_the_headers_and_the_command),
    };
    return cmocka_run_group_tests(tests, outsider_install, NULL);
}
