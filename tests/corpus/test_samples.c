// The readers on public CMS files, against values that were decoded from them independently.
#include "core/bytes.h"
#include "corpus/frd.h"
#include "tests/corpus/events.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

static struct fuzz_case read_sample(const char *name, size_t event_count)
{
    struct reading result = read_path(sample_path(name));
    assert_done(result.good, &result.error);
    assert_string_equal(result.warning.message, "");
    assert_int_equal(result.content.event_count, event_count);
    return result.content;
}

// A table of numbers under one line of titles.
static FILE *open_table(const char *name)
{
    FILE *table = fopen(sample_path(name), "r");
    char titles[256];
    assert_true(table && fgets(titles, sizeof titles, table));
    return table;
}

static void assert_row(FILE *table, const uint64_t *values, size_t count)
{
    char line[256], *next = line;
    assert_non_null(fgets(line, sizeof line, table));
    for (size_t i = 0; i < count; i++)
        assert_int_equal(values[i], strtoull(next, &next, 0));
    assert_string_equal(next, "\n");
}

static void close_table(FILE *table)
{
    assert_int_equal(fgetc(table), EOF);
    fclose(table);
}

static uint16_t stored_crc(const struct buffer *block)
{
    return load_le16(block->bytes + block->size - 6);
}

struct sums {
    uint32_t crc32c, adler32;
};

static struct sums sum_blocks(const struct event *event)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < event->fed_count; i++)
        buffer_append(&joined, event->feds[i].block.bytes, event->feds[i].block.size);
    struct sums sums = {frd_crc32c(joined.bytes, joined.size),
                        (uint32_t)adler32_z(1, joined.bytes, joined.size)};
    buffer_free(&joined);
    return sums;
}

static void the_2011_event_has_all_its_feds(void **state)
{
    struct fuzz_case sample = read_sample("raw/rawData_old_format_CMSSW_4_2_8.root", 1);
    const struct event *event = &sample.events[0];
    assert_true(event->run == 180250 && event->lumi == 1 && event->number == 76189);
    assert_int_equal(event->fed_count, 628);
    assert_int_equal(event_size(event), 363112);
    assert_int_equal(sum_blocks(event).crc32c, 0x454FA878);
    assert_int_equal(sum_blocks(event).adler32, 0x1808AB3D);

    FILE *table = open_table("raw/rawData_old_format_CMSSW_4_2_8.feds.tsv");
    for (size_t i = 0; i < event->fed_count; i++) {
        const struct buffer *block = &event->feds[i].block;
        struct fed_header header = fed_read_header(block);
        uint64_t row[] = {event->feds[i].id, block->size,
                          header.level1_id,  header.bunch_crossing,
                          stored_crc(block), fed_crc(block->bytes, block->size)};
        assert_row(table, row, COUNT_OF(row));
        assert_int_equal(row[4] == row[5], event->feds[i].id != 1023);
    }
    close_table(table);
    case_free(&sample);
}

static void the_64_forward_events_have_their_numbers_and_checksums(void **state)
{
    struct fuzz_case sample = read_sample("raw/run284928.root", 64);
    FILE *table = open_table("raw/run284928.events.tsv");
    size_t size_counts[3] = {0};
    for (size_t entry = 0; entry < sample.event_count; entry++) {
        const struct event *event = &sample.events[entry];
        struct sums sums = sum_blocks(event);
        uint64_t row[] = {entry,       EVENT_ID(event), event->fed_count, event_size(event),
                          sums.crc32c, sums.adler32};
        assert_row(table, row, COUNT_OF(row));
        for (size_t i = 0; i < event->fed_count; i++) {
            const struct buffer *block = &event->feds[i].block;
            assert_int_equal(event->feds[i].id, 1118 + i);
            assert_int_equal(fed_crc(block->bytes, block->size), stored_crc(block));
            assert_in_range(block->size, 1952, 1968);
            size_counts[(block->size - 1952) / 8]++;
        }
    }
    close_table(table);
    assert_true(size_counts[0] == 378 && size_counts[1] == 1 && size_counts[2] == 5);

    static const uint16_t first_crcs[] = {0xCB7F, 0xDAC1, 0x128D, 0xFE0E, 0xE712, 0x9F44};
    for (size_t i = 0; i < COUNT_OF(first_crcs); i++)
        assert_int_equal(stored_crc(&sample.events[0].feds[i].block), first_crcs[i]);
    assert_int_equal(fed_read_header(&sample.events[0].feds[0].block).level1_id, 3468734);
    assert_int_equal(fed_read_header(&sample.events[0].feds[0].block).bunch_crossing, 2297);
    case_free(&sample);
}

static void files_of_recent_releases_are_read(void **state)
{
    static const char *const names[] = {
        "raw/testFEDRawDataCollection_CMSSW_13_0_0_split_0.root",
        "raw/testFEDRawDataCollection_CMSSW_13_1_0_pre3_split_0.root"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct fuzz_case sample = read_sample(names[i], 1);
        struct event expected = {.run = 1, .lumi = 1, .number = 1};
        buffer_append(&event_add_fed(&expected, 0)->block, "\0\1\2\3\4\5\6\7", 8);
        buffer_append(&event_add_fed(&expected, 3)->block, "defghijk", 8);
        assert_same_event(&sample.events[0], &expected);
        event_free(&expected);
        case_free(&sample);
    }
}

static void a_real_event_gives_the_frd_headers_that_the_format_prescribes(void **state)
{
    static const uint8_t headers[] = {
        0x52, 0x41, 0x57, 0x5f, 0x30, 0x30, 0x30, 0x32, 0x20, 0x00, 0x00, 0x00, 0x01, 0x00,
        0x00, 0x00, 0x00, 0x59, 0x04, 0x00, 0x04, 0x00, 0x00, 0x00, 0xf8, 0x2d, 0x00, 0x00,
        0x00, 0x00, 0x00, 0x00, 0x06, 0x00, 0x00, 0x00, 0x00, 0x59, 0x04, 0x00, 0x04, 0x00,
        0x00, 0x00, 0xbe, 0xed, 0x34, 0x00, 0xc0, 0x2d, 0x00, 0x00, 0x7d, 0x46, 0x5e, 0x77};
    struct fuzz_case sample = read_sample("raw/run284928.root", 64);
    struct frd_file file = {.run = 284928, .lumi = 4};
    struct error error;
    assert_done(frd_append(&file, &sample.events[0], &error), &error);
    assert_int_equal(file.bytes.size, sizeof headers + 11712);
    assert_memory_equal(file.bytes.bytes, headers, sizeof headers);
    assert_reads_as(&file.bytes, &(struct fuzz_case){sample.events, 1});
    buffer_free(&file.bytes);
    case_free(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_2011_event_has_all_its_feds),
        cmocka_unit_test(the_64_forward_events_have_their_numbers_and_checksums),
        cmocka_unit_test(files_of_recent_releases_are_read),
        cmocka_unit_test(a_real_event_gives_the_frd_headers_that_the_format_prescribes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
