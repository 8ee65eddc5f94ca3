#include "core/bytes.h"
#include "corpus/frd.h"
#include "corpus/tcds.h"
#include "tests/corpus/events.h"

#include <zlib.h>
#include <zstd.h>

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
    assert_int_equal(frd_crc32c((const uint8_t[32]){0}, 32), 0x8A9136AA);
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
        bool padded = version == 3 || version == 4;
        assert_int_equal(check_every_truncation(&file, &content), content.event_count - !padded);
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

enum harm { GARBAGE_BEFORE, BAD_VERSION, BAD_SIZE, BAD_TRAILER, CUT_SHORT, HARM_COUNT };

// Harms the last record of the file, which starts at `start`.
static void do_harm(struct buffer *file, size_t start, uint32_t version, enum harm harm,
                    struct random *random)
{
    size_t end = file->size - (version == 3 || version == 4 ? 12 : 0);
    if (harm == BAD_VERSION)
        file->bytes[start] = 0x77;
    else if (harm == BAD_SIZE)
        file->bytes[start + (version == 4 ? 20 : 16) + random_below(random, 4)] += 9;
    else if (harm == BAD_TRAILER)
        file->bytes[end - 2] = 0x7f;
    else
        buffer_resize(file, start + 1 + random_below(random, end - start - 9));
}

static void every_whole_event_is_salvaged_and_the_rest_is_named(void **state)
{
    struct random random = {8};
    for (uint32_t round = 0; round < 500; round++) {
        uint32_t version = 2 + round % 5, victim = random_below(&random, 4);
        enum harm harm = round / 5 % HARM_COUNT;
        // Version 2 needs no trailers, and nothing would show where its table was cut.
        if (version == 2 && harm >= BAD_TRAILER)
            continue;
        struct fuzz_case content = sound_events(&random, 5);
        struct buffer file =
            make_file(&(struct fuzz_case){content.events, victim}, (int)round % 3, version);
        size_t start = file.size;
        if (harm == GARBAGE_BEFORE) {
            for (uint32_t count = random_magnitude(&random, 100000); count; count--)
                *buffer_extend(&file, 1) = (uint8_t)(0x80 | random_next(&random));
        } else {
            put_event(&file, &content.events[victim], version);
            do_harm(&file, start, version, harm, &random);
            case_remove_event(&content, victim);
        }
        char skipped[64];
        snprintf(skipped, sizeof skipped, "; skipped bytes %zu to %zu", start, file.size - 1);
        for (size_t i = victim; i < content.event_count; i++)
            put_event(&file, &content.events[i], version);

        struct reading result = read_bytes(file.bytes, file.size);
        assert_contains(result.told, skipped);
        if (result.counts[NOTICE_DAMAGE] + result.counts[NOTICE_REFUSAL] != 1)
            fail_msg("round %u: %s", round, result.told);
        assert_same_events(&result.content, &content);
        case_free(&result.content);
        case_free(&content);
        buffer_free(&file);
    }
}

static void wrong_padding_or_a_wrong_file_header_costs_no_event(void **state)
{
    static const struct {
        size_t offset;
        uint32_t value;
        const char *told;
    } rows[] = {{8, 24, "offset 8: the file header gives its size as 24"},
                {0, 0, "no header opens the file; skipped bytes 0 to 31"},
                {52, 30, "not an event header"},
                {52, 100000, "truncated: the padding needs 100000"},
                {52, UINT32_MAX, "padding cannot have 4294967295 bytes"}};
    struct fuzz_case content = sound_events(&(struct random){9}, 3);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct buffer file = make_file(&content, 2, 3);
        store_le32(file.bytes + rows[i].offset, rows[i].value);
        struct reading result = read_bytes(file.bytes, file.size);
        assert_contains(result.told, rows[i].told);
        assert_same_events(&result.content, &content);
        case_free(&result.content);
        buffer_free(&file);
    }
    case_free(&content);
}

// Adds one gzip member or zstd frame.
static void pack(struct buffer *out, const uint8_t *bytes, size_t size, bool gzip)
{
    size_t start = out->size, room = size + 1024;
    z_stream stream = {
        .next_in = (uint8_t *)bytes, .avail_in = (uInt)size, .avail_out = (uInt)room};
    stream.next_out = buffer_extend(out, room);
    if (gzip) {
        deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
        assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
        deflateEnd(&stream);
    }
    buffer_resize(out, start + (gzip ? stream.total_out
                                     : ZSTD_compress(stream.next_out, room, bytes, size, 3)));
}

static void packed_files_read_like_plain_ones(void **state)
{
    struct random random = {10};
    for (int round = 0; round < 20; round++) {
        struct fuzz_case content = sound_events(&random, 6);
        add_sound_fed(&content.events[2], 1023, random_magnitude(&random, 30000), &random);
        struct buffer plain = make_file(&content, round % 3, 3 + (uint32_t)round % 4), file = {0};
        bool gzip = round < 10;
        size_t part = plain.size - 20;
        pack(&file, plain.bytes, part, gzip);
        size_t first_size = file.size;
        pack(&file, plain.bytes + part, plain.size - part, gzip);
        assert_reads_as(&file, &content);

        struct reading result = read_bytes(file.bytes, first_size + 5);
        assert_contains(result.told, "; skipped unpacked bytes ");
        assert_contains(result.told,
                        gzip ? "its gzip data is cut off" : "its zstd data is cut off");
        assert_same_events(&result.content, &(struct fuzz_case){content.events, 5});
        case_free(&result.content);
        case_free(&content);
        buffer_free(&plain);
        buffer_free(&file);
    }
}

static void bombs_are_refused(void **state)
{
    struct buffer plain = {0}, frame = {0};
    const char *causes[] = {"the limit of 4 events a byte", "reached its limit of 268435456 bytes"};
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        buffer_resize(&plain, 0);
        buffer_resize(&plain, 24 << 18);
        for (size_t offset = 0; offset < plain.size && i == 0; offset += 24)
            plain.bytes[offset] = 6;
        buffer_resize(&frame, 0);
        pack(&frame, plain.bytes, plain.size, false);
        struct buffer file = {0};
        pack(&file, (const uint8_t[24]){6}, 24, false);
        for (int copy = 0; copy < 50; copy++)
            buffer_append(&file, frame.bytes, frame.size);
        struct reading result = read_bytes(file.bytes, file.size);
        assert_contains(result.told, causes[i]);
        assert_int_equal(result.counts[NOTICE_REFUSAL], 1);
        case_free(&result.content);
        buffer_free(&file);
    }
    buffer_free(&plain);
    buffer_free(&frame);
}

static void libfuzzer_finds_nothing(void **state)
{
    struct fuzz_case content = sound_events(&(struct random){11}, 2);
    for (uint32_t version = 2; version <= 6; version++) {
        struct buffer file = make_file(&content, (int)version % 3, version), packed = {0};
        pack(&packed, file.bytes, file.size, version % 2);
        add_fuzzing_seed(&file);
        add_fuzzing_seed(&packed);
        buffer_free(&file);
        buffer_free(&packed);
    }
    case_free(&content);
    check_by_fuzzing(BUILD_FOLDER "/tests/bin/fuzz_frd");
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
        cmocka_unit_test(every_whole_event_is_salvaged_and_the_rest_is_named),
        cmocka_unit_test(wrong_padding_or_a_wrong_file_header_costs_no_event),
        cmocka_unit_test(packed_files_read_like_plain_ones),
        cmocka_unit_test(bombs_are_refused),
        cmocka_unit_test(libfuzzer_finds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
