// The store, and quench triage on campaigns written through it.
#include "core/signature.h"
#include "tests/targets/fixtures.h"
#include "triage/store.h"

#include <stdlib.h>
#include <string.h>

static const struct target target = {.name = "hcal", .defects = "it's on", .checks = USUAL_CHECKS};

static const char *make_campaign(const char *name)
{
    struct store store;
    struct error error;
    assert_done(store_claim(&store, scratch_path(name), &target, &error), &error);
    store_close(&store);
    return scratch_path(name);
}

// The crash is on an input of `size` bytes, `size` seconds into the campaign.
static void add_crash(const char *campaign, const char *engine, const char *assertion, size_t size)
{
    struct finding finding = {.kernel = "cluster", .assertion = (char *)assertion};
    struct input input = {.is_case = true};
    struct error error;
    signature_assign(&finding);
    buffer_resize(&input.bytes, size);
    assert_done(store_add_crash(kept_format("%s/workers/%s-0", campaign, engine), &finding, &input,
                                engine, (double)size, &error),
                &error);
    buffer_free(&input.bytes);
    free(finding.signature);
}

static const json_t *sole_bucket(const char *campaign)
{
    return only_item(printed_json(QUENCH("triage", campaign, "--json", "-"), 1), "buckets");
}

static void a_bucket_counts_all_and_keeps_the_smallest(void **state)
{
    const char *campaign = make_campaign("many");
    for (size_t i = 1; i <= 100; i++)
        add_crash(campaign, "afl", "n < 4", i * 37 % 101);
    add_crash(campaign, "afl", "n < 4", 1);
    const json_t *bucket = sole_bucket(campaign);
    const json_t *sources = json_object_get(bucket, "sources");
    assert_int_equal(json_get_count(bucket, "count"), 100);
    assert_int_equal(json_array_size(sources), REPRODUCERS_PER_FOLDER);
    for (size_t i = 0; i < REPRODUCERS_PER_FOLDER; i++)
        assert_int_equal(file_size(json_string_value(json_array_get(sources, i))), i + 1);
    assert_int_equal(file_size(json_get_text(bucket, "reproducer")), 1);
    assert_true(json_real_value(json_object_get(bucket, "found_after")) == 37);
    assert_true(json_is_true(json_object_get(bucket, "located")));
    assert_true(json_is_null(json_object_get(bucket, "module")));
    assert_contains(json_get_text(bucket, "replay"), "replay hcal --defects 'it'\\''s on' /");
}

// Of the present reproducer.
static void add_replay(const char *campaign, bool shown)
{
    const json_t *bucket = sole_bucket(campaign);
    const char *path = json_get_text(bucket, "reproducer");
    struct finding finding;
    struct input input;
    struct error error;
    assert_done(finding_from_json(bucket, &finding, &error) && input_read(path, &input, &error) &&
                    store_add_replay(path, &input, shown ? &finding : NULL, &error),
                &error);
    buffer_free(&input.bytes);
    finding_free(&finding);
}

static void assert_leader(const char *campaign, size_t size, const json_t *reproduces)
{
    const json_t *bucket = sole_bucket(campaign);
    assert_int_equal(file_size(json_get_text(bucket, "reproducer")), size);
    assert_true(json_equal(json_object_get(bucket, "reproduces"), reproduces));
}

static void what_has_replayed_leads_and_what_has_failed_comes_last(void **state)
{
    const char *campaign = make_campaign("ranked");
    add_crash(campaign, "afl", "n < 4", 10);
    assert_leader(campaign, 10, json_null());
    add_replay(campaign, false);
    assert_leader(campaign, 10, json_false());
    add_crash(campaign, "libfuzzer", "n < 4", 50);
    assert_leader(campaign, 50, json_null());
    add_replay(campaign, true);
    for (size_t size = 1; size < 9; size++)
        add_crash(campaign, size % 4 ? "libfuzzer" : "afl", "n < 4", size);
    assert_leader(campaign, 50, json_true());
}

static void the_search_for_one_that_replays_has_an_end(void **state)
{
    const char *campaign = make_campaign("hopeless");
    for (size_t size = 2; size < 2 + MOST_FAILED_REPLAYS; size++) {
        add_crash(campaign, "afl", "n < 4", size);
        assert_leader(campaign, size, json_null());
        add_replay(campaign, false);
    }
    add_crash(campaign, "afl", "n < 4", 1);
    assert_leader(campaign, 2, json_false());
}

static void equal_signatures_merge_across_workers_and_campaigns(void **state)
{
    const char *first = make_campaign("nights/1"), *second = make_campaign("nights/2");
    const char *clean = make_campaign("nights/3");
    const char *worker = kept_format("%s/workers/afl-0", clean);
    struct error error;
    assert_contains(assert_status(QUENCH("triage", clean), 3).errors, "no kernel has run");
    assert_done(file_make_folder(worker, &error) &&
                    progress_write(
                        worker, &(struct progress){.executions = 1, .kernel_launches = 1}, &error),
                &error);
    add_crash(first, "libfuzzer", "n < 4", 20);
    add_crash(first, "afl", "n<4", 30);
    add_crash(second, "afl", "n < 4", 25);
    add_crash(second, "afl", "n > \033[2J", 40);
    const json_t *json =
        printed_json(QUENCH("triage", scratch_path("nights"), first, "--json", "-"), 1);
    const json_t *buckets = json_object_get(json, "buckets");
    assert_int_equal(json_array_size(buckets), 2);
    assert_int_equal(json_get_count(json_array_get(buckets, 0), "count"), 3);
    assert_member(json_array_get(buckets, 0), "engine", "libfuzzer");
    assert_string_equal(json_string_value(only_item(json, "unmatched")), clean);
    assert_null(strchr(assert_status(QUENCH("triage", second), 1).output, '\033'));
    assert_contains(assert_status(QUENCH("triage", clean), 0).output, "nothing was found");
}

static void write_text(const char *path, const char *text)
{
    struct error error;
    assert_done(file_write(path, text, strlen(text), &error), &error);
}

static void what_was_not_checked_is_never_clean(void **state)
{
    const char *campaign = make_campaign("mixed/night"), *log = scratch_path("mixed/job.log");
    write_text(log, "All is well.\n");
    assert_status(QUENCH("triage", log), 0);
    assert_contains(assert_status(QUENCH("triage", scratch_path("mixed")), 3).errors, campaign);
    add_crash(campaign, "afl", "n < 4", 1);
    assert_status(QUENCH("triage", scratch_path("mixed")), 1);
    assert_status(QUENCH("triage", scratch_path("missing")), 2);
    assert_contains(assert_status(QUENCH("status", scratch_path("mixed")), 2).errors,
                    "not a campaign");

    const char *settings = kept_format("%s/campaign.json", campaign);
    write_text(settings, "{\"version\": 2, \"target\": \"hcal\"}");
    assert_contains(assert_status(QUENCH("triage", campaign), 3).errors, "later version");
    write_text(settings, "{\"version\": 1, ");
    assert_contains(assert_status(QUENCH("triage", campaign), 2).errors, "campaign.json:1:");
}

static void a_campaign_from_before_plain_programs_resumes(void **state)
{
    text_file(
        "old/campaign.json",
        "{\"version\": 1, \"target\": \"hcal\", \"defects\": \"it's on\", \"conditions\": null}");
    // As `fuzz` does, it goes on with the checks that it began with.
    struct target old = target;
    old.checks = CHECK_BIT(CHECK_BOUNDS) | CHECK_BIT(CHECK_HANG);
    const char *campaign = scratch_path("old");
    struct store store;
    struct error error;
    assert_done(store_claim(&store, campaign, &old, &error), &error);
    store_close(&store);
    add_crash(campaign, "afl", "n < 4", 10);
    const json_t *json = printed_json(QUENCH("triage", campaign, "--json", "-"), 1);
    assert_contains(json_get_text(only_item(json, "buckets"), "replay"), " replay hcal --defects ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_campaign_from_before_plain_programs_resumes),
        cmocka_unit_test(a_bucket_counts_all_and_keeps_the_smallest),
        cmocka_unit_test(what_has_replayed_leads_and_what_has_failed_comes_last),
        cmocka_unit_test(the_search_for_one_that_replays_has_an_end),
        cmocka_unit_test(equal_signatures_merge_across_workers_and_campaigns),
        cmocka_unit_test(what_was_not_checked_is_never_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
