#include "core/random.h"
#include "tests/targets/fixtures.h"
#include "triage/policy.h"

#include <fnmatch.h>
#include <string.h>

static bool suppresses(const char *lines, const char *signature)
{
    struct policy policy = {0};
    struct error error;
    assert_done(policy_read_suppressions(&policy, text_file("known", lines), &error), &error);
    bool shown = policy_shows(&policy, &(struct finding){.signature = (char *)signature});
    policy_free(&policy);
    return !shown;
}

static void a_line_matches_a_whole_signature(void **state)
{
    assert_true(suppresses("race:f:a[i]=b?1:0;", "race:f:a[i]=b?1:0;"));
    assert_false(suppresses("race:f:a", "race:f:a[i]=1;"));
    assert_false(suppresses("race:*", "stream-race:f:"));
    assert_true(suppresses("*race:*", "stream-race:f:"));
    assert_true(suppresses("race:f:\\*a=1;", "race:f:*a=1;"));
    assert_false(suppresses("race:f:\\*a=1;", "race:f:data=1;"));
    assert_true(suppresses("\xef\xbb\xbf# ours\r\n\r\n  trap:f:#x \r\n", "trap:f:#x"));
    assert_true(suppresses("# ours\rtrap:f:x\r", "trap:f:x"));
    assert_false(suppresses("# *\n", "trap:f:x"));
}

static void draw(struct random *random, const char *letters, char text[12])
{
    memset(text, 0, 12);
    for (size_t i = 0, length = random_below(random, 7); i < length; i++)
        text[i] = letters[random_below(random, strlen(letters))];
}

static void stars_match_as_the_c_library_has_it(void **state)
{
    struct random random = {1};
    size_t matched = 0;
    for (int round = 0; round < 1000; round++) {
        char pattern[12], text[12];
        draw(&random, "ab**", pattern);
        draw(&random, "aab*", text);
        bool expected = fnmatch(pattern, text, 0) == 0;
        assert_int_equal(suppresses(kept_format("nan:%s", pattern), kept_format("nan:%s", text)),
                         expected);
        matched += expected;
    }
    assert_in_range(matched, 100, 900);
}

static void a_line_that_can_match_nothing_is_an_error(void **state)
{
    for (const char *const *line = LIST("rase:f:*", "race", "rac:f", "fit_*", ":f:x"); *line;
         line++) {
        struct policy policy = {0};
        struct error error;
        const char *path = text_file("bad", kept_format("# ours\nrace:*\n%s\n", *line));
        assert_false(policy_read_suppressions(&policy, path, &error));
        assert_contains(error.message, kept_format("%s:3: \"%s\"", path, *line));
        policy_free(&policy);
    }
}

static void every_command_counts_what_it_suppressed(void **state)
{
    const char *known = text_file("known", "race:gone:*\nassert:count_marks:*\n");
    const char *seeds = faulty_case("seeds/x.case", "x"), *campaign = scratch_path("campaign");
    faulty_case("seeds/ok.case", ".");
    const struct outcome outcomes[] = {
        QUENCH("replay", FAULTY, "--defects=device-assert", "--suppress", known, "--json=-", seeds),
        QUENCH("fuzz", FAULTY, "--defects=device-assert", "--suppress", known, "--json=-", "-o",
               campaign, "--corpus", scratch_path("seeds"), "--engine=libfuzzer", "--runs=20"),
        QUENCH("triage", campaign, "--suppress", known, "--json=-")};
    for (size_t i = 0; i < 3; i++) {
        const json_t *json = printed_json(outcomes[i], 0);
        assert_int_equal(json_get_count(json, "suppressed"), 1);
        assert_member(only_item(json, "unused_suppressions"), "pattern", "race:gone:*");
        assert_null(strstr(outcomes[i].errors, "count_marks"));
    }
    assert_contains(QUENCH("triage", campaign, "--suppress", known).output,
                    "known:1: matched nothing: race:gone:*");
    assert_status(QUENCH("triage", campaign, "--fail-on", "error"), 1);
    assert_status(QUENCH("triage", campaign, "--fail-on", "note"), 2);
    assert_status(QUENCH("triage", campaign, "--suppress", scratch_path("absent")), 2);
}

static void a_campaign_keeps_its_checks(void **state)
{
    const char *campaign = scratch_path("few"), *seed = faulty_case("ok.case", ".");
#define FUZZ(...) \
    QUENCH("fuzz", FAULTY, "-o", campaign, "--engine=libfuzzer", "--runs=5", __VA_ARGS__)
    assert_status(FUZZ("--corpus", seed, "--check", "none"), 0);
    const char *summary = "checks: bounds; not checked: ";
    assert_contains(assert_status(FUZZ("--corpus", seed), 0).output, summary);
    assert_contains(assert_status(FUZZ("--check", "all"), 2).errors, "has the checks bounds, not");
    assert_contains(QUENCH("status", campaign).output, summary);
    assert_contains(QUENCH("triage", campaign).output, summary);
    assert_contains(QUENCH("replay", FAULTY, "--check", "none", seed).output, summary);
    assert_status(QUENCH("replay", FAULTY, "--check", "all,colour", seed), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_matches_a_whole_signature),
        cmocka_unit_test(stars_match_as_the_c_library_has_it),
        cmocka_unit_test(a_line_that_can_match_nothing_is_an_error),
        cmocka_unit_test(every_command_counts_what_it_suppressed),
        cmocka_unit_test(a_campaign_keeps_its_checks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
