// gen, seed, show and export, as a user runs them.
#include "core/json.h"
#include "corpus/frd.h"
#include "corpus/simulator/simulate.h"
#include "corpus/tcds.h"
#include "tests/corpus/events.h"
#include "tests/support/program.h"

#include <sys/stat.h>

static struct error error;

static size_t count_entries(const char *folder)
{
    struct path_list list = {0};
    assert_done(file_list(folder, &list, &error), &error);
    size_t count = list.count;
    path_list_free(&list);
    return count;
}

static void gen_is_repeatable_and_never_replaces_another_case(void **state)
{
    const char *one = scratch_path("gen/one"), *two = scratch_path("gen/two");
    assert_status(QUENCH("gen", "quiet", "-o", one, "--count", "2", "--seed", "7"), 0);
    assert_status(QUENCH("gen", "--seed=7", "--count=2", "--output", two, "quiet"), 0);
    assert_status(RUN("diff", "-r", one, two), 0);
    assert_status(QUENCH("gen", "quiet", "-o", one, "--count", "1"), 0);
    assert_status(RUN("cmp", scratch_path("gen/one/quiet-seed1-0001.case"),
                      scratch_path("gen/one/quiet-seed7-0001.case")),
                  1);
    size_t expected = 3;
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++, expected++) {
        assert_status(QUENCH("gen", scenario->name, "-o", one, "--count=1", "--seed=2"), 0);
        assert_contains(assert_status(QUENCH("gen", "bogus", "-o", one), 2).errors, scenario->name);
    }
    assert_int_equal(count_entries(one), expected);
}

static void occupancy_sets_the_size_of_a_saturated_event(void **state)
{
    const char *folder = scratch_path("laser");
    assert_status(QUENCH("gen", "hcal-saturated", "-o", folder, "--count=1", "--occupancy=.1"), 0);
    assert_status(QUENCH("gen", "hcal-saturated", "-o", folder, "--count=1"), 0);
    struct reading low = read_path(scratch_path("laser/hcal-saturated-0.1-seed1-0001.case"));
    struct reading high = read_path(scratch_path("laser/hcal-saturated-0.9-seed1-0001.case"));
    assert_true(low.good && high.good);
    assert_true(event_size(high.content.events) > 2 * event_size(low.content.events));
    case_free(&low.content);
    case_free(&high.content);
    assert_status(QUENCH("gen", "hcal-saturated", "-o", folder, "--occupancy=90"), 2);
    assert_status(QUENCH("gen", "quiet", "-o", folder, "--occupancy=0.5"), 2);
}

// Writes events `first` to `last` of one series, less `cut` bytes.
static const char *write_raw(const char *name, uint64_t first, uint64_t last, size_t cut)
{
    struct frd_file file = {0};
    for (uint64_t number = first; number <= last; number++) {
        struct event event = sound_event(&(struct random){number});
        assert_done(frd_append(&file, &event, &error), &error);
        event_free(&event);
    }
    const char *path = scratch_file(name, file.bytes.bytes, file.bytes.size - cut);
    buffer_free(&file.bytes);
    return path;
}

static void seed_takes_a_tree_as_it_is(void **state)
{
    const char *tree = scratch_path("tree"), *cases = scratch_path("tree/z-cases");
    assert_done(file_make_folder(scratch_path("tree/run1"), &error), &error);
    write_raw("tree/a.raw", 1, 3, 0);
    write_raw("tree/run1/any name", 3, 4, 0);
    scratch_file("tree/run1/empty.raw", "", 0);
    scratch_file("tree/run1/side\x1b.jsn", "{\"data\": [1]}", 13);
    assert_int_equal(mkfifo(scratch_path("tree/pipe"), 0600), 0);
    assert_int_equal(symlink("..", scratch_path("tree/run1/loop")), 0);
    assert_int_equal(symlink("self.raw", scratch_path("tree/self.raw")), 0);

    struct outcome outcome = assert_status(QUENCH("seed", tree, "-o", cases), 0);
    assert_contains(outcome.output, "5 events in 2 files: 4 new");
    assert_contains(outcome.errors, "empty.raw: offset 0: the file is empty");
    assert_contains(outcome.errors, "side\\x1b.jsn: offset 0: not a case");
    assert_int_equal(count_entries(cases), 4);

    write_raw("tree/0-cut.raw", 5, 7, 1);
    outcome = assert_status(QUENCH("seed", "--all", tree, "-o", cases, "--json", "-"), 0);
    assert_contains(outcome.errors, "0-cut.raw: offset ");
    json_t *report = json_loads(outcome.output, 0, NULL);
    assert_int_equal(json_get_count(report, "events"), 7);
    assert_int_equal(json_get_count(report, "new"), 2);
    assert_int_equal(json_array_size(json_object_get(report, "strays")), 4);
    assert_int_equal(json_get_count(report, "unchanged_files"), 2);
    assert_int_equal(json_get_count(report, "damaged_files"), 1);
    assert_int_equal(json_array_size(json_object_get(report, "errors")), 1);
    json_decref(report);
    assert_int_equal(count_entries(cases), 6);
}

static void bad_files_are_named_by_every_command(void **state)
{
    const char *rows[][2] = {
        {scratch_file("empty", "", 0), "empty: offset 0: the file is empty"},
        {scratch_file("text", "root:x:0:0", 10), "text: offset 0: not a case, an FRD file or a"},
        {write_raw("cut", 1, 1, 8), "cut: offset 56: truncated"},
        {scratch_path("absent"), "absent: cannot open"},
    };
    const char *unused = scratch_path("unused");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *path = rows[i][0], *cause = rows[i][1];
        assert_contains(assert_status(QUENCH("show", path), 2).errors, cause);
        assert_contains(assert_status(QUENCH("seed", path, "-o", unused), 2).errors, cause);
        assert_contains(assert_status(QUENCH("export", path, "-o", unused), 2).errors, cause);
    }
    assert_int_equal(count_entries(unused), 0);
    assert_contains(assert_status(QUENCH("seed", unused, "-o", unused), 2).errors, "no event");
}

// Three events of run 12: two in lumisection 3 and one in 4.
static struct fuzz_case small_case(void)
{
    struct fuzz_case made = {0};
    for (uint32_t i = 0; i < 3; i++) {
        struct event *event = APPEND(made.events, made.event_count);
        *event = (struct event){.run = 12, .lumi = 3 + i / 2, .number = (UINT64_C(1) << 32) + i};
        add_sound_fed(event, 1200, i, &(struct random){i});
    }
    return made;
}

static const char *write_case(const char *name, struct fuzz_case *content)
{
    assert_done(case_write(scratch_path(name), content, &error), &error);
    case_free(content);
    return scratch_path(name);
}

static void show_gives_text_and_json(void **state)
{
    struct fuzz_case content = small_case();
    content.environment = (struct environment){.schedule_seed = UINT64_MAX, .fill = FILL_JUNK};
    const char *path = write_case("shown.case", &content), *json = scratch_path("shown.json");
    const char *text = assert_status(QUENCH("show", path, "--feds", "--json", json), 0).output;
    assert_contains(text, "fill junk");
    assert_contains(text, "event 12:4:4294967298: 1 FED, 32 bytes\n  1200:32");
    assert_string_equal(QUENCH("show", "--json=-", path).output, RUN("cat", json).output);

    json_t *report = json_read(json, &error);
    json_t *expected = json_pack("{sisisIs[{sisi}]}", "run", 12, "lumi", 4, "event",
                                 (json_int_t)4294967298, "feds", "id", 1200, "size", 32);
    json_t *event = json_array_get(json_object_get(report, "events"), 2);
    assert_int_equal(json_get_count(json_object_get(event, "contents"), "bytes"), 32);
    assert_contains(text,
                    json_string_value(json_array_get(json_object_get(event, "description"), 0)));
    json_t *with_expected = json_copy(event);
    json_object_update(with_expected, expected);
    assert_true(json_equal(event, with_expected));
    json_decref(with_expected);
    assert_string_equal(json_get_text(json_object_get(report, "environment"), "schedule_seed"),
                        "18446744073709551615");
    json_decref(expected);
    json_decref(report);
}

static void export_writes_stock_files_that_read_back(void **state)
{
    struct fuzz_case content = small_case();
    const char *path = write_case("good.case", &content), *folder = scratch_path("frd");
    for (int twice = 0; twice < 2; twice++)
        assert_string_equal(assert_status(QUENCH("export", path, "-o", folder), 0).errors, "");
    assert_int_equal(count_entries(folder), 2);

    struct reading back = read_path(scratch_path("frd/run000012_ls0003_index000000.raw"));
    assert_done(back.good, &back.error);
    for (size_t i = 0; i < back.content.event_count; i++) {
        assert_non_null(event_find_fed(&back.content.events[i], 1024));
        event_remove_feds(&back.content.events[i], 1024, 1024);
    }
    content = small_case();
    assert_same_events(&back.content, &(struct fuzz_case){content.events, 2});
    case_free(&back.content);

    content.environment.fill = FILL_NAN;
    buffer_resize(&content.events[0].feds[0].block, 5);
    add_sound_fed(&content.events[1], 1200, 0, NULL);
    struct outcome outcome = QUENCH("export", write_case("odd.case", &content), "-o", folder);
    assert_status(outcome, 3);
    assert_contains(outcome.errors, "odd.case: event 12:3:4294967296 cannot be carried");
    assert_contains(outcome.errors, "repeats FED 1200");
    assert_contains(outcome.errors, "no place for schedule, fill or fusing");
    assert_contains(outcome.output, "run000012_ls0003_index000001.raw: 1 event\n");
}

static void real_events_go_through_seed_and_export(void **state)
{
    const char *old = sample_path("raw/rawData_old_format_CMSSW_4_2_8.root");
    const char *cases = scratch_path("real"), *folder = scratch_path("real-frd");
    struct outcome outcome = QUENCH("seed", sample_path("raw"), "-o", cases);
    assert_contains(assert_status(outcome, 0).output, "67 events in 4 files: 66 new");
    assert_status(QUENCH("export", old, "-o", folder), 0);
    outcome = QUENCH("show", scratch_path("real-frd/run180250_ls0001_index000000.raw"));
    assert_contains(assert_status(outcome, 0).output, "180250:1:76189: 629 FEDs, 364064 bytes");
}

static void the_bundled_cases_open(void **state)
{
    const char *bundled = SOURCE_FOLDER "/corpus/cases";
    struct outcome outcome = QUENCH("seed", bundled, "-o", scratch_path("own"));
    assert_string_equal(assert_status(outcome, 0).errors, "");
    assert_int_equal(count_entries(scratch_path("own")), count_entries(bundled));
}

static void show_and_seed_judge_a_folder_alike(void **state)
{
    const char *tree = scratch_path("alike"), *cases = scratch_path("alike-cases");
    assert_done(file_make_folder(tree, &error), &error);
    write_raw("alike/CUT.RAW", 1, 3, 1);
    scratch_file("alike/empty.raw", "", 0);
    scratch_file("alike/foreign.root", "<html>", 6);
    for (int status = 0; status <= 2; status += 2) {
        struct outcome shown = assert_status(QUENCH("show", tree, "--json=-"), status);
        assert_string_equal(assert_status(QUENCH("seed", tree, "-o", cases), status).errors,
                            shown.errors);
        json_t *report = json_loads(shown.output, 0, NULL);
        assert_int_equal(json_array_size(json_object_get(report, "events")), 2);
        assert_int_equal(json_array_size(json_object_get(report, "strays")), 2);
        assert_contains(json_get_text(report, "error"), "; skipped bytes ");
        json_decref(report);
        scratch_file("alike/cut.case", "\x0a\x0bquench", 8);
    }
}

static void a_folder_that_gives_no_event_is_never_fine(void **state)
{
    const char *tree = scratch_path("ruins"), *output = scratch_path("ruins-output");
    assert_done(file_make_folder(tree, &error), &error);
    write_raw("ruins/cut.raw", 1, 1, 8);
    scratch_file("ruins/wiped.Raw", (char[100]){0}, 100);
    scratch_file("ruins/wiped.raw.md5", "d41d8cd9", 8);
    const struct outcome outcomes[] = {QUENCH("show", tree, "--json=-"),
                                       QUENCH("seed", tree, "-o", output, "--json=-")};
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        assert_contains(assert_status(outcomes[i], 2).errors, "despite its name; skipped all");
        json_t *report = json_loads(outcomes[i].output, 0, NULL);
        assert_int_equal(json_array_size(json_object_get(report, "errors")), 2);
        assert_int_equal(json_array_size(json_object_get(report, "strays")), 1);
        json_decref(report);
    }
    assert_status(QUENCH("export", tree, "-o", output), 2);
}

static void a_second_seeding_repeats_a_warning(void **state)
{
    struct buffer bytes = {0};
    assert_done(file_read(write_raw("sum.raw", 1, 2, 0), 1 << 20, &bytes, &error), &error);
    bytes.bytes[32 + 20] ^= 1;
    const char *path = scratch_file("sum.raw", bytes.bytes, bytes.size);
    for (int twice = 0; twice < 2; twice++)
        assert_contains(assert_status(QUENCH("seed", path, "-o", scratch_path("sum")), 0).errors,
                        "has the checksum");
    buffer_free(&bytes);
}

static void a_case_keeps_its_first_origin_and_comes_back_if_removed(void **state)
{
    const char *cases = scratch_path("origins");
    const char *first = write_raw("run000007_ls0001_index000000_fu-1_pid42.raw", 1, 2, 0);
    assert_contains(QUENCH("seed", first, write_raw("copy.raw", 2, 2, 0), "-o", cases).output,
                    "2 new");
    assert_contains(QUENCH("seed", cases, "-o", scratch_path("again")).output, "2 new");
    assert_status(RUN("diff", "-r", "-x", ".*", cases, scratch_path("again")), 0);
    assert_contains(QUENCH("show", cases).output, "_pid42.raw, index 1, host fu-1, process 42\n");
    json_t *report = json_loads(QUENCH("show", cases, "--json=-").output, 0, NULL);
    const json_t *event = json_array_get(json_object_get(report, "events"), 0);
    assert_string_equal(json_get_text(json_object_get(event, "origin"), "file"), first);
    assert_int_equal(json_get_count(json_object_get(event, "origin"), "run"), 7);

    assert_contains(QUENCH("seed", first, "-o", cases).output, "0 new");
    assert_int_equal(unlink(json_get_text(event, "file")), 0);
    assert_contains(QUENCH("seed", first, "-o", cases).output, "1 new");
    write_raw(path_name(first), 1, 4, 0);
    assert_contains(QUENCH("seed", first, "-o", cases).output, "2 new");
    json_decref(report);
}

static void events_are_picked_by_the_numbers_in_logs(void **state)
{
    struct fuzz_case content = small_case();
    struct frd_file file = {0};
    for (size_t i = 0; i < content.event_count; i++) {
        tcds_ensure(&content.events[i]);
        assert_done(frd_append(&file, &content.events[i], &error), &error);
    }
    const char *raw = scratch_file("picked.raw", file.bytes.bytes, file.bytes.size),
               *cases = scratch_path("picked");
    assert_status(
        QUENCH("seed", raw, "-o", cases, "--event", "12:3:4294967296", "--event=12:4:4294967298"),
        0);
    assert_int_equal(count_entries(cases), 2);
    struct outcome outcome = QUENCH("seed", raw, "-o", cases, "--event=12:3:1",
                                    "--event=12:3:4294967296", "--event=9:9:9");
    assert_contains(assert_status(outcome, 2).errors,
                    "no event matches 12:3:1 (the event with that Level-1 id is 12:3:4294967297");
    assert_contains(outcome.errors, "), 9:9:9");
    assert_contains(assert_status(QUENCH("seed", raw, "-o", cases, "--event=12:3"), 2).errors,
                    "RUN:LUMI:EVENT");
    assert_contains(QUENCH("seed", raw, "-o", cases).output, "1 new");
    buffer_free(&file.bytes);
    case_free(&content);
}

static void export_says_that_an_order_or_a_number_is_not_carried(void **state)
{
    struct fuzz_case content = small_case();
    content.events[2].lumi = 2;
    tcds_ensure(&content.events[0]);
    content.events[0].number = 5;
    struct outcome outcome =
        QUENCH("export", write_case("back.case", &content), "-o", scratch_path("back"));
    assert_contains(assert_status(outcome, 0).errors, "12:3:5 will be read as number 4294967296");
    assert_contains(outcome.errors, "12:2:4294967298 follows one of another run or a later");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gen_is_repeatable_and_never_replaces_another_case),
        cmocka_unit_test(occupancy_sets_the_size_of_a_saturated_event),
        cmocka_unit_test(seed_takes_a_tree_as_it_is),
        cmocka_unit_test(bad_files_are_named_by_every_command),
        cmocka_unit_test(show_gives_text_and_json),
        cmocka_unit_test(export_writes_stock_files_that_read_back),
        cmocka_unit_test(real_events_go_through_seed_and_export),
        cmocka_unit_test(the_bundled_cases_open),
        cmocka_unit_test(show_and_seed_judge_a_folder_alike),
        cmocka_unit_test(a_folder_that_gives_no_event_is_never_fine),
        cmocka_unit_test(a_second_seeding_repeats_a_warning),
        cmocka_unit_test(a_case_keeps_its_first_origin_and_comes_back_if_removed),
        cmocka_unit_test(events_are_picked_by_the_numbers_in_logs),
        cmocka_unit_test(export_says_that_an_order_or_a_number_is_not_carried),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
