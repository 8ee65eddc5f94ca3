// The bundled targets, from raw data to a campaign.
#include "corpus/case.h"
#include "tests/targets/fixtures.h"

static void seed_replay_and_fuzz(const char *sample, const char *target, size_t event_count)
{
    const char *corpus = scratch_path(kept_format("corpus-%s", target));
    assert_status(QUENCH("seed", sample, "-o", corpus), 0);
    const json_t *json = printed_json(QUENCH("replay", target, sample, corpus, "--json", "-"), 0);
    assert_int_equal(json_get_count(json, "events"), 2 * event_count);

    // Before they mutate, libFuzzer runs each seed once and AFL++ three times.
    const char *runs = kept_format("%zu", 4 * event_count + 60);
    struct outcome outcome = QUENCH("fuzz", target, "--corpus", corpus, "--runs", runs, "-o",
                                    scratch_path(target), "--json", "-");
    json = json_object_get(printed_json(outcome, 0), "status");
    assert_true(json_get_count(json, "corpus") > event_count);
    assert_true(json_get_count(json, "kernel_launches") > 0);
}

static void the_2011_event_goes_through(void **state)
{
    seed_replay_and_fuzz(sample_path("raw/rawData_old_format_CMSSW_4_2_8.root"), "pipeline", 1);
}

static void the_hf_events_go_through(void **state)
{
    seed_replay_and_fuzz(sample_path("raw/run284928.root"), "hcal", 64);
}

static void with_no_corpus_it_simulates_one(void **state)
{
    struct outcome outcome =
        QUENCH("fuzz", "ecal", "--engine", "libfuzzer", "--runs", "50", "-o", scratch_path("made"));
    assert_contains(assert_status(outcome, 0).errors, "scenario collisions");
    assert_contains(outcome.output, "nothing was found");
}

static void a_saturated_barrel_overflows_only_with_its_defect(void **state)
{
    const char *cases = scratch_path("saturated");
    assert_status(QUENCH("gen", "hcal-saturated", "--count", "1", "-o", cases), 0);
    assert_status(QUENCH("replay", "hcal", cases), 0);
    const json_t *json = printed_json(
        QUENCH("replay", "hcal", "--defects", "pf-fractions", cases, "--json", "-"), 1);
    assert_member(only_item(json, "findings"), "device", "virtual");
}

static void data_that_reached_no_kernel_is_not_clean(void **state)
{
    struct event event = {0};
    struct fuzz_case input = {.events = &event, .event_count = 1};
    struct error error;
    const char *path = scratch_path("other.case");
    assert_done(case_write(path, &input, &error), &error);
    assert_status(QUENCH("replay", "ecal", path), 0);
    buffer_resize(&event_add_fed(&event, 1200)->block, 64);
    assert_done(case_write(path, &input, &error), &error);
    assert_contains(assert_status(QUENCH("replay", "ecal", path), 3).errors,
                    "no FED that ecal reads");
    event_free(&event);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_2011_event_goes_through),
        cmocka_unit_test(the_hf_events_go_through),
        cmocka_unit_test(with_no_corpus_it_simulates_one),
        cmocka_unit_test(a_saturated_barrel_overflows_only_with_its_defect),
        cmocka_unit_test(data_that_reached_no_kernel_is_not_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
