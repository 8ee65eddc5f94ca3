// HTML, Markdown and JUnit. Headless Chromium opens the files, and nothing else.
#include "core/random.h"
#include "core/signature.h"
#include "tests/report/nights.h"
#include "triage/history.h"
#include "triage/report/markup.h"

#include <string.h>
#include <unistd.h>

#define MARKUP "s == \"'><img src=x onerror=alert(1)></code><script>alert(2)</script>]]> @someone\""

static const struct target hcal = {.name = "hcal", .checks = USUAL_CHECKS};

static const char *open_in_browser(const char *path)
{
    // Chromium does not start as root with its sandbox on.
    struct outcome outcome = RUN(
        "chromium", "--headless", "--disable-gpu", geteuid() ? "--headless" : "--no-sandbox",
        "--disable-background-networking", "--disable-component-update", "--no-first-run",
        "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--virtual-time-budget=2000",
        kept_format("--user-data-dir=%s", scratch_path("browser")), "--dump-dom",
        kept_format("file://%s", path));
    return assert_status(outcome, 0).output;
}

// What drive.js saw on that page.
static const char *drive(const char *page)
{
    static const char script[] =
        "<script src=\"file://" SOURCE_FOLDER "/tests/report/drive.js\"></script>";
    const char *copy = scratch_path(kept_format("%s.driven.html", page));
    struct error error;
    assert_status(RUN("cp", scratch_path(page), copy), 0);
    assert_done(file_append(copy, script, strlen(script), &error), &error);
    const char *seen = open_in_browser(copy);
    assert_contains(seen, "styled=true;\nintruders=0;\naddresses=0;");
    return seen;
}

static const char *page_of(const char *report, const char *signature)
{
    return kept_format("%s/buckets/%s.html", report, signature_id(signature).text);
}

static void the_list_sorts_and_filters_and_markup_stays_text(void **state)
{
    // Ten sorts before two as text, and after it as a number.
    for (int i = 0; i < 10; i++)
        assertion_log(kept_format("farm/z%d.log", i), "zeta", "n < 4", NULL);
    assertion_log("farm/<marquee>.log", "alpha", MARKUP, NULL);
    assertion_log("farm/\" onmouseover=\"x.log", "alpha", MARKUP, NULL);
    campaign_with("farm/night", &hcal, (struct finding){.kind = KIND_TRAP, .kernel = "mid"},
                  &(struct input){0});
    const char *db = scratch_path("farm.db"), *report = scratch_path("farm/report");
    const json_t *json = TRIAGE(1, scratch_path("farm"));
    const json_t *alpha = json_array_get(json_object_get(json, "buckets"), 1);
    assert_member(alpha, "assertion", MARKUP);
    assert_status(QUENCH("triage", scratch_path("farm"), "--db", db, "--html", report, "--mark",
                         kept_format("%s=known", json_get_text(alpha, "id")), "--note", MARKUP),
                  1);
    // A report among the logs is not read as one.
    assert_true(json_equal(json_object_get(TRIAGE(1, scratch_path("farm")), "buckets"),
                           json_object_get(json, "buckets")));

    const char *seen = drive("farm/report/index.html");
    assert_contains(seen, "markup=true;");
    assert_contains(seen, "most=zeta,alpha,mid;\nfewest=mid,alpha,zeta;\nalphabet=alpha,mid,zeta;");
    assert_contains(seen, "search=zeta;\nshown=1 of 3;\nsearch markup=alpha;");
    assert_contains(seen, "state=alpha;\nkind=mid;");
    assert_contains(drive(page_of("farm/report", json_get_text(alpha, "signature"))),
                    "markup=true;");
}

static void a_bucket_has_its_source_and_a_picture(void **state)
{
    struct input input;
    struct error error;
    assert_done(
        input_read(SOURCE_FOLDER "/corpus/cases/collisions-seed1-0001.case", &input, &error),
        &error);
    input.is_case = true;
    const char *source = text_file("moved.cu", "// an added line\nint above;\n    assert(a<b);\n");
    struct finding finding = {.kernel = "fit",
                              .assertion = "a<b",
                              .statement = "assert(a<b);",
                              .file = (char *)source,
                              .line = 2};
    const char *db = scratch_path("picture.db"),
               *night = campaign_with("drawn", &hcal, finding, &input);
    buffer_free(&input.bytes);
    assert_status(QUENCH("triage", night, "--db", db), 1);
    assert_status(RUN("rm", "-r", night, source), 0);
    assert_status(QUENCH("triage", "--db", db, "--html", scratch_path("picture")), 1);

    const char *page = page_of("picture", "assert:fit:a<b"), *text = text_of(scratch_path(page));
    assert_contains(text, "class=\"marked\" data-line=\"3\">    assert(a&#60;b);");
    assert_contains(text, kept_format("replay hcal %s/reproducers/", scratch_path("picture")));
    assert_contains(drive(page), "figures=4;\ndrawn=true;");
}

static void no_file_that_a_log_names_is_read(void **state)
{
    const char *secret = text_file("secret.cu", "the password\nassert(n);\n");
    const char *log = text_file("naming.log", kept_format("quench: error: trap in fit\n    a trap\n"
                                                          "    at %s:2\n        assert(n);\n",
                                                          secret));
    const char *report = scratch_path("naming");
    const json_t *bucket = only_item(TRIAGE(1, log, "--html", report), "buckets");
    assert_member(bucket, "file", secret);
    assert_member(bucket, "statement", "assert(n);");
    assert_int_equal(json_array_size(json_object_get(bucket, "excerpts")), 0);
    assert_status(RUN("grep", "-r", "password", report), 1);
}

static void a_report_replaces_only_a_report(void **state)
{
    const char *report = scratch_path("twice");
    assert_status(QUENCH("triage", assertion_log("1.log", "one", "n", NULL), "--html", report), 1);
    const char *mine = text_file("twice/buckets/mine.html", "mine");
    assert_true(file_exists(scratch_path(page_of("twice", "assert:one:n"))));
    assert_status(QUENCH("triage", text_file("clean.log", "all well\n"), "--html", report), 0);
    assert_false(file_exists(scratch_path(page_of("twice", "assert:one:n"))));
    assert_true(file_exists(mine));
    const char *index = text_file("site/index.html", "mine");
    assert_status(QUENCH("triage", scratch_path("1.log"), "--html", scratch_path("site")), 2);
    assert_string_equal(text_of(index), "mine");
}

static void markdown_keeps_text_within_code(void **state)
{
    const char *night = campaign_with_assertion("fenced", "a\n```\n# @someone <b>\033[2J", 1);
    const char *path = scratch_path("issue.md");
    const char *text = assert_status(QUENCH("triage", night, "--markdown", "-"), 1).output;
    assert_contains(text, "- Signature: ```` assert:cluster:a```#@someone<b>\\x1b[2J ````\n");
    assert_null(strstr(text, "\n# @"));
    assert_null(strchr(text, '\033'));
    assert_status(QUENCH("triage", night, "--markdown", path), 1);
    assert_string_equal(text_of(path), text);
    assert_status(QUENCH("triage", night, "--markdown", "-", "--junit", "-"), 2);
}

static void junit_is_well_formed_and_follows_the_status(void **state)
{
    const char *db = scratch_path("ci.db"), *path = scratch_path("ci.xml");
    campaign_with_assertion("ci/night", MARKUP "\001\xef\xbf\xbf\xff", 1);
    assertion_log("ci/job.log", "fit", "n", NULL);
    assert_status(QUENCH("triage", scratch_path("ci"), "--db", db, "--junit", path, "--mark",
                         kept_format("%s=known", signature_id("assert:fit:n").text)),
                  1);
    assert_contains(text_of(path), "tests=\"3\" failures=\"1\" errors=\"0\" skipped=\"1\"");
    const char *parsed = open_in_browser(path);
    assert_contains(parsed, "<failure ");
    assert_null(strstr(parsed, "<parsererror"));
    assert_status(QUENCH("triage", text_file("well.log", "all well\n"), "--junit", path), 0);
    assert_contains(text_of(path), "tests=\"1\" failures=\"0\" errors=\"0\"");
}

static void no_text_leaves_markup_behind(void **state)
{
    struct random random = {6};
    for (int turn = 0; turn < 2000; turn++) {
        char text[24] = "";
        for (size_t i = 0; i + 1 < sizeof text; i++)
            text[i] = (char)(1 + random_below(&random, 255));
        struct buffer page = {0};
        markup(&page, "%s", text);
        assert_null(strpbrk(buffer_text(&page), "<>\"'\033\r"));
        for (const char *next = buffer_text(&page); (next = strchr(next, '&')); next++)
            assert_int_equal(next[1], '#');
        buffer_free(&page);
    }
}

static void a_long_history_stays_small_and_keeps_its_start(void **state)
{
    struct history history;
    struct error error;
    assert_done(history_read(scratch_path("none"), &history, &error), &error);
    for (uint64_t second = 1; second <= 30000; second++)
        history_add_sample(&history,
                           &(struct progress){.edges = second, .seconds = (double)second});
    assert_in_range(json_array_size(history.samples), HISTORY_SAMPLES / 8, HISTORY_SAMPLES + 1);
    for (size_t i = 1; i < json_array_size(history.samples); i++)
        assert_true(
            json_number_value(json_array_get(json_array_get(history.samples, i), 0)) -
                json_number_value(json_array_get(json_array_get(history.samples, i - 1), 0)) <
            500);
    history_free(&history);
}

static void only_buffers_that_an_input_can_fill_are_listed(void **state)
{
    static struct gauge table[GAUGE_SLOTS];
    static const struct reading readings[] = {
        {1, "half", .reached = 10, .size = 1000},      {1, "half", .reached = 500, .size = 1000},
        {2, "nearly", .reached = 990, .size = 1000},   {2, "nearly", .reached = 4, .size = 1000},
        {3, "constant", .reached = 999, .size = 1000}, {4, "fitted", .reached = 8, .size = 8},
        {4, "fitted", .reached = 4, .size = 4},
    };
    const char *night = campaign_with_assertion("gauged", "n", 1);
    for (size_t i = 0; i < sizeof readings / sizeof *readings; i++) {
        // Each comes from another start of the engine, or another worker.
        const char *worker = kept_format("%s/workers/afl-%zu", night, i % 3 / 2);
        struct history history;
        struct error error;
        memset(table, 0, sizeof table);
        gauge_take(table, &readings[i]);
        assert_done(file_make_folder(worker, &error) && history_read(worker, &history, &error),
                    &error);
        history_add_gauges(&history, table);
        assert_done(history_write(worker, &history, &error), &error);
        history_free(&history);
    }
    const json_t *headroom = json_object_get(only_item(TRIAGE(1, night), "campaigns"), "headroom");
    assert_int_equal(json_array_size(headroom), 2);
    assert_member(json_array_get(headroom, 0), "kernel", "nearly");
    assert_int_equal(json_get_count(json_array_get(headroom, 1), "reached"), 500);
    text_file("gauged/workers/afl-0/history.json", "{\"version\": 2}");
    assert_contains(assert_status(QUENCH("triage", night), 3).errors, "later version");
}

static void a_real_campaign_records_coverage_and_headroom(void **state)
{
    const char *night = scratch_path("real"), *report = scratch_path("real-report");
    assert_status(
        QUENCH("fuzz", "ecal", "--engine=libfuzzer", "--runs=100", "--seed=1", "-o", night), 0);
    const json_t *campaign = only_item(TRIAGE(0, night, "--html", report), "campaigns");
    assert_member(only_item(campaign, "coverage"), "worker", "libfuzzer-0");
    assert_true(json_array_size(json_object_get(campaign, "headroom")));
    const char *text = text_of(scratch_path("real-report/index.html"));
    assert_contains(text, "class=\"line series0\"");
    assert_contains(text, "closest to full");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_list_sorts_and_filters_and_markup_stays_text),
        cmocka_unit_test(a_bucket_has_its_source_and_a_picture),
        cmocka_unit_test(no_file_that_a_log_names_is_read),
        cmocka_unit_test(a_report_replaces_only_a_report),
        cmocka_unit_test(markdown_keeps_text_within_code),
        cmocka_unit_test(junit_is_well_formed_and_follows_the_status),
        cmocka_unit_test(no_text_leaves_markup_behind),
        cmocka_unit_test(a_long_history_stays_small_and_keeps_its_start),
        cmocka_unit_test(only_buffers_that_an_input_can_fill_are_listed),
        cmocka_unit_test(a_real_campaign_records_coverage_and_headroom),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
