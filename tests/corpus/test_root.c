// The ROOT reader on files made here, in the forms that no public sample has.
#include "corpus/tcds.h"
#include "tests/corpus/root_writer.h"

// Three events in baskets that do not line up, around a gap and the baskets of another tree.
static struct buffer make_file(struct style style, const struct fuzz_case *content)
{
    struct buffer file = begin_file(style);
    put_basket(&file, style, "Runs", COLLECTION, content->events + 2, 1);
    put_basket(&file, style, "Events", "EventAuxiliary", content->events, 1);
    put_basket(&file, style, "Events", COLLECTION, content->events, 2);
    put(&file, 4, (uint32_t)-12);
    put(&file, 8, UINT64_MAX);
    put_basket(&file, style, "Events", COLLECTION, content->events + 2, 1);
    put_basket(&file, style, "Events", "EventAuxiliary", content->events + 1, 2);
    return file;
}

static struct fuzz_case make_content(struct random *random)
{
    struct fuzz_case content = sound_events(random, 3);
    for (size_t i = 0; i < content.event_count; i++) {
        event_remove_feds(&content.events[i], SLOTS - 1, FED_MAX_ID);
        buffer_print(&event_add_fed(&content.events[i], SLOTS - 1)->block, "no block %zu", i);
    }
    return content;
}

static const char *const algorithms[] = {NULL, "ZL", "ZS", "XZ", "L4", "CS"};

static void every_style_is_read(void **state)
{
    struct random random = {1};
    for (size_t round = 0; round < 8 * COUNT_OF(algorithms); round++) {
        struct style style = {algorithms[round / 8], round & 1 ? 50 : 2000, round & 2, round & 4};
        struct fuzz_case content = make_content(&random);
        content.events[1].number |= style.old ? 0 : UINT64_C(7) << 50;
        struct buffer file = make_file(style, &content);
        assert_reads_as(&file, &content);
        buffer_free(&file);
        case_free(&content);
    }
}

static void truncation_and_damage_are_refused(void **state)
{
    struct random random = {2};
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        struct fuzz_case content = make_content(&random);
        struct buffer file = make_file((struct style){algorithms[i], 200, i % 2}, &content);
        if (i < 2)
            assert_int_equal(check_every_truncation(&file, &content), 3);
        check_random_damage(&file, algorithms[i] ? 300 : 2000);
        buffer_free(&file);
        case_free(&content);
    }
}

static void events_whose_numbers_are_cut_off_are_kept_with_a_warning(void **state)
{
    struct fuzz_case content = make_content(&(struct random){3});
    struct buffer file = make_file((struct style){0}, &content);
    struct reading result = read_bytes(file.bytes, file.size - 1);
    assert_false(result.good);
    assert_contains(result.warning.message, "EventAuxiliary is lost at index 1");
    for (size_t i = 1; i < 3; i++)
        content.events[i].number = content.events[i].lumi = content.events[i].run = 0;
    assert_same_events(&result.content, &content);
    case_free(&result.content);
    buffer_free(&file);
    case_free(&content);
}

static void what_is_missing_or_passed_over_is_named(void **state)
{
    struct fuzz_case content = make_content(&(struct random){4});
    struct style style = {"ZS", 2000};
    struct buffer file = begin_file(style);
    char long_name[300] = {0};
    put_basket(&file, style, "Events", memset(long_name, 'x', 299), content.events, 1);
    put_basket(&file, style, "Events", "EventAuxiliary", content.events, 2);
    assert_refused(&file, EXIT_BAD_INPUT, "no FEDRawDataCollection");

    put_basket(&file, style, "Events", "FEDRawDataCollection_other__HLT.obj", content.events + 2,
               1);
    put_basket(&file, style, "Events", COLLECTION, content.events, 1);
    assert_refused(&file, EXIT_BAD_INPUT, "is missing; skipped entry 1 of " COLLECTION);

    put_basket(&file, style, "Events", COLLECTION, content.events + 1, 1);
    struct reading result = read_bytes(file.bytes, file.size);
    assert_true(result.good);
    assert_contains(result.warning.message, "not FEDRawDataCollection_other__HLT.obj");
    assert_same_events(&result.content, &(struct fuzz_case){content.events, 2});

    put_basket(&file, style, "Events", COLLECTION, content.events + 2, 1);
    case_free(&result.content);
    result = read_bytes(file.bytes, file.size);
    assert_contains(result.warning.message, "EventAuxiliary is lost at index 2");
    case_free(&result.content);
    buffer_free(&file);
    case_free(&content);
}

static void sizes_are_not_taken_on_trust(void **state)
{
    struct fuzz_case content = make_content(&(struct random){5});
    struct style style = {"QS", 2000};
    struct buffer file = begin_file(style);
    put_basket(&file, style, "Events", COLLECTION, content.events, 1);
    assert_refused(&file, EXIT_BAD_INPUT, "an unknown compression, \"QS\"");
    file.bytes[24 + load_be16(file.bytes + 24 + 14)] = 'Z';
    store(file.bytes + 24 + 6, 4, 200 << 20);
    struct reading result = read_bytes(file.bytes, file.size);
    assert_contains(result.told, "of the record's 209715200 bytes");
    case_free(&result.content);
    store(file.bytes + 24 + 6, 4, UINT32_MAX);
    assert_refused(&file, EXIT_BAD_INPUT, "offset 24: a basket of 4294967295 bytes; the limit");
    store(file.bytes + 24, 4, 0x80000000);
    assert_refused(&file, EXIT_BAD_INPUT, "offset 24: truncated: a free gap needs 2147483648");
    store(file.bytes + 24, 4, 0);
    assert_refused(&file, EXIT_BAD_INPUT, "offset 24: a record cannot have the length 0");
    buffer_free(&file);
    case_free(&content);
}

static void another_collection_is_read_by_its_label(void **state)
{
    struct fuzz_case content = make_content(&(struct random){6});
    struct style style = {0};
    struct buffer file = begin_file(style);
    put_basket(&file, style, "Events", COLLECTION, content.events, 1);
    put_basket(&file, style, "Events", "FEDRawDataCollection_other__HLT.obj", content.events + 1,
               1);
    put_basket(&file, style, "Events", "EventAuxiliary", content.events + 1, 1);
    const char *path = scratch_file("two.root", file.bytes, file.size);
    struct reader reader;
    struct event event = {0};
    struct error error;
    assert_done(reader_open_with(&reader, path, (struct reader_options){"other"}, &error) &&
                    reader_next(&reader, &event, &error) && reader_close(&reader),
                &error);
    assert_same_event(&event, &content.events[1]);
    assert_false(reader_open_with(&reader, path, (struct reader_options){"oth"}, &error));
    assert_contains(error.message,
                    "no raw collection is labelled oth; there is " COLLECTION ", FEDRaw");
    reader_close(&reader);
    event_free(&event);
    buffer_free(&file);
    case_free(&content);
}

static void without_the_usual_collection_the_largest_is_read(void **state)
{
    struct fuzz_case content = make_content(&(struct random){7});
    struct style style = {0};
    struct buffer file = begin_file(style);
    put_basket(&file, style, "Events", "FEDRawDataCollection_few__HLT.obj", &(struct event){0}, 1);
    put_basket(&file, style, "Events", "FEDRawDataCollection_all__HLT.obj", content.events, 1);
    put_basket(&file, style, "Events", "EventAuxiliary", content.events, 1);
    struct reading result = read_bytes(file.bytes, file.size);
    assert_same_events(&result.content, &(struct fuzz_case){content.events, 1});
    assert_contains(result.told, "not FEDRawDataCollection_few__HLT.obj");
    case_free(&result.content);
    buffer_free(&file);
    case_free(&content);
}

#define ROUNDS 3

// Each round is a basket of two events and one of their numbers. `starts` gets the offsets.
static struct buffer make_rounds(struct style style, struct fuzz_case *content,
                                 struct random *random, size_t starts[2 * ROUNDS + 1])
{
    struct buffer file = begin_file(style);
    *content = sound_events(random, 2 * (size_t)ROUNDS);
    for (size_t i = 0; i < content->event_count; i++) {
        event_remove_feds(&content->events[i], SLOTS - 1, FED_MAX_ID);
        add_sound_fed(&content->events[i], SLOTS - 1, 2, random);
    }
    for (size_t i = 0; i < content->event_count; i++) {
        starts[i] = file.size;
        put_basket(&file, style, "Events", i % 2 ? "EventAuxiliary" : COLLECTION,
                   content->events + i - i % 2, 2);
    }
    starts[content->event_count] = file.size;
    return file;
}

static void a_damaged_basket_costs_only_its_own_entries(void **state)
{
    struct random random = {7};
    for (size_t round = 0; round < 120; round++) {
        struct fuzz_case content;
        size_t starts[2 * ROUNDS + 1] = {0}, victim = 2 * (size_t)random_below(&random, ROUNDS);
        struct style style = {algorithms[1 + round % 5], 2000, round & 1};
        struct buffer file = make_rounds(style, &content, &random, starts);
        uint8_t *key = file.bytes + starts[victim];
        size_t kind = round / 5 % 3;
        if (kind == 0)
            memset(key + load_be16(key + 14) + 9, 0xFF, 20); // its data
        else if (kind == 1)
            memset(key, 0, 60); // its key
        else
            key[60] ^= 1; // its branch's name, which nothing but the numbers shows
        char skipped[64];
        snprintf(skipped, sizeof skipped, "skipped entries %zu to %zu of ", victim, victim + 1);
        case_remove_event(&content, victim);
        case_remove_event(&content, victim);

        struct reading result = read_bytes(file.bytes, file.size);
        assert_contains(result.told, skipped);
        assert_same_events(&result.content, &content);
        case_free(&result.content);
        case_free(&content);
        buffer_free(&file);
    }
}

// Both branches lose as many entries, but not the same ones.
static void no_event_gets_the_number_of_another(void **state)
{
    struct fuzz_case content;
    size_t starts[2 * ROUNDS + 1] = {0};
    struct buffer file =
        make_rounds((struct style){"ZS", 2000}, &content, &(struct random){8}, starts);
    memset(file.bytes + starts[1], 0, starts[3] - starts[1]);
    char skipped[64];
    snprintf(skipped, sizeof skipped, "skipped bytes %zu to %zu", starts[1], starts[3] - 1);
    case_remove_event(&content, 2);
    case_remove_event(&content, 2);
    for (size_t i = 0; i < 2; i++)
        content.events[i].number = content.events[i].lumi = content.events[i].run = 0;
    struct reading result = read_bytes(file.bytes, file.size);
    assert_contains(result.told, skipped);
    assert_contains(result.told, "an unknown number of entries from entry 2");
    assert_same_events(&result.content, &content);
    case_free(&result.content);
    case_free(&content);
    buffer_free(&file);
}

static void under_any_hole_a_number_is_right_or_absent(void **state)
{
    struct random random = {13};
    size_t numbered = 0;
    for (int round = 0; round < 400; round++) {
        struct fuzz_case content;
        size_t starts[2 * ROUNDS + 1] = {0};
        struct buffer file = make_rounds((struct style){"ZL", 2000}, &content, &random, starts);
        size_t from = starts[0] + random_below(&random, file.size - starts[0]);
        memset(file.bytes + from, 0, random_magnitude(&random, (uint32_t)(file.size - from)));
        struct reading result = read_bytes(file.bytes, file.size);
        for (size_t i = 0, k = 0; i < result.content.event_count; i++, k++) {
            const struct event *event = &result.content.events[i];
            while (k + 1 < content.event_count && !same_feds(event, &content.events[k]))
                k++;
            assert_true(k < content.event_count && same_feds(event, &content.events[k]));
            assert_true(event->number == 0 || event->number == content.events[k].number);
            numbered += event->number != 0;
        }
        assert_true(result.content.event_count == content.event_count || *result.told);
        case_free(&result.content);
        case_free(&content);
        buffer_free(&file);
    }
    assert_in_range(numbered, 1200, 2400);
}

static void baskets_are_taken_in_the_order_of_their_numbers(void **state)
{
    struct fuzz_case content;
    size_t starts[2 * ROUNDS + 1] = {0};
    struct buffer file = make_rounds((struct style){"ZL", 2000}, &content, &(struct random){9},
                                     starts),
                  moved = {0};
    buffer_append(&moved, file.bytes, starts[0]);
    buffer_append(&moved, file.bytes + starts[5], starts[6] - starts[5]);
    buffer_append(&moved, file.bytes + starts[0], starts[5] - starts[0]);
    assert_reads_as(&moved, &content);
    case_free(&content);
    buffer_free(&moved);
    buffer_free(&file);
}

static void the_whole_entries_of_a_cut_or_damaged_basket_are_kept(void **state)
{
    struct fuzz_case content = make_content(&(struct random){10});
    for (int cut = 0; cut < 2; cut++) {
        struct style style = {"ZL", 40};
        struct buffer file = begin_file(style);
        put_basket(&file, style, "Events", "EventAuxiliary", content.events, 3);
        size_t start = file.size;
        put_basket(&file, style, "Events", COLLECTION, content.events, 3);
        file.bytes[start + load_be16(file.bytes + start + 14) + 20] ^= (uint8_t)!cut;
        struct reading result = read_bytes(file.bytes, file.size - (cut ? 90 : 0));
        assert_contains(result.told,
                        cut ? "; skipped entry 2 of" : "zlib data; skipped entry 0 of");
        assert_same_events(&result.content, &(struct fuzz_case){content.events + !cut, 2});
        case_free(&result.content);
        buffer_free(&file);
    }
    case_free(&content);
}

static void a_file_that_was_never_closed_gives_the_numbers_of_tcds(void **state)
{
    struct fuzz_case content = make_content(&(struct random){11});
    struct style style = {"ZS", 2000};
    struct buffer file = begin_file(style);
    for (size_t i = 0; i < content.event_count; i++) {
        tcds_ensure(&content.events[i]);
        put_basket(&file, style, "Events", COLLECTION, content.events + i, 1);
    }
    store(file.bytes + 12, 4, 24);
    struct reading result = read_bytes(file.bytes, file.size);
    assert_true(result.good);
    assert_contains(result.told, "never closed");
    assert_same_events(&result.content, &content);
    case_free(&result.content);
    case_free(&content);
    buffer_free(&file);
}

static void a_bomb_is_refused_before_any_of_it_is_unpacked(void **state)
{
    struct style style = {"ZS", 2000};
    struct buffer file = begin_file(style);
    for (int i = 0; i < 100; i++) {
        size_t start = file.size;
        put_basket(&file, style, "Events", COLLECTION, &(struct event){0}, 1);
        store(file.bytes + start + 6, 4, 200 << 20);
    }
    assert_refused(&file, EXIT_BAD_INPUT, "unpack to 20971520000; the limit is");
    buffer_free(&file);
}

static void libfuzzer_finds_nothing(void **state)
{
    struct fuzz_case content = make_content(&(struct random){12});
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        struct buffer file = make_file((struct style){algorithms[i], 300, i % 2}, &content);
        add_fuzzing_seed(&file);
        buffer_free(&file);
    }
    case_free(&content);
    check_by_fuzzing(BUILD_FOLDER "/tests/bin/fuzz_root");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_style_is_read),
        cmocka_unit_test(truncation_and_damage_are_refused),
        cmocka_unit_test(events_whose_numbers_are_cut_off_are_kept_with_a_warning),
        cmocka_unit_test(what_is_missing_or_passed_over_is_named),
        cmocka_unit_test(sizes_are_not_taken_on_trust),
        cmocka_unit_test(without_the_usual_collection_the_largest_is_read),
        cmocka_unit_test(another_collection_is_read_by_its_label),
        cmocka_unit_test(a_damaged_basket_costs_only_its_own_entries),
        cmocka_unit_test(no_event_gets_the_number_of_another),
        cmocka_unit_test(under_any_hole_a_number_is_right_or_absent),
        cmocka_unit_test(baskets_are_taken_in_the_order_of_their_numbers),
        cmocka_unit_test(the_whole_entries_of_a_cut_or_damaged_basket_are_kept),
        cmocka_unit_test(a_file_that_was_never_closed_gives_the_numbers_of_tcds),
        cmocka_unit_test(a_bomb_is_refused_before_any_of_it_is_unpacked),
        cmocka_unit_test(libfuzzer_finds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
