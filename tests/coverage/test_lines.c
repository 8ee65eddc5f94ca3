#include "core/chart.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/text.h"
#include "tests/targets/fixtures.h"
#include "triage/coverage/stored.h"
#include "triage/runner.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define SAMPLE(variant) (BUILD_FOLDER "/tests/bin/coverage_sample" variant)
#define SOURCE (SOURCE_FOLDER "/tests/coverage/sample.cu")
#define MARK "// counts: "

static char *content_of(const char *path)
{
    static char **kept;
    static size_t count;
    return *APPEND(kept, count) = file_read_tail(path, 1 << 20);
}

static unsigned line_with(const char *part)
{
    const char *text = content_of(SOURCE), *end = strstr(text, part);
    unsigned line = 1;
    assert_non_null(end);
    for (; text < end; text++)
        line += *text == '\n';
    return line;
}

// -1 for a line that the tracefile does not have.
static long count_in(const char *lcov, unsigned line)
{
    const char *record = strstr(lcov, kept_format("\nDA:%u,", line));
    return record ? strtol(strchr(record, ',') + 1, NULL, 10) : -1;
}

static const char *letter_file(char letter)
{
    return text_file(kept_format("letter-%c", letter), kept_format("%c", letter));
}

static struct outcome run_sample(const char *program, char letter)
{
    return QUENCH("run", "--check", "bounds", "--coverage", scratch_path("run.info"), "--json",
                  scratch_path("run.json"), "--", program, letter_file(letter));
}

static void check_marks(const char *program, char letter)
{
    assert_status(run_sample(program, letter), letter == 'f' || letter == 'a');
    const char *lcov = content_of(scratch_path("run.info"));
    char *rest = content_of(SOURCE);
    for (unsigned line = 1; rest; line++) {
        char *letters = strstr(strsep(&rest, "\n"), MARK);
        if (!letters)
            continue;
        letters += strlen(MARK);
        char *number = letters + strcspn(letters, " ");
        *number++ = 0;
        bool runs = strcmp(letters, "all") == 0 || strchr(letters, letter);
        // The first thread to fail stops all.
        long expected = !runs ? 0 : strtol(number, NULL, 10), count = count_in(lcov, line);
        if (letter == 'a' && line > line_with("__syncthreads") && runs)
            expected = 1;
        if (count != expected)
            fail_msg("%s, '%c': line %u ran %ld times, not %ld", program, letter, line, count,
                     expected);
    }
}

// A template, a select, a hoisted product, a guard, an exit in a call, a fault, and a kernel that
// is never launched.
static void a_line_counts_just_if_it_ran(void **state)
{
    for (const char *letter = ".tshpefal"; *letter; letter++) {
        check_marks(SAMPLE(""), *letter);
        check_marks(SAMPLE("_debug"), *letter);
    }
}

static void assertions_are_tested_apart_from_failing(void **state)
{
    unsigned tested = line_with("assert(letter"), never = line_with("assert(*out");
    for (const char *const *program = LIST(SAMPLE(""), SAMPLE("_debug")); *program; program++) {
        assert_contains(run_sample(*program, '.').errors, "kernels 2 of 3, assertions 1 of 2");
        const char *lcov = content_of(scratch_path("run.info"));
        assert_contains(lcov, kept_format("BRDA:%u,0,0,4\nBRDA:%u,0,1,0\nBRDA:%u,0,0,-\n", tested,
                                          tested, never));
        assert_contains(lcov, "FNDA:0,_Z6lonelyPi\n");
        assert_null(strstr(strstr(lcov, "SF:") + 1, "SF:")); // no header of the toolkit

        json_t *json = json_read(scratch_path("run.json"), &(struct error){0});
        const json_t *summary = json_object_get(json, COVERAGE_MEMBER);
        assert_member(only_item(summary, "kernels_never_reached"), "kernel", "lonely");
        assert_member(only_item(summary, "assertions_never_reached"), "assertion",
                      "*out >= 0 && \"never tested\"");
        json_decref(json);

        run_sample(*program, 'a');
        assert_contains(content_of(scratch_path("run.info")),
                        kept_format("BRDA:%u,0,0,0\nBRDA:%u,0,1,1\n", tested, tested));
        assert_contains(run_sample(*program, 'f').errors, "assertions 0 of 2");
    }
}

static void lcov_and_genhtml_agree(void **state)
{
    const char *errors = run_sample(SAMPLE(""), '.').errors, *path = scratch_path("run.info");
    const char *ours = strstr(errors, "% (") + 2;
    const char *expected = kept_format("%.*s lines)", (int)strcspn(ours, ")"), ours);
    assert_contains(assert_status(RUN("lcov", "--summary", path), 0).output, expected);
    struct outcome pages = RUN("genhtml", "--branch-coverage", "-o", scratch_path("pages"), path);
    assert_contains(assert_status(pages, 0).output, "(1 of 4 branches)");
    assert_contains(pages.output, "(2 of 3 functions)");
}

static void without_line_information_it_says_so(void **state)
{
    struct error error;
    assert_done(file_remove(scratch_path("run.info"), &error), &error);
    const char *errors = assert_status(run_sample(SAMPLE("_bare"), '.'), EXIT_UNSUPPORTED).errors;
    assert_contains(errors, "device lines unknown, kernels 2 of 3");
    assert_contains(errors, "run.info is not written: no kernel has line information");
    assert_false(file_exists(scratch_path("run.info")));
}

static void replay_sums_over_its_files(void **state)
{
    const char *path = scratch_path("replay.info");
    assert_status(QUENCH("replay", "--check", "bounds", "--coverage", path, letter_file('f'),
                         letter_file('l'), letter_file('s'), "--", SAMPLE(""), "@@"),
                  EXIT_FINDINGS);
    assert_int_equal(count_in(content_of(path), line_with("= 1; // counts: all")), 12);
    assert_int_equal(count_in(content_of(path), line_with("= 5;")), 8);
    assert_int_equal(count_in(content_of(path), line_with("+= scale")), 1);
}

// Gives how often the member has run a line that every input reaches.
static long fuzz(const char *member, const char *build)
{
    const char *program = scratch_path("program");
    assert_status(RUN("cp", build, program), 0);
    assert_in_range(QUENCH("fuzz", "-o", scratch_path("night"), "--member", member, "--check",
                           "none", "--engine", "afl", "--corpus", letter_file('l'), "--runs", "1",
                           "--", program, "@@")
                        .status,
                    EXIT_CLEAN, EXIT_FINDINGS);
    return count_in(content_of(scratch_path(kept_format("night/members/%s/coverage.info", member))),
                    line_with("mine[2] = value"));
}

static long count_in_campaign(const char *part)
{
    return count_in(assert_status(QUENCH("coverage", scratch_path("night"), "-o", "-"), 0).output,
                    line_with(part));
}

static void a_campaign_sums_over_runs_and_members_of_one_build(void **state)
{
    const char *folder = scratch_path("night");
    long first = fuzz("a", SAMPLE("")), resumed = fuzz("a", SAMPLE(""));
    long other = fuzz("b", SAMPLE(""));
    assert_true(first > 0 && resumed > first && other > 0);
    assert_int_equal(count_in_campaign("mine[2] = value"), resumed + other);
    assert_int_equal(count_in_campaign("out[1] = 1"), -1);
    assert_contains(QUENCH("status", folder).output, "kernels 3 of 3, assertions 2 of 2");
    QUENCH("triage", folder, "--html", scratch_path("report"));
    assert_contains(content_of(scratch_path("report/index.html")), ">sample.cu</td>");

    // Every thread that runs the one line runs the other, which only the new build has.
    long rebuilt = fuzz("b", SAMPLE("_rebuilt"));
    assert_int_equal(count_in_campaign("mine[2] = value"), rebuilt);
    assert_true(count_in_campaign("out[1] = 1") > 0);
    assert_int_equal(count_in_campaign("out[1] = 1"), count_in_campaign("+= scale"));

    text_file("night/members/a/" COVERAGE_FILE, "{\"version\": 2}");
    assert_contains(assert_status(QUENCH("coverage", folder), EXIT_BAD_INPUT).errors,
                    "coverage.json: its version is not 1");
}

static json_t *coverage_of(const char *const *modules)
{
    json_t *coverage = coverage_create();
    json_object_set_new(coverage, "build", json_string("same"));
    for (; *modules; modules++)
        json_object_set(json_object_get(coverage, "modules"), *modules, json_true());
    coverage_add_line(coverage, "a.cu", 1, 1);
    return coverage;
}

static void a_rebuilt_library_is_another_build_and_a_further_plugin_is_not(void **state)
{
    json_t *sum = coverage_of(LIST("main", "new")), *rebuilt = coverage_of(LIST("main", "old"));
    json_t *wider = coverage_of(LIST("main", "new", "plugin"));
    const json_t *lines = json_object_get(json_object_get(sum, "files"), "a.cu");
    coverage_add_if_same_build(sum, rebuilt);
    assert_int_equal(json_get_count(lines, "1"), 1);
    coverage_add_if_same_build(sum, wider);
    assert_int_equal(json_get_count(lines, "1"), 2);
    json_decref(sum);
    json_decref(rebuilt);
    json_decref(wider);
}

static void a_damaged_chart_is_refused_or_harmless(void **state)
{
    const char *folder = scratch_path("charts");
    struct path_list files = {0};
    struct buffer chart = {0};
    struct error error;
    assert_done(file_make_folder(folder, &error), &error);
    run_program(LIST((QUENCH_PROGRAM), "run", "--check", "bounds", "--", SAMPLE("")),
                LIST(kept_format(COVERAGE_VARIABLE "=%s", folder)));
    assert_done(file_list(folder, &files, &error) && files.count == 2 &&
                    file_read(files.paths[0], SIZE_MAX / 2, &chart, &error),
                &error);
    assert(chart.bytes);
    struct random random = {1};
    unsigned refused = 0, rounds = 300;
    for (unsigned round = 0; round < rounds; round++) {
        uint8_t *byte = &chart.bytes[random_below(&random, (uint32_t)chart.size)], before = *byte;
        *byte = (uint8_t)random_next(&random);
        json_t *coverage = coverage_create();
        assert_done(file_write(files.paths[0], chart.bytes, chart.size, &error), &error);
        refused += !coverage_add_charts(coverage, folder, &error);
        json_decref(coverage_summarise(coverage));
        json_decref(coverage);
        *byte = before;
    }
    assert_in_range(refused, 1, rounds - 1);
    buffer_free(&chart);
    path_list_free(&files);
}

static size_t new_features(struct runner *runner, struct feature_set *seen, char letter)
{
    struct input input = {0};
    struct verdict verdict;
    struct error error;
    buffer_append(&input.bytes, &letter, 1);
    assert_done(runner_run(runner, &input, &verdict, &error), &error);
    assert_true(verdict.features.items[0] < FIRST_HEADROOM_FEATURE &&
                verdict.features.items[verdict.features.count - 1] >= FIRST_HEADROOM_FEATURE);
    size_t news = feature_set_join(seen, &verdict.features);
    verdict_free(&verdict);
    buffer_free(&input.bytes);
    return news;
}

static void a_runner_tells_the_features_of_each_input(void **state)
{
    struct target target;
    struct error error;
    assert_done(target_choose_program(&target, LIST(SAMPLE(""), "@@"), &error), &error);
    target.checks = CHECK_BIT(CHECK_BOUNDS);
    struct runner runner = {.target = &target, .wants_features = true};
    struct feature_set *seen = memory_allocate(1, sizeof *seen);
    assert_true(new_features(&runner, seen, '.') > 0);
    assert_int_equal(new_features(&runner, seen, ','), 0);
    assert_true(new_features(&runner, seen, 'l') > 0);
    free(seen);
    runner_close(&runner);
    target_free(&target);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_counts_just_if_it_ran),
        cmocka_unit_test(assertions_are_tested_apart_from_failing),
        cmocka_unit_test(lcov_and_genhtml_agree),
        cmocka_unit_test(without_line_information_it_says_so),
        cmocka_unit_test(replay_sums_over_its_files),
        cmocka_unit_test(a_campaign_sums_over_runs_and_members_of_one_build),
        cmocka_unit_test(a_rebuilt_library_is_another_build_and_a_further_plugin_is_not),
        cmocka_unit_test(a_damaged_chart_is_refused_or_harmless),
        cmocka_unit_test(a_runner_tells_the_features_of_each_input)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
