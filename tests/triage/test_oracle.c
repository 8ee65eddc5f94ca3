// Mismatches and explanations, on a target that differs in each way and on the pipeline.
#include "core/memory.h"
#include "core/text.h"
#include "corpus/case.h"
#include "corpus/detectors/pixel.h"
#include "corpus/simulator/simulate.h"
#include "tests/targets/fixtures.h"
#include "triage/explain.h"

#include <stdlib.h>
#include <string.h>

#define TWOFOLD (BUILD_FOLDER "/tests/triage/twofold.so")
#define SERIAL (BUILD_FOLDER "/tests/triage/twofold_serial.so")

#define PLACE "expect:!value||(*value==0)==zero"
#define FIT "fit_fast:!isnan(fit.slope)"
#define CHANGES(factor) "mismatch::the result \"second\" changes with the " factor

// With no check that warns, so that a difference stands by itself.
#define REPLAY(way, ...)                                                      \
    QUENCH("replay", TWOFOLD, "--serial", SERIAL, "--check=none", "--json=-", \
           text_file("input", way), __VA_ARGS__)

static void assert_replays(const json_t *finding)
{
    const char *command = json_get_text(finding, "replay");
    assert_contains(assert_status(RUN("sh", "-c", command), 1).output,
                    json_get_text(finding, "signature"));
}

static void each_difference_is_named_by_its_first_stage(void **state)
{
    static const struct {
        const char *way, *signature, *message;
        size_t findings;
    } rows[] = {
        {"s", CHANGES("schedule"), "it loses 1 of 1 row (value 0) and gains", 1},
        {"m", CHANGES("fill"), "it loses 1 of 1 row (value 0) and gains", 1},
        {"f", CHANGES("fusing"), "against the one with --fusing none", 2},
        {"b", CHANGES("build"), "(value 0) and gains 1 of 1 row (value 31)", 1},
        {"F", "mismatch:" PLACE, "fails on the virtual GPU, and passes in the serial build", 2},
        {"U", "mismatch:" PLACE, "fails in the serial build, and passes on the virtual GPU", 2},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const json_t *json = printed_json(REPLAY(rows[i].way, "--oracle", "--schedules=4"), 1);
        const json_t *mismatch = signed_item(json, "findings", rows[i].signature);
        assert_contains(json_get_text(mismatch, "message"), rows[i].message);
        assert_int_equal(json_array_size(json_object_get(json, "findings")), rows[i].findings);
        assert_replays(mismatch);
    }
    assert_status(REPLAY("b", "--schedules=1"), 0);
}

static void what_is_tolerated_is_counted(void **state)
{
    for (const char *way = ".rx"; *way; way++) {
        const json_t *json = printed_json(REPLAY(kept_format("%c", *way), "--oracle"), 0);
        const json_t *oracle = json_object_get(json, "oracle");
        const json_t *stage = json_object_get(json_object_get(oracle, "stages"), "second");
        assert_int_equal(json_get_count(oracle, "with_serial"), 1);
        assert_int_equal(json_get_count(stage, "rows"), 3);
        assert_int_equal(json_get_count(stage, "strays"), *way == 'x' ? 3 : 0);
    }
    const json_t *both = printed_json(REPLAY("A", "--oracle"), 1);
    assert_member(only_item(both, "findings"), "kind", "assert");
    assert_int_equal(json_get_count(json_object_get(both, "oracle"), "passed_over"), 3);
}

static void a_second_build_is_the_users_to_name(void **state)
{
    const char *input = text_file("input", "b");
    assert_contains(assert_status(QUENCH("replay", TWOFOLD, "--oracle", input), 0).output,
                    "none with a serial build");
    assert_contains(assert_status(QUENCH("replay", TWOFOLD, "--serial=typo", input), 2).errors,
                    "typo: there is no such target");
    assert_contains(
        assert_status(QUENCH("replay", TWOFOLD, "--oracle", "--serial", FAULTY, input), 2).errors,
        "one build takes events");

    setenv("STEPS", "", true);
    assert_contains(assert_status(QUENCH("replay", "--oracle", "--serial=/bin/false", input, "--",
                                         (BUILD_FOLDER "/tests/bin/suspects_plain"), "@@"),
                                  1)
                        .output,
                    "the exit status changes with the build");
}

static const char *dependence(const json_t *finding)
{
    const json_t *explanation = json_object_get(finding, "explanation");
    const json_t *phrases = json_object_get(explanation, "depends_on");
    assert_true(json_is_true(json_object_get(explanation, "complete")));
    const char *text = "";
    for (size_t i = 0; i < json_array_size(phrases); i++)
        text = kept_format("%s%s%s", text, i ? "; " : "",
                           json_string_value(json_array_get(phrases, i)));
    return text;
}

static void an_explanation_names_what_it_takes(void **state)
{
    static const char *const rows[][4] = {
        {"A", "--fill=junk", "assert:" PLACE, ""},
        {"F", "--fill=junk", "assert:" PLACE,
         "only with fused multiply-add; not in the serial build"},
        {"U", "--fusing=none", "assert:" PLACE, "only with --fusing none"},
        {"M", "--inject=fill=junk", "assert:" PLACE,
         "only with junk or NaN-filled or stale memory; not in the serial build"},
        {"K", "--inject=capacity=1/4 fail:cudaFree@9", "assert:" PLACE,
         "only with the injected capacity=1/4"},
        {"f", "--oracle", CHANGES("fusing"), "only with fused multiply-add"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const json_t *json = printed_json(REPLAY(rows[i][0], "--explain", rows[i][1]), 1);
        assert_string_equal(dependence(signed_item(json, "findings", rows[i][2])), rows[i][3]);
    }
}

static void schedules_are_counted(void **state)
{
    struct target target;
    struct error error;
    assert_done(target_choose(&target, TWOFOLD, NULL, NULL, &error), &error);
    struct explainer explainer = {.target = &target};
    struct input input = {0};
    buffer_print(&input.bytes, "S");
    struct sample sample = {&input, &(struct finding){.signature = "assert:" PLACE}, NULL};

    struct explanation explanation;
    assert_done(explain(&explainer, &sample, 600, &explanation, &error), &error);
    assert_true(explanation.complete && !explanation.repeats.shown && !explanation.schedules.runs);
    while (!explanation.repeats.shown) {
        assert_in_range(++input.environment.schedule_seed, 1, 20);
        explanation_free(&explanation);
        assert_done(explain(&explainer, &sample, 600, &explanation, &error), &error);
    }
    explanation_free(&explanation);
    assert_done(explain(&explainer, &sample, -1, &explanation, &error), &error);
    assert_false(explanation.complete || explanation_exists(&explanation));
    assert_done(explain(&explainer, &sample, 600, &explanation, &error), &error);
    assert_in_range(explanation.schedules.shown, 1, 19);

    json_t *json = explanation_to_json(&explanation);
    struct explanation read = explanation_from_json(json);
    json_t *again = explanation_to_json(&read);
    assert_true(json_equal(json, again));
    struct buffer text = {0};
    explanation_describe(&read, &text);
    assert_contains(buffer_text(&text), kept_format("%u of 20 schedules, not the plain one",
                                                    explanation.schedules.shown));
    buffer_free(&text);
    json_decref(again);
    json_decref(json);
    explanation_free(&read);
    explanation_free(&explanation);
    buffer_free(&input.bytes);
    explainer_close(&explainer);
    target_free(&target);
}

static bool is_explained(const json_t *document, const char *signature)
{
    const json_t *buckets = json_object_get(document, "buckets");
    for (size_t i = 0; i < json_array_size(buckets); i++) {
        const json_t *explanation = json_object_get(json_array_get(buckets, i), "explanation");
        if (strcmp(json_get_text(json_array_get(buckets, i), "signature"), signature) == 0)
            return json_is_true(json_object_get(explanation, "complete")) &&
                   json_is_false(json_object_get(explanation, "outdated"));
    }
    return false;
}

// It is resumed until it has come that far, so that a busy machine makes no difference.
static void a_campaign_compares_and_explains(void **state)
{
    const char *campaign = scratch_path("campaign");
    const json_t *json = NULL;
    for (int round = 0; round < 50 && !is_explained(json, CHANGES("build")); round++) {
        struct outcome outcome = QUENCH(
            "fuzz", TWOFOLD, "--serial", SERIAL, "--oracle", "--check=none", "-o", campaign,
            "--corpus", text_file("seed", "b"), "--engine=libfuzzer", "--runs=50", "--json=-");
        assert_in_range(outcome.status, 0, 1);
        json = printed_json(outcome, outcome.status);
    }
    const json_t *bucket = signed_item(printed_json(QUENCH("triage", campaign, "--json=-"), 1),
                                       "buckets", CHANGES("build"));
    assert_string_equal(dependence(bucket), "");
    assert_replays(bucket);
    assert_contains(QUENCH("triage", campaign).output, "it reproduces in 3 of 3 replays");
}

static void the_pipeline_has_no_mismatch(void **state)
{
    const char *cases = scratch_path("scenarios");
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
        if (strcmp(scenario->name, "heavy-ion") != 0)
            assert_status(QUENCH("gen", scenario->name, "--count=1", "-o", cases), 0);
    const json_t *json = printed_json(
        QUENCH("replay", "pipeline", "--oracle", "--schedules=0", "--json=-", cases), 0);
    const json_t *oracle = json_object_get(json, "oracle");
    assert_int_equal(json_get_count(oracle, "with_serial"), json_get_count(json, "events"));
    assert_true(
        json_get_count(json_object_get(json_object_get(oracle, "stages"), "tracks"), "rows"));
}

// Three hits along the x axis, all centred on one row, of which the middle one is five rows wide.
// Its centre comes from other row edges than theirs, so rounding decides whether it is the same.
static const char *nearly_straight_track(uint16_t row)
{
    struct pixel_list list = {0};
    pixel_list_add(&list, (struct pixel){4, row, 56, 170});
    for (int step = -2; step <= 2; step++)
        pixel_list_add(&list, (struct pixel){100, (uint16_t)(row + step), 56, 170});
    pixel_list_add(&list, (struct pixel){324, row, 56, 170});

    struct event event = {.run = 1, .lumi = 1, .number = 1};
    struct error error;
    const char *path = scratch_path("track.case");
    pixel_add_to_event(pixel_default_conditions(), &event, &list);
    assert_done(case_write(path, &(struct fuzz_case){&event, 1, {0}}, &error), &error);
    event_free(&event);
    pixel_list_free(&list);
    return path;
}

static void the_fast_fit_fails_on_the_gpu_alone(void **state)
{
    const char *path = nearly_straight_track(83);
    const json_t *json = printed_json(
        QUENCH("replay", "pixel", "--defects=fit-nan", "--oracle", "--explain", "--json=-", path),
        1);
    assert_contains(json_get_text(signed_item(json, "findings", "mismatch:" FIT), "message"),
                    "fails on the virtual GPU, and passes in the serial build");
    assert_string_equal(dependence(signed_item(json, "findings", "assert:" FIT)),
                        "not in the serial build");
    assert_status(QUENCH("replay", "pixel", "--oracle", path), 0);

    assert_contains(assert_status(QUENCH("replay", "pixel", "--defects=fit-nan", "--oracle",
                                         nearly_straight_track(69)),
                                  1)
                        .output,
                    "fails in the serial build, and passes on the virtual GPU");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_difference_is_named_by_its_first_stage),
        cmocka_unit_test(what_is_tolerated_is_counted),
        cmocka_unit_test(a_second_build_is_the_users_to_name),
        cmocka_unit_test(an_explanation_names_what_it_takes),
        cmocka_unit_test(schedules_are_counted),
        cmocka_unit_test(a_campaign_compares_and_explains),
        cmocka_unit_test(the_pipeline_has_no_mismatch),
        cmocka_unit_test(the_fast_fit_fails_on_the_gpu_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
