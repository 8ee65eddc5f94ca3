// From the files of an error stream to guilty events, and from those to their logs.
#include "core/file.h"
#include "core/memory.h"
#include "corpus/case.h"
#include "corpus/frd.h"
#include "tests/targets/fixtures.h"
#include "triage/guilty.h"

#include <string.h>

#define LINGERING (BUILD_FOLDER "/tests/triage/lingering.so")
#define REPLAY(target, defect, ...) \
    QUENCH("replay", target, "--defects", defect, "--json", "-", __VA_ARGS__)
#define TRIAGE(...) printed_json(QUENCH("triage", "--json", "-", __VA_ARGS__), 1)

#define ECHO "cudaErrorIllegalAddress: an illegal memory access was encountered\n"
#define ASSERTION(text) \
    "a.cu:7: void count_marks(): block: [0,0,0], thread: [0,0,0] Assertion `" text "` failed.\n"

// The events are as in faulty_case.
static const char *raw_file(const char *name, const char *events)
{
    struct fuzz_case input;
    struct frd_file file = {.run = 7, .lumi = 8};
    struct error error;
    const char *path = faulty_case(name, events);
    assert_done(case_read(path, &input, &error), &error);
    for (size_t i = 0; i < input.event_count; i++)
        assert_done(frd_append(&file, &input.events[i], &error), &error);
    assert_done(file_write(path, file.bytes.bytes, file.bytes.size, &error), &error);
    buffer_free(&file.bytes);
    case_free(&input);
    return path;
}

static const char *stream_file(const char *folder, int index, const char *host, int pid,
                               const char *events)
{
    return raw_file(
        kept_format("%s/run300007_ls0008_index%06d_%s_pid%d.raw", folder, index, host, pid),
        events);
}

static void assert_guilty(const json_t *guilty, const char *event, const char *need)
{
    struct buffer text = {0};
    guilty_describe_need(guilty, &text);
    assert_string_equal(guilty_event_name(guilty).text, event);
    assert_string_equal(buffer_text(&text), need);
    buffer_free(&text);
}

static void assert_reproduces(const json_t *guilty, const char *defect, uint64_t events)
{
    const json_t *json =
        printed_json(REPLAY(LINGERING, defect, json_get_text(guilty, "reproducer")), 1);
    assert_int_equal(json_get_count(json, "events"), events);
    assert_member(item_at(json, "findings", item_count(json, "findings") - 1), "signature",
                  json_get_text(guilty, "signature"));
}

static void an_event_is_named_with_the_predecessors_that_it_needs(void **state)
{
    const json_t *json = printed_json(
        REPLAY(LINGERING, "2", raw_file("two.raw", ".#x..#..x.x"), "-o", scratch_path("two")), 1);
    const json_t *guilty = only_item(json, "guilty");
    assert_guilty(guilty, "7:8:9", "fails only after 7:8:2, 7:8:6");
    assert_int_equal(json_get_count(guilty, "index"), 8);
    assert_int_equal(json_get_count(json, "events"), 11);
    assert_reproduces(guilty, "2", 3);
}

static void stale_device_memory_is_a_predecessor_s_too(void **state)
{
    const json_t *json = printed_json(
        REPLAY(LINGERING, "stale", raw_file("stale.raw", ".x.#x."), "-o", scratch_path("stale")),
        1);
    assert_guilty(only_item(json, "guilty"), "7:8:5", "fails only after 7:8:4, with --fill stale");
    assert_reproduces(only_item(json, "guilty"), "stale", 2);
}

static void only_the_files_of_one_process_run_together(void **state)
{
    const char *innocent = stream_file("pair", 1, "a", 5, ".#");
    stream_file("pair", 2, "b", 5, "x#");
    const char *culprit = stream_file("pair", 3, "a", 5, "x.");
    stream_file("pair", 4, "a", 6, "x");
    const json_t *json = printed_json(REPLAY(LINGERING, "1", scratch_path("pair")), 1);
    const json_t *guilty = only_item(json, "guilty");
    assert_member(guilty, "input", culprit);
    assert_member(only_item(guilty, "after"), "input", innocent);
    assert_int_equal(item_count(json, "silent"), 3);
    assert_member(item_at(json, "silent", 0), "guilty_file", culprit);
    assert_member(item_at(json, "silent", 1), "guilty_file", NULL);
}

static void a_file_that_was_not_checked_is_not_called_innocent(void **state)
{
    const char *folder = scratch_path("ruins");
    text_file("ruins/run300007_ls0008_index000001_a_pid1.raw", "overwritten");
    text_file("ruins/run300007_ls0008_index000001_a_pid1.raw.md5", "d41d8cd9");
    assert_status(QUENCH("replay", "hcal", folder), 2);
    stream_file("ruins", 2, "a", 2, ".");
    const char *report = scratch_path("ruins.json"), *bundled = SOURCE_FOLDER "/corpus/cases";
    const char *text =
        assert_status(
            QUENCH("replay", "hcal", folder, bundled, "--check", "none", "--json", report), 0)
            .output;
    assert_contains(text, "pid1.raw: 0 events, and a damaged part\n");
    assert_contains(text, "pid2.raw: 1 event for which no kernel was launched\n");
    const json_t *json = printed_json(RUN("cat", report), 0);
    assert_int_equal(item_count(json, "silent"), 2);
    assert_int_equal(item_count(json, "unreadable"), 1);
    assert_int_equal(item_count(json_object_get(json, "reading"), "errors"), 1);
    assert_int_equal(item_count(json_object_get(json, "reading"), "strays"), 1);
}

static void a_predecessor_is_seen_across_the_limit_of_a_window(void **state)
{
    char events[CASE_MAX_EVENTS + 1] = "";
    memset(events, '.', CASE_MAX_EVENTS - 1);
    events[CASE_MAX_EVENTS - 1] = '#';
    stream_file("long", 1, "a", 5, events);
    stream_file("long", 2, "a", 5, "x");
    const json_t *json = printed_json(REPLAY(LINGERING, "1", scratch_path("long")), 1);
    assert_int_equal(json_get_count(json, "events"), CASE_MAX_EVENTS + 1);
    assert_int_equal(json_get_count(only_item(only_item(json, "guilty"), "after"), "event"),
                     CASE_MAX_EVENTS);
}

static void experiments_name_each_event_once(void **state)
{
    const char *path = raw_file("twice.raw", ".#x.");
    const json_t *json = printed_json(REPLAY(FAULTY, "device-assert", path, "--schedules", "1"), 1);
    assert_guilty(only_item(json, "guilty"), "7:8:3", "fails alone");
    assert_int_equal(json_get_count(json, "events"), 4);
    json = printed_json(REPLAY(LINGERING, "1", path, "--schedules", "1"), 1);
    assert_guilty(only_item(json, "guilty"), "7:8:3", "fails only after 7:8:2");
}

// Four processes, of which two have one id. Gives the folder of the replay.
static const char *replay_night(void)
{
    const char *folder = scratch_path("night/guilty");
    if (file_exists(folder))
        return folder;
    stream_file("night", 1, "node-a", 11, ".x.x");
    stream_file("night", 2, "node-a", 12, "..x");
    stream_file("night", 3, "node-a", 13, "x");
    stream_file("night", 4, "node-b", 13, "x");
    text_file("night/run300007_ls0008_index000005_node-a_pid14.raw", "");
    const char *output = assert_status(QUENCH("replay", FAULTY, "--defects", "device-assert",
                                              scratch_path("night"), "-o", folder, "--jobs", "3"),
                                       1)
                             .output;
    assert_contains(output, "node-a_pid12.raw: event 7:8:3 fails alone\n");
    assert_contains(output, "node-a_pid14.raw: 0 events\n");
    assert_contains(output, "     4      5      5  " DEVICE_ASSERT_SIGNATURE);
    assert_true(strstr(output, "pid11.raw: event") < strstr(output, "pid12.raw: event"));
    assert_null(strstr(strstr(output, "    signature ") + 1, "    signature "));
    return folder;
}

static void a_log_joins_only_the_event_of_its_own_process(void **state)
{
    static const struct {
        const char *name, *text;
        bool joins;
    } logs[] = {
        {"hlt_run300007_pid12.log", ECHO, true},
        {"run300007/pid12.log", "Hostname: NODE-A.example.org\n" ECHO, true},
        {"run300007_node-b_pid13.log", ECHO, true},
        {"run300007.log", "Process ID: 12\n" ECHO, true},
        {"again.log", "Opened file run300007_ls0008_index000002_node-a_pid12.root\n" ECHO, true},
        {"hlt_run300007_pid13.log", ECHO, false}, // on which host?
        {"hlt_run300008_pid12.log", ECHO, false},
        {"run300007_node-b_pid12.log", ECHO, false},
        {"run300007_node-a2_pid12.log", ECHO, false},
        {"run300007_pid99.log", "Process ID: 12\n" ECHO, false},
        {"pid12.log", ECHO, false},
    };
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        const json_t *json = TRIAGE(replay_night(), text_file(logs[i].name, logs[i].text));
        if (item_count(json, "buckets") != (logs[i].joins ? 1 : 2))
            fail_msg("%s is joined wrongly", logs[i].name);
        const json_t *bucket = item_at(json, "buckets", !logs[i].joins);
        assert_member(bucket, "signature", DEVICE_ASSERT_SIGNATURE);
        assert_int_equal(json_get_count(bucket, "count"), 4);
        assert_int_equal(item_count(bucket, "sources"), 4 + logs[i].joins);
        assert_true(json_is_true(json_object_get(bucket, "located")));
        assert_true(file_exists(json_get_text(bucket, "reproducer")));
    }
}

static void a_log_of_another_fault_is_linked_and_not_merged(void **state)
{
    const char *log = text_file("other/run300007_pid12.log", ASSERTION("marks > 0"));
    const json_t *json = TRIAGE(log, replay_night()), *replayed = item_at(json, "buckets", 1);
    assert_int_equal(json_get_count(item_at(json, "buckets", 0), "count"), 1);
    assert_int_equal(json_get_count(replayed, "count"), 4);
    assert_member(only_item(replayed, "related"), "reason", "same-process");
    assert_member(item_at(replayed, "guilty", 2), "log_signature", "assert:count_marks:marks>0");
    assert_contains(QUENCH("triage", log, replay_night()).output,
                    "which tells of assert:count_marks:marks>0");
}

static void the_database_counts_a_crash_once_whatever_comes_first(void **state)
{
    const char *database = scratch_path("triage.db"), *page;
    const char *echo = text_file("days/run300007_pid11.log", ECHO);
    const char *cause =
        text_file("days/run300007_node-a_pid12.log", ASSERTION("fault != DEVICE_ASSERT"));
    TRIAGE(echo, "--db", database);
    TRIAGE(replay_night(), echo, "--db", database);
    TRIAGE(cause, "--db", database);
    assert_status(QUENCH("triage", echo, "--db", database), 1);
    TRIAGE(replay_night(), "--db", database);
    const json_t *bucket =
        only_item(TRIAGE("--db", database, "--verify", "--html", scratch_path("html")), "buckets");
    assert_int_equal(json_get_count(bucket, "count"), 4);
    assert_int_equal(item_count(bucket, "guilty"), 5);
    assert_int_equal(item_count(bucket, "sightings"), 2);
    assert_member(item_at(bucket, "guilty", 0), "log", echo);
    assert_member(json_object_get(bucket, "verification"), "result", "present");
    page = scratch_path(kept_format("html/buckets/%s.html", json_get_text(bucket, "id")));
    assert_contains(RUN("cat", page).output, "<td>7:8:4</td><td>fails alone</td>");
}

static void a_report_counts_once_and_may_be_moved(void **state)
{
    const char *copy = scratch_path("copy"), *report = scratch_path("copy/replay.json");
    assert_status(RUN("cp", "-r", replay_night(), copy), 0);
    const json_t *json = TRIAGE(copy, replay_night()), *bucket = only_item(json, "buckets");
    assert_int_equal(json_get_count(bucket, "count"), 4);
    assert_int_equal(item_count(json, "strays"), 0);
    assert_contains(json_get_text(bucket, "reproducer"), copy);

    assert_status(RUN("sed", "-i", "s/\"finding\": 1/\"finding\": 99/", report), 0);
    assert_contains(assert_status(QUENCH("triage", copy), 2).errors, "guilty[1]");
    assert_status(RUN("sed", "-i", "s/\"version\": 1/\"version\": 2/", report), 0);
    assert_contains(assert_status(QUENCH("triage", copy), 3).errors, "later version");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_is_named_with_the_predecessors_that_it_needs),
        cmocka_unit_test(stale_device_memory_is_a_predecessor_s_too),
        cmocka_unit_test(only_the_files_of_one_process_run_together),
        cmocka_unit_test(a_file_that_was_not_checked_is_not_called_innocent),
        cmocka_unit_test(a_predecessor_is_seen_across_the_limit_of_a_window),
        cmocka_unit_test(experiments_name_each_event_once),
        cmocka_unit_test(a_log_joins_only_the_event_of_its_own_process),
        cmocka_unit_test(a_log_of_another_fault_is_linked_and_not_merged),
        cmocka_unit_test(the_database_counts_a_crash_once_whatever_comes_first),
        cmocka_unit_test(a_report_counts_once_and_may_be_moved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
