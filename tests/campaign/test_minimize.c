// Minimising, by the command and in campaigns.
#include "core/file.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"
#include "corpus/case.h"
#include "corpus/detectors/hcal_readout.h"
#include "corpus/simulator/simulate.h"
#include "tests/targets/fixtures.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

// With so little time it keeps all checks, and so has no kernels to compile.
#define BRIEFLY "--time=19s"

#define MINIMIZE(...) \
    printed_json(QUENCH("minimize", "--json=-", "-o", scratch_path("least"), __VA_ARGS__), 0)

static const char *phrase(const json_t *json, size_t index)
{
    const char *text =
        json_string_value(json_array_get(json_object_get(json, "description"), index));
    return text ? text : "";
}

static const json_t *finding_of(const json_t *json)
{
    return json_object_get(json, "finding");
}

static const char *replayed(const json_t *json)
{
    return assert_status(RUN("sh", "-c", json_get_text(json, "replay")), 1).output;
}

static const char *write_event(const char *name, struct event *event)
{
    struct error error;
    assert_done(
        case_write(scratch_path(name), &(struct fuzz_case){event, .event_count = 1}, &error),
        &error);
    event_free(event);
    return scratch_path(name);
}

// One channel among an ordinary event's has no sample of interest.
static const char *flagged_channel(void)
{
    struct event event;
    simulate(scenario_find("quiet"), NULL, 1, 1, &event, NULL);
    struct hcal_readout readout = {.event = &event};
    uint32_t cell = hcal_cell_at(5, 6, 2);
    struct hcal_channel channel =
        hcal_sample_pulses(cell, (float[HCAL_SAMPLES]){[HCAL_USUAL_INTEREST] = 10}, NULL);
    channel.words[HCAL_USUAL_INTEREST] &= (uint16_t)~HCAL_INTEREST_BIT;
    hcal_readout_put(&readout, cell, channel);
    hcal_readout_close(&readout);
    return write_event("flagged.case", &event);
}

static void an_error_stream_shrinks_to_the_guilty_channel(void **state)
{
    assert_status(QUENCH("gen", "quiet", "--count=1", "--seed=2", "-o", scratch_path("quiet")), 0);
    struct path_list files = {0};
    file_list_tree(scratch_path("quiet"), &files);
    assert_status(QUENCH("export", files.paths[0], flagged_channel(), "-o", scratch_path("raw")),
                  0);
    file_list_tree(scratch_path("raw"), &files);
    const json_t *json = MINIMIZE("hcal", "--defects=hcal-null-id,zero-blocks", "--fill=junk",
                                  "--inject=delay@1", files.paths[files.count - 1]);
    path_list_free(&files);
    assert_contains(phrase(json, 0), "1 HB cell (");
    assert_string_equal(phrase(json, 1), "1 HCAL channel with no sample of interest");
    assert_string_equal(phrase(json, 2), "");
    assert_true(json_is_true(json_object_get(json, "complete")));
    assert_contains(replayed(json), "out-of-bounds in hcal_select_hits");
    assert_member(only_item(json, "related"), "reason", "shrinking");
    assert_contains(QUENCH("show", scratch_path("least")).output, phrase(json, 0));
}

static void a_track_shrinks_to_three_clusters(void **state)
{
    struct event event;
    simulate(scenario_find("degenerate-hits"), NULL, 1, 1, &event, NULL);
    const json_t *json = MINIMIZE("pixel", "--defects=fit-nan", write_event("tracks.case", &event));
    assert_contains(phrase(json, 0), "3 pixel clusters on a line in the transverse plane");
    assert_in_range(json_get_count(json_object_get(json, "contents"), "pixels"), 3, 29);
    assert_member(finding_of(json), "kernel", "fit_fast");
}

static void a_warning_keeps_its_severity(void **state)
{
    const char *input = text_file("words", "some words");
    setenv("STEPS", "scribble race verify", true);
    const json_t *json = MINIMIZE(BRIEFLY, "--signature=hand_over", SUSPECTS, input);
    assert_member(finding_of(json), "signature", SUSPECTS_RACE);
    assert_member(finding_of(json), "severity", "warning");
    assert_string_equal(phrase(json, 0), "0 bytes");
    assert_member(only_item(json, "related"), "reason", "same-input");

    setenv("STEPS", "unset", true);
    json = MINIMIZE(BRIEFLY, "--fill=junk", "--fusing=none", input, "--", SUSPECTS_PLAIN, "@@");
    assert_member(finding_of(json), "kind", "uninitialized");
    assert_member(finding_of(json), "severity", "error");
    assert_string_equal(phrase(json, 0), "0 bytes");
    assert_string_equal(phrase(json, 1), "under the fill junk");
    assert_contains(replayed(json), "promoted from a warning");
}

static void bad_requests_write_nothing(void **state)
{
    const char *input = text_file("words", "some words"), *output = scratch_path("never");
    const char *const rows[][3] = {{"scribble race", "--signature=race:", "several findings fit"},
                                   {"race", "--signature=assert", "there are:\n    " SUSPECTS_RACE},
                                   {"", BRIEFLY, "nothing to minimise"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        setenv("STEPS", rows[i][0], true);
        assert_contains(
            assert_status(QUENCH("minimize", SUSPECTS, input, "-o", output, rows[i][1]), 2).errors,
            rows[i][2]);
    }
    assert_status(QUENCH("minimize", SUSPECTS, "-o", output), 2);
    assert_status(QUENCH("minimize", SUSPECTS, scratch_path("absent"), "-o", output), 2);
    assert_false(file_exists(output));
    assert_contains(QUENCH("minimize", SUSPECTS, input, "-o", scratch_path("x.raw")).errors,
                    "export");
}

static void a_time_limit_gives_the_best_so_far(void **state)
{
    const json_t *json =
        MINIMIZE("hcal", "--defects=hcal-null-id", "--time=0.001", flagged_channel());
    assert_true(json_is_false(json_object_get(json, "complete")));
    assert_true(json_is_true(json_object_get(json, "confirmed")));
    assert_contains(replayed(json), "hcal_select_hits");
}

// The program fails while its input has the mark, and stalls on the first candidate without it.
static void an_interrupt_gives_the_best_so_far(void **state)
{
    const char *input = text_file("marked", "!-------"), *output = scratch_path("interrupted");
    const char *stalled = scratch_path("stalled");
    const char *script =
        "read -r text <$1; case $text in '' | '!--'*) ;; *) : >$2; exec sleep 99;; esac;"
        "case $text in '!'*) kill -ABRT $$;; esac";
    struct process process;
    struct error error;
    struct process_settings settings = {.arguments =
                                            LIST((QUENCH_PROGRAM), "minimize", input, "-o", output,
                                                 "--", "sh", "-c", script, "sh", "@@", stalled),
                                        .output = "/dev/null"};
    assert_done(process_start(&settings, &process, &error), &error);
    while (!file_exists(stalled))
        assert_false(process_wait(&process, 0.02));
    process_stop(&process, SIGINT, 60);
    assert_int_equal(process.signal, SIGINT);
    assert_string_equal(RUN("cat", output).output, "!---");
}

static const char *link_between(const json_t *bucket, const json_t *other)
{
    const json_t *links = json_object_get(bucket, "related");
    for (size_t i = 0; i < json_array_size(links); i++)
        if (json_equal(json_object_get(json_array_get(links, i), "id"),
                       json_object_get(other, "id")))
            return json_get_text(json_array_get(links, i), "reason");
    return "none";
}

// Resumes the campaign until that bucket is an error with a minimal reproducer.
static const json_t *fuzz_until_minimal(const char *const *command, const char *signature)
{
    for (int round = 0; round < 30; round++) {
        const json_t *json = printed_json(run_program(command, NULL), 1);
        const json_t *bucket =
            find_item(json, "buckets", "signature", kept_format("%s...", signature));
        if (json_is_true(json_object_get(json_object_get(bucket, "minimal"), "complete")) &&
            strcmp(json_get_text(bucket, "severity"), "error") == 0)
            return json;
    }
    fail_msg("%s was not minimised", signature);
    return NULL;
}

static void a_campaign_minimises_and_links_what_it_meets(void **state)
{
    const char *campaign = scratch_path("hcal");
    assert_status(QUENCH("gen", "quiet", "--count=1", "-o", scratch_path("seeds")), 0);
    assert_status(RUN("cp", flagged_channel(), scratch_path("seeds")), 0);
    const json_t *json = fuzz_until_minimal(
        LIST((QUENCH_PROGRAM), "fuzz", "hcal", "--defects=hcal-null-id,zero-blocks", "-o", campaign,
             "--corpus", scratch_path("seeds"), "--engine=libfuzzer", "--runs=1", "--json=-"),
        "out-of-bounds");
    const json_t *bucket = signed_item(json, "buckets", "out-of-bounds..."),
                 *met = signed_item(json, "buckets", "launch-failure...");
    const json_t *minimal = json_object_get(bucket, "minimal");
    assert_int_equal(json_get_count(json_object_get(minimal, "contents"), "hcal_cells"), 1);
    assert_contains(QUENCH("show", json_get_text(bucket, "reproducer")).output, phrase(minimal, 0));
    assert_contains(replayed(bucket), "hcal_select_hits");
    assert_member(bucket, "engine", "replay");
    assert_string_equal(link_between(met, bucket), "shrinking");
    assert_contains(QUENCH("triage", campaign).output, phrase(minimal, 0));

    // As after a kill before the minimal case was written.
    assert_status(RUN("rm", json_get_text(bucket, "reproducer")), 0);
    bucket = signed_item(printed_json(QUENCH("triage", campaign, "--json=-"), 1), "buckets",
                         "out-of-bounds...");
    assert_true(json_is_null(json_object_get(bucket, "minimal")));
    assert_contains(replayed(bucket), "hcal_select_hits");
}

static void a_promoted_race_stays_so_and_is_linked_to_its_assertion(void **state)
{
    setenv("STEPS", "scribble race verify", true);
    const json_t *json = fuzz_until_minimal(
        LIST((QUENCH_PROGRAM), "fuzz", SUSPECTS, "-o", scratch_path("race"), "--engine=libfuzzer",
             "--corpus", text_file("words", "some words"), "--runs=300", "--json=-"),
        SUSPECTS_RACE);
    const json_t *race = signed_item(json, "buckets", SUSPECTS_RACE),
                 *assertion = signed_item(json, "buckets", SUSPECTS_ASSERTION);
    assert_contains(phrase(json_object_get(race, "minimal"), 0), "0 bytes");
    assert_contains(replayed(race), "promoted from a warning");
    assert_string_equal(link_between(race, assertion), "proof");
    assert_string_equal(link_between(assertion, race), "proof");
    assert_string_equal(link_between(race, signed_item(json, "buckets", "race:scribble...")),
                        "same-input");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_stream_shrinks_to_the_guilty_channel),
        cmocka_unit_test(a_track_shrinks_to_three_clusters),
        cmocka_unit_test(a_warning_keeps_its_severity),
        cmocka_unit_test(bad_requests_write_nothing),
        cmocka_unit_test(a_time_limit_gives_the_best_so_far),
        cmocka_unit_test(an_interrupt_gives_the_best_so_far),
        cmocka_unit_test(a_campaign_minimises_and_links_what_it_meets),
        cmocka_unit_test(a_promoted_race_stays_so_and_is_linked_to_its_assertion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
