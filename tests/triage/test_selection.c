// seed --target and seed --from-log.
#include "core/file.h"
#include "core/memory.h"
#include "corpus/case.h"
#include "tests/targets/fixtures.h"

#define SEED(...) QUENCH("seed", "--json", "-", __VA_ARGS__)

#define BEGIN(event, stream)                                                                     \
    "Begin processing the 1st record. Run 7, Event " #event ", LumiSection 8 on stream " #stream \
    " at 03-Mar-2025 10:20:30.123 CET\n"
#define ECHO "cudaErrorIllegalAddress: an illegal memory access was encountered\n"
#define EXCEPTION                                                                   \
    "----- Begin Fatal Exception 03-Mar-2025 10:20:31 CET-----------------------\n" \
    "An exception of category 'BadInput' occurred while\n"                          \
    "   [0] Processing  Event run: 7 lumi: 8 event: 2 stream: 1\n"                  \
    "   [1] Calling method for module Unpacker/'hltDigis'\n"                        \
    "Exception Message:\nthe block is too long\n"                                   \
    "----- End Fatal Exception -------------------------------------------------\n"

// The numbers of the events in a folder's cases, in the order of their names.
static const char *events_in(const char *folder)
{
    struct path_list files = {0};
    struct error error;
    const char *text = "";
    assert_done(file_list(folder, &files, &error), &error);
    for (size_t i = 0; i < files.count; i++) {
        struct fuzz_case input;
        assert_done(case_read(files.paths[i], &input, &error), &error);
        text = kept_format("%s%" PRIu64, text, input.events->number);
        case_free(&input);
    }
    path_list_free(&files);
    return text;
}

static void it_keeps_what_crashes_or_adds_and_then_only_what_is_new(void **state)
{
    const char *folder = scratch_path("chosen"), *first = faulty_case("first.case", "..x.x");
    const json_t *json = printed_json(
        SEED(first, "--target", FAULTY, "--defects", "device-assert", "-o", folder), 0);
    const json_t *crashes = json_object_get(json_object_get(json, "selection"), "crashes");
    assert_string_equal(events_in(folder), "135");
    assert_int_equal(json_array_size(crashes), 2);
    assert_member(json_array_get(crashes, 1), "event", "7:8:5");
    assert_member(json_array_get(crashes, 1), "signature", DEVICE_ASSERT_SIGNATURE);

    json = printed_json(SEED(faulty_case("more.case", ".....#.#"), first, "--target", FAULTY,
                             "--defects", "device-assert", "-o", folder),
                        0);
    assert_int_equal(json_get_count(json, "new"), 1);
    assert_string_equal(events_in(folder), "1356");
}

static void a_cut_down_copy_is_small_and_still_does_work(void **state)
{
    const char *events = scratch_path("events"), *folder = scratch_path("cut");
    assert_status(QUENCH("gen", "collisions", "--count", "1", "-o", events), 0);
    const json_t *json = printed_json(SEED(events, "--target", "hcal", "-o", folder), 0);
    assert_int_equal(json_get_count(json_object_get(json, "selection"), "copies"), 1);
    struct path_list files = {0};
    struct error error;
    assert_done(file_list(folder, &files, &error), &error);
    assert_int_equal(files.count, 2);
    size_t small = file_size(files.paths[1]) < file_size(files.paths[0]);
    assert_true(4 * file_size(files.paths[small]) < file_size(files.paths[!small]));
    uint64_t launches[2];
    for (size_t i = 0; i < 2; i++)
        launches[i] =
            json_get_count(printed_json(QUENCH("replay", "hcal", files.paths[i], "--json", "-"), 0),
                           "kernel_launches");
    assert_int_equal(launches[0], launches[1]);
    path_list_free(&files);
    json = printed_json(SEED(events, "--target", "hcal", "-o", folder), 0);
    assert_int_equal(json_get_count(json, "new"), 0);
}

static void a_log_picks_the_events_that_were_in_flight(void **state)
{
    static const struct {
        const char *log, *events;
    } logs[] = {
        {BEGIN(1, 0) BEGIN(2, 1) BEGIN(3, 0) ECHO BEGIN(4, 1), "23"},
        {BEGIN(1, 0) BEGIN(2, 1) BEGIN(3, 0) EXCEPTION, "2"},
        {BEGIN(1, 0) BEGIN(4, 0), "4"},
        {BEGIN(99, 0) BEGIN(5, 1) ECHO, "5"},
        {"%MSG-w Fit: Fitter:hltFit 03-Mar-2025 10:20:30 CET Run: 7 Event: 3\n" ECHO, "3"},
    };
    const char *input = faulty_case("five.case", ".....");
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        const char *folder = scratch_path(kept_format("picked%zu", i));
        assert_status(SEED(input, "--from-log", text_file("job.log", logs[i].log), "-o", folder),
                      0);
        assert_string_equal(events_in(folder), logs[i].events);
    }
}

static void what_picks_nothing_says_so(void **state)
{
    const char *input = faulty_case("one.case", "."), *folder = scratch_path("refused");
    const struct {
        struct outcome outcome;
        const char *words;
    } refusals[] = {
        {SEED(input, "-o", folder, "--from-log", text_file("a.log", ECHO)), "a.log names no event"},
        {SEED(input, "-o", folder, "--from-log", text_file("b.log", BEGIN(9, 0) ECHO)),
         "no event matches 7:8:9"},
        {SEED(input, "-o", folder, "--from-log", input), "no log"},
        {SEED(input, "-o", folder, "--from-log", scratch_path("absent")), "cannot open"},
        {SEED(input, "-o", folder, "--defects", "all"), "needs --target"},
        {SEED(input, "-o", folder, "--target", "hcal", "--all"), "exclude"},
        {SEED(input, "-o", folder, "--target", "dma"), "takes bytes"},
        {SEED(input, "-o", folder, "--", "/bin/cat", "@@"), "--frd"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        assert_contains(assert_status(refusals[i].outcome, 2).errors, refusals[i].words);
    assert_contains(assert_status(SEED(input, "-o", folder, "--target", "hcal"), 3).errors,
                    "no kernel");
    assert_status(SEED(input, "-o", folder, "--target", "hcal", "--event", "7:8:1"), 3);
    assert_status(SEED("-o", folder, "--", input), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_keeps_what_crashes_or_adds_and_then_only_what_is_new),
        cmocka_unit_test(a_cut_down_copy_is_small_and_still_does_work),
        cmocka_unit_test(a_log_picks_the_events_that_were_in_flight),
        cmocka_unit_test(what_picks_nothing_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
