#include "core/bytes.h"
#include "corpus/frd.h"
#include "corpus/tcds.h"
#include "tests/corpus/events.h"

#include <zlib.h>

static void put(struct buffer *file, uint32_t field)
{
    store_le32(buffer_extend(file, 4), field);
}

// Written from the format's description, apart from the product's writer.
static void put_event(struct buffer *file, const struct event *event, uint32_t version)
{
    struct buffer payload = {0};
    for (size_t i = 0; i < event->fed_count; i++)
        buffer_append(&payload, event->feds[i].block.bytes, event->feds[i].block.size);
    bool padded = version == 3 || version == 4;
    put(file, version == 6 ? 0x10006 : version);
    put(file, event->run);
    put(file, event->lumi);
    put(file, (uint32_t)event->number);
    if (version == 4)
        put(file, (uint32_t)(event->number >> 32));
    for (uint32_t id = 0; version == 2 && id < 1024; id++)
        put(file, event_find_fed(event, id) ? (uint32_t)event_find_fed(event, id)->block.size : 0);
    if (version > 2)
        put(file, (uint32_t)payload.size);
    if (padded)
        put(file, 12);
    if (version > 2)
        put(file, padded ? (uint32_t)adler32_z(1, payload.bytes, payload.size)
                         : frd_crc32c(payload.bytes, payload.size));
    buffer_append(file, payload.bytes, payload.size);
    buffer_extend(file, padded ? 12 : 0);
    buffer_free(&payload);
}

// The file header is of version 1 or 2, or absent for 0.
static struct buffer make_file(const struct fuzz_case *content, int header, uint32_t version)
{
    struct buffer file = {0};
    size_t header_size = header ? 16 + 8 * (size_t)header : 0;
    if (header)
        buffer_print(&file, "RAW_000%d%c", header, (char)header_size);
    buffer_resize(&file, header_size);
    for (size_t i = 0; i < content->event_count; i++)
        put_event(&file, &content->events[i], version);
    if (header)
        store_le64(file.bytes + header_size - 8, file.size);
    return file;
}

static void the_checksum_is_crc32c(void **state)
{
    assert_int_equal(frd_crc32c((const uint8_t *)"123456789", 9), 0xE3069283);
}

static void every_version_is_read_under_every_file_header(void **state)
{
    struct random random = {1};
    for (uint32_t version = 2; version <= 6; version++) {
        for (int header = 0; header <= 2; header++) {
            struct fuzz_case content = sound_events(&random, 4);
            content.events[1].number |= version == 4 ? UINT64_C(5) << 40 : 0;
            event_remove_feds(&content.events[2], 0, FED_MAX_ID);
            struct buffer file = make_file(&content, header, version);
            assert_reads_as(&file, &content);
            buffer_free(&file);
            case_free(&content);
        }
    }
}

static void truncation_and_damage_are_refused(void **state)
{
    struct random random = {2};
    for (uint32_t version = 2; version <= 6; version++) {
        struct fuzz_case content = sound_events(&random, version == 2 ? 1 : 3);
        struct buffer file = make_file(&content, 1 + (int)version % 2, version);
        assert_int_equal(check_every_truncation(&file, &content), content.event_count - 1);
        check_random_damage(&file, 500);
        buffer_free(&file);
        case_free(&content);
    }
}

static void a_bad_checksum_is_only_a_warning(void **state)
{
    struct random random = {3};
    struct fuzz_case content = sound_events(&random, 2);
    for (uint32_t version = 3; version <= 6; version++) {
        struct buffer file = make_file(&content, 2, version);
        file.bytes[32 + 32 + 5] ^= 1;
        struct reading result = read_bytes(file.bytes, file.size);
        assert_true(result.good);
        assert_int_equal(result.content.event_count, 2);
        assert_contains(result.warning.message, "input: offset 32: event ");
        assert_contains(result.warning.message, "checksum");
        case_free(&result.content);
        buffer_free(&file);
    }
    case_free(&content);
}

static void bad_lengths_and_versions_are_named(void **state)
{
    static const struct {
        size_t offset;
        uint32_t value;
        enum exit_status status;
        const char *cause;
    } rows[] = {
        {4, 0x33303030, EXIT_UNSUPPORTED, "RAW_0003"},
        {8, 24, EXIT_BAD_INPUT, "offset 8: the file header gives its size as 24"},
        {32, 7, EXIT_BAD_INPUT, "offset 32: not an event header"},
        {48, 0xFFFFFFF0, EXIT_BAD_INPUT, "offset 32: an event of 4294967280 bytes; the limit"},
        {48, 1 << 26, EXIT_BAD_INPUT, "offset 56: truncated: the event's payload needs 67108864"},
        {48, 4, EXIT_BAD_INPUT, "offset 56: 4 bytes before the first FED"},
        {76, 0xA0000000, EXIT_BAD_INPUT, "offset 72: a FED trailer gives a length of 0"},
        {76, 0xA0000004, EXIT_BAD_INPUT, "length of 32 bytes where 24 remain"},
    };
    struct event event = {0};
    add_sound_fed(&event, 600, 1, &(struct random){4});
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct buffer file = make_file(&(struct fuzz_case){&event, 1}, 2, 6);
        store_le32(file.bytes + rows[i].offset, rows[i].value);
        assert_refused(&file, rows[i].status, rows[i].cause);
        buffer_free(&file);
    }
    event_free(&event);
}

static void a_file_may_be_only_a_header_or_never_have_been_closed(void **state)
{
    struct fuzz_case content = {0};
    struct buffer file = make_file(&content, 2, 6);
    assert_reads_as(&file, &content);
    content = sound_events(&(struct random){5}, 1);
    store_le64(file.bytes + 24, 0);
    put_event(&file, &content.events[0], 5);
    assert_reads_as(&file, &content);
    buffer_free(&file);
    case_free(&content);
}

static void written_events_come_back_with_their_64_bit_numbers(void **state)
{
    struct random random = {6};
    const size_t count = 100;
    struct fuzz_case content = sound_events(&random, count);
    struct frd_file file = {0};
    struct error error;
    for (size_t i = 0; i < count; i++) {
        struct event *event = &content.events[i];
        event->number = random_next(&random);
        tcds_ensure(event);
        event_swap_feds(event, 0, random_below(&random, event->fed_count));
        tcds_ensure(event);
        assert_done(frd_append(&file, event, &error), &error);
    }
    assert_int_equal(load_le32(file.bytes.bytes + 12), count);
    assert_reads_as(&file.bytes, &content);
    buffer_free(&file.bytes);
    case_free(&content);
}

static void the_tcds_record_has_the_fields_that_stock_readers_use(void **state)
{
    struct event event = {.run = 1, .lumi = 254, .number = 0x123456789A};
    tcds_ensure(&event);
    const struct buffer *block = &event_find_fed(&event, 1024)->block;
    assert_int_equal(block->size, 952);
    assert_int_equal(fed_read_header(block).trigger_type, 1);
    assert_int_equal(load_le32(block->bytes + 68), 254);
    assert_int_equal(load_le64(block->bytes + 80) >> 16, 253 << 18);
    assert_int_equal(load_le64(block->bytes + 96), 0x123456789A);
    event_free(&event);
}

static void assert_not_carried(struct event *event, const char *cause)
{
    struct frd_file file = {0};
    struct error error;
    assert_false(frd_append(&file, event, &error));
    assert_int_equal(error.status, EXIT_UNSUPPORTED);
    assert_contains(error.message, cause);
    assert_int_equal(file.bytes.size + file.event_count, 0);
    event_free(event);
}

static void what_cannot_be_carried_is_refused(void **state)
{
    struct random random = {7};
    struct event event = {0};
    buffer_resize(&event_add_fed(&event, 5)->block, 7);
    assert_not_carried(&event, "FED 5: its 7 bytes are not whole words");
    buffer_resize(&event_add_fed(&event, 5)->block, 16);
    assert_not_carried(&event, "16 bytes and its trailer says 0");
    add_sound_fed(&event, 4096, 1, &random);
    assert_not_carried(&event, "FED 4096: its header says FED 0");
    add_sound_fed(&event, 1024, 1, &random);
    assert_not_carried(&event, "a TCDS record of 24 bytes");
    add_sound_fed(&event, 1024, 117, &random);
    add_sound_fed(&event, 1025, 117, &random);
    assert_not_carried(&event, "FED 1025: a second TCDS record");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_is_crc32c),
        cmocka_unit_test(every_version_is_read_under_every_file_header),
        cmocka_unit_test(truncation_and_damage_are_refused),
        cmocka_unit_test(a_bad_checksum_is_only_a_warning),
        cmocka_unit_test(bad_lengths_and_versions_are_named),
        cmocka_unit_test(a_file_may_be_only_a_header_or_never_have_been_closed),
        cmocka_unit_test(written_events_come_back_with_their_64_bit_numbers),
        cmocka_unit_test(the_tcds_record_has_the_fields_that_stock_readers_use),
        cmocka_unit_test(what_cannot_be_carried_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
