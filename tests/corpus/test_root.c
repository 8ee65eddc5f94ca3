// The ROOT reader on files made here, in the forms that no public sample has.
#include "core/bytes.h"
#include "tests/corpus/events.h"

#include <lz4.h>
#include <lzma.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>

#define COLLECTION "FEDRawDataCollection_rawDataCollector__LHC.obj"
#define SLOTS 24

struct style {
    const char *algorithm; // its two letters, or NULL
    size_t chunk_size;
    bool large; // 64-bit offsets
    bool old;   // class checksums and 32-bit event numbers
};

static void store(uint8_t *place, size_t size, uint64_t number)
{
    for (; size--; number >>= 8)
        place[size] = (uint8_t)number;
}

static void put(struct buffer *out, size_t size, uint64_t number)
{
    store(buffer_extend(out, size), size, number);
}

static void put_text(struct buffer *out, const char *text)
{
    if (strlen(text) >= 255)
        put(out, 1, 255);
    put(out, strlen(text) >= 255 ? 4 : 1, strlen(text));
    buffer_print(out, "%s", text);
}

static size_t begin_object(struct buffer *out, uint16_t version)
{
    size_t start = out->size;
    put(out, 6, version);
    put(out, version ? 0 : 4, 0xC0FFEE);
    return start;
}

static void end_object(struct buffer *out, size_t start)
{
    store(out->bytes + start, 4, 0x40000000 | (out->size - start - 4));
}

static void put_collection(struct buffer *out, const struct event *event, bool old)
{
    size_t collection = begin_object(out, old ? 0 : 11);
    end_object(out, begin_object(out, old ? 0 : 10));
    size_t vector = begin_object(out, 0x4009);
    put(out, old ? 6 : 2, old ? 0xC0FFEE : 10);
    put(out, 4, SLOTS);
    size_t slots = begin_object(out, 9);
    for (uint32_t id = 0; id < SLOTS; id++) {
        const struct fed *fed = event_find_fed(event, id);
        put(out, 4, fed ? fed->block.size : 0);
        if (fed)
            buffer_append(out, fed->block.bytes, fed->block.size);
    }
    end_object(out, slots);
    end_object(out, vector);
    end_object(out, collection);
}

static void put_identity(struct buffer *out, const struct event *event, bool old)
{
    end_object(out, begin_object(out, 10));
    size_t id = begin_object(out, old ? 0 : 11);
    put(out, 4, event->run);
    put(out, 4, event->lumi);
    put(out, old ? 4 : 8, event->number);
    end_object(out, id);
    put(out, 8, 0);
}

static void put_chunk(struct buffer *out, const char *algorithm, const uint8_t *data, size_t size)
{
    uint8_t room[4096];
    size_t packed = sizeof room;
    if (strcmp(algorithm, "ZL") == 0) {
        assert_int_equal(compress(room, &packed, data, size), Z_OK);
    } else if (strcmp(algorithm, "XZ") == 0) {
        packed = 0;
        assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, data, size, room,
                                                 &packed, sizeof room),
                         LZMA_OK);
    } else if (strcmp(algorithm, "L4") == 0) {
        packed = 8 + (size_t)LZ4_compress_default((const char *)data, (char *)room + 8, (int)size,
                                                  sizeof room - 8);
        store(room, 8, XXH64(room + 8, packed - 8, 0));
    } else {
        packed = ZSTD_compress(room, sizeof room, data, size, 4);
    }
    buffer_print(out, "%s\1", algorithm);
    buffer_append(out, &packed, 3);
    buffer_append(out, &size, 3);
    buffer_append(out, room, packed);
}

static void put_basket(struct buffer *file, struct style style, const char *tree,
                       const char *branch, const struct event *events, size_t count)
{
    size_t start = file->size;
    buffer_extend(file, style.large ? 34 : 26);
    put_text(file, "TBasket");
    put_text(file, branch);
    put_text(file, tree);
    buffer_extend(file, 19);
    size_t key_size = file->size - start;

    struct buffer body = {0}, table = {0};
    put(&table, 4, count + 1);
    for (size_t i = 0; i < count; i++) {
        put(&table, 4, key_size + body.size);
        (strcmp(branch, "EventAuxiliary") != 0 ? put_collection : put_identity)(&body, &events[i],
                                                                                style.old);
    }
    put(&table, 4, 0);
    store(file->bytes + file->size - 9, 4, count);
    store(file->bytes + file->size - 5, 4, key_size + body.size);
    buffer_append(&body, table.bytes, table.size);

    for (size_t done = 0; style.algorithm && done < body.size; done += style.chunk_size)
        put_chunk(file, style.algorithm, body.bytes + done,
                  MIN(style.chunk_size, body.size - done));
    // As in ROOT, equal sizes mean that the body is stored as it is.
    if (!style.algorithm || file->size - start - key_size == body.size) {
        buffer_resize(file, start + key_size);
        buffer_append(file, body.bytes, body.size);
    }
    store(file->bytes + start, 4, file->size - start);
    store(file->bytes + start + 4, 2, style.large ? 1004 : 4);
    store(file->bytes + start + 6, 4, body.size);
    store(file->bytes + start + 14, 2, key_size);
    store(file->bytes + 12, style.large ? 8 : 4, file->size);
    buffer_free(&body);
    buffer_free(&table);
}

static struct buffer begin_file(struct style style)
{
    struct buffer file = {0};
    buffer_print(&file, "root");
    put(&file, 4, style.large ? 1062400 : 62400);
    put(&file, 4, 24);
    buffer_resize(&file, 24);
    return file;
}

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

static const char *const algorithms[] = {NULL, "ZL", "ZS", "XZ", "L4"};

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
    assert_contains(result.warning.message, "event number are lost");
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
    assert_refused(&file, EXIT_BAD_INPUT, "too few entries of " COLLECTION);

    put_basket(&file, style, "Events", COLLECTION, content.events + 1, 1);
    struct reading result = read_bytes(file.bytes, file.size);
    assert_true(result.good);
    assert_contains(result.warning.message, "not FEDRawDataCollection_other__HLT.obj");
    assert_same_events(&result.content, &(struct fuzz_case){content.events, 2});

    put_basket(&file, style, "Events", COLLECTION, content.events + 2, 1);
    assert_refused(&file, EXIT_BAD_INPUT, "too few entries of EventAuxiliary");
    case_free(&result.content);
    buffer_free(&file);
    case_free(&content);
}

static void sizes_are_not_taken_on_trust(void **state)
{
    struct fuzz_case content = make_content(&(struct random){5});
    struct style style = {"CS", 2000};
    struct buffer file = begin_file(style);
    put_basket(&file, style, "Events", COLLECTION, content.events, 1);
    assert_refused(&file, EXIT_BAD_INPUT, "an unknown compression, \"CS\"");
    file.bytes[24 + load_be16(file.bytes + 24 + 14)] = 'Z';
    store(file.bytes + 24 + 6, 4, 200 << 20);
    assert_refused(&file, EXIT_BAD_INPUT, "of the record's 209715200 bytes");
    store(file.bytes + 24 + 6, 4, UINT32_MAX);
    assert_refused(&file, EXIT_BAD_INPUT, "offset 24: a basket of 4294967295 bytes; the limit");
    store(file.bytes + 24, 4, 0x80000000);
    assert_refused(&file, EXIT_BAD_INPUT, "offset 24: truncated: a free gap needs 2147483648");
    store(file.bytes + 24, 4, 0);
    assert_refused(&file, EXIT_BAD_INPUT, "offset 24: a record cannot have the length 0");
    buffer_free(&file);
    case_free(&content);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_style_is_read),
        cmocka_unit_test(truncation_and_damage_are_refused),
        cmocka_unit_test(events_whose_numbers_are_cut_off_are_kept_with_a_warning),
        cmocka_unit_test(what_is_missing_or_passed_over_is_named),
        cmocka_unit_test(sizes_are_not_taken_on_trust),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
