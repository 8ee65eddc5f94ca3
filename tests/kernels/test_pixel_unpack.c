#include "core/bytes.h"
#include "core/file.h"
#include "core/memory.h"
#include "kernels/runtime/raw.h"
#include "tests/kernels/pixel_rig.h"

// By default, links 1 to 8 of FED 1200 serve a module of layer 1 and link 48 is free; every link
// of FED 1296 serves a disk.
#define GOOD_WORD pixel_word(1, 1, 0, 200)

static void assert_report(uint32_t fed, uint32_t word, uint32_t code)
{
    assert_int_equal(stage.counts.errors, code != 0);
    if (code) {
        assert_int_equal(stage.errors[0].code, code);
        assert_int_equal(stage.errors[0].fed, fed);
        assert_int_equal(stage.errors[0].word, word);
    }
}

static void words_that_are_no_hits_get_their_codes(void **state)
{
    static const struct {
        uint32_t fed, link, roc, address, code;
    } cases[] = {
        {1200, 1, 25, 0, 25},          {1200, 48, 25, 0, 0},      {1200, 0, 26, 0, 0},
        {1200, 0, 27, 0, 0},           {1200, 1, 28, 0, 28},      {1200, 1, 29, 1 << 12, 29},
        {1200, 1, 29, 0, 0},           {1200, 1, 30, 1, 40},      {1200, 1, 30, 8, 30},
        {1200, 1, 30, 2, 0},           {1200, 1, 31, 0, 31},      {1200, 0, 1, 0, 35},
        {1200, 48, 1, 0, 35},          {1296, 49, 1, 2, 35},      {1349, 48, 8, 2, 35},
        {1200, 1, 0, 0, 36},           {1200, 1, 3, 0, 36},       {1296, 1, 9, 2, 36},
        {1296, 48, 24, 2, 36},         {1200, 1, 1, 52 << 7, 37}, {1200, 1, 1, 80, 37},
        {1296, 1, 1, 26 << 8 | 2, 37}, {1296, 1, 1, 1, 37},       {1296, 1, 1, 162, 37},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct event event = {0};
        uint32_t word = pixel_word(cases[i].link, cases[i].roc, cases[i].address, 100);
        add_words(&event, cases[i].fed, &word, 1);
        run_stage(&event);
        assert_int_equal(stage.counts.digis, 0);
        assert_report(cases[i].fed, word, cases[i].code);
        event_free(&event);
    }
}

static void damaged_framing_gets_its_codes(void **state)
{
    // The block is a header, two words with two hits each, and a trailer.
    static const struct {
        size_t byte;
        uint8_t flip;
        size_t size;
        uint32_t code, digis;
    } cases[] = {
        {0, 0, 32, 0, 4},      {1, 0x01, 32, 32, 4}, {31, 0x10, 32, 33, 4}, {28, 0x01, 32, 34, 4},
        {24, 0x04, 32, 39, 0}, {0, 0x08, 32, 0, 2},  {24, 0x08, 32, 0, 2},  {0, 0, 31, 34, 0},
        {0, 0, 8, 34, 0},      {0, 0, 1, 34, 0},     {0, 0, 0, 0, 0},
    };
    const uint32_t words[] = {GOOD_WORD, GOOD_WORD, GOOD_WORD, GOOD_WORD};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct event event = {0};
        struct buffer *block = &add_words(&event, 1200, words, COUNT_OF(words))->block;
        block->bytes[cases[i].byte] ^= cases[i].flip;
        buffer_resize(block, cases[i].size);
        run_stage(&event);
        assert_int_equal(stage.counts.digis, cases[i].digis);
        assert_report(1200, 0, cases[i].code);
        event_free(&event);
    }
}

static void a_chip_marked_bad_is_ignored(void **state)
{
    static struct pixel_conditions conditions;
    conditions = *CONDITIONS;
    conditions.slots[pixel_slot_index(1200, 1, 1)].bad = true;
    use_conditions(&conditions);
    struct event event = {0};
    add_words(&event, 1200, (uint32_t[]){GOOD_WORD, pixel_word(1, 2, 0, 99)}, 2);
    run_stage(&event);
    assert_true(stage.counts.digis == 1 && stage.counts.errors == 0);
    assert_int_equal(stage.digis[0].pixel.adc, 99);
    event_free(&event);
}

static void feds_beyond_the_limit_are_counted(void **state)
{
    struct event event = {0};
    for (uint32_t i = 0; i < RAW_MOST_FEDS + 3; i++)
        add_words(&event, 1200, (uint32_t[]){GOOD_WORD}, 1);
    run_stage(&event);
    assert_int_equal(stage.dropped_feds, 3);
    assert_int_equal(stage.counts.repeated, RAW_MOST_FEDS - 1);
    assert_int_equal(hit_count(), 1);
    event_free(&event);
}

// After the cabling table come a count, the words, and the FED of each pair of words.
static struct event event_of_dump(const char *path)
{
    struct buffer dump = {0};
    struct error error;
    assert_done(file_read(path, 2 << 20, &dump, &error), &error);
    size_t count = load_le32(dump.bytes + 1440128);
    const uint32_t *words = (const uint32_t *)(dump.bytes + 1440132);
    const uint8_t *feds = (const uint8_t *)(words + count);
    struct event event = {0};
    for (size_t first = 0, end = 0; first < count / 2; first = end) {
        while (end < count / 2 && feds[end] == feds[first])
            end++;
        add_words(&event, PIXEL_FIRST_FED + feds[first], words + 2 * first, 2 * (end - first));
    }
    buffer_free(&dump);
    return event;
}

static void assert_digis_of_dump(void)
{
    static const uint32_t expected_layers[PIXEL_LAYERS] = {9140, 5980, 5085, 3892, 1869,
                                                           1791, 1735, 2068, 2421, 2303};
    uint32_t layers[PIXEL_LAYERS] = {0}, rows = 0, columns = 0, adcs = 0, in_busiest = 0;
    for (uint32_t i = 0; i < stage.counts.digis; i++) {
        struct pixel pixel = stage.digis[i].pixel;
        layers[pixel_layer_of(pixel.module)]++;
        rows += pixel.row;
        columns += pixel.column;
        adcs += pixel.adc;
        in_busiest += pixel.module == 631;
    }
    assert_memory_equal(layers, expected_layers, sizeof layers);
    assert_int_equal(rows, 2889119);
    assert_int_equal(columns, 7150976);
    assert_int_equal(adcs, 3707512);
    assert_int_equal(in_busiest, 413);
}

static void the_public_event_unpacks_with_its_own_cabling(void **state)
{
    static struct pixel_conditions real;
    struct conditions_error error;
    bool found;
    assert_done(pixel_load_conditions(sample_path("raw"), &real, &found, &error), &error);
    assert_true(found);
    use_conditions(&real);
    struct event event = event_of_dump(sample_path("raw/pixel-phase1-dump.bin"));
    assert_int_equal(event.fed_count, 108);

    // Each module is in one piece, so the defect changes nothing.
    const defect_set defects[] = {0, DEFECT_BIT(DEFECT_PIXEL_SPLIT_MODULE)};
    for (size_t i = 0; i < COUNT_OF(defects); i++) {
        assert_true(try_stage(&event, defects[i]));
        assert_int_equal(stage.counts.digis, 36284);
        assert_int_equal(stage.counts.modules, 1699);
        assert_int_equal(stage.counts.clusters, 9614);
        assert_int_equal(stage.counts.errors + stage.counts.repeated + stage.counts.truncated, 0);
        assert_digis_of_dump();
    }

    const uint8_t *first_words = event_find_fed(&event, 1200)->block.bytes + FED_WORD;
    const uint32_t words[] = {load_le32(first_words), load_le32(first_words + 4)};
    assert_true(words[0] == 0x6C231940 && words[1] == 0x6850313E);
    event_free(&event);
    add_words(&event, 1200, words, 2);
    run_stage(&event);
    const struct pixel expected[] = {{22, 134, 6, 64}, {22, 49, 19, 62}};
    for (size_t i = 0; i < 2; i++)
        assert_memory_equal(&stage.digis[i].pixel, &expected[i], sizeof *expected);
    event_free(&event);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(words_that_are_no_hits_get_their_codes),
        RIG_TEST(damaged_framing_gets_its_codes),
        RIG_TEST(a_chip_marked_bad_is_ignored),
        RIG_TEST(feds_beyond_the_limit_are_counted),
        RIG_TEST(the_public_event_unpacks_with_its_own_cabling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
