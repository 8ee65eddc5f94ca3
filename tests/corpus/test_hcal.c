#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/detectors/hcal_readout.h"
#include "corpus/reader.h"
#include "tests/support/testing.h"

static void assert_same_bytes(const struct buffer *one, const struct buffer *other)
{
    assert_int_equal(one->size, other->size);
    assert_memory_equal(one->bytes, other->bytes, one->size);
}

// Gives the decoded FED, which must be healthy and encode to the same bytes.
static struct hcal_fed decode_exactly(const struct buffer *block)
{
    struct hcal_fed fed;
    struct buffer again = {0};
    assert_true(hcal_decode(block, &fed));
    assert_int_equal(fed.bad_checksums, 0);
    hcal_encode(&fed, &again);
    assert_same_bytes(block, &again);
    buffer_free(&again);
    return fed;
}

static struct hcal_fed random_fed(struct random *random)
{
    struct event event = {.number = random_next(random)};
    struct hcal_fed fed = hcal_empty_fed(fed_header_for(&event, HCAL_FIRST_FED));
    for (uint32_t slot = random_below(random, HCAL_SLOTS + 1); slot > 0; slot--) {
        struct hcal_board *board = hcal_add_board(&fed, 24, slot);
        for (uint32_t left = random_magnitude(random, 30) - 1; left > 0; left--) {
            struct hcal_channel *channel = APPEND(board->channels, board->channel_count);
            channel->header = (uint16_t)(random_next(random) | HCAL_HEADER_BIT | 1); // no padding
            channel->word_count = (uint16_t)random_below(random, HCAL_MOST_CHANNEL_WORDS + 1);
            for (uint32_t i = 0; i < channel->word_count; i++)
                channel->words[i] = (uint16_t)random_below(random, HCAL_HEADER_BIT);
        }
    }
    return fed;
}

static void channels_of_every_flavor_survive_a_round_trip(void **state)
{
    struct random random = {1};
    struct buffer block = {0};
    for (int round = 0; round < 300; round++) {
        struct hcal_fed fed = random_fed(&random);
        hcal_encode(&fed, &block);
        struct hcal_fed decoded = decode_exactly(&block);
        assert_int_equal(decoded.board_count, fed.board_count);
        for (uint32_t i = 0; i < fed.board_count; i++) {
            const struct hcal_board *before = &fed.boards[i], *after = &decoded.boards[i];
            assert_int_equal(hcal_board_number(after), fed.board_count - 1 - i);
            assert_int_equal(after->channel_count, before->channel_count);
            assert_memory_equal(after->channels, before->channels,
                                before->channel_count * sizeof *before->channels);
        }
        hcal_fed_free(&fed);
        hcal_fed_free(&decoded);
    }
    buffer_free(&block);
}

static void damage_is_noticed_and_what_is_left_encodes(void **state)
{
    struct random random = {2};
    struct buffer block = {0};
    for (int round = 0; round < 3000; round++) {
        struct hcal_fed fed = random_fed(&random);
        hcal_encode(&fed, &block);
        hcal_fed_free(&fed);
        uint32_t place = random_magnitude(&random, (uint32_t)block.size) - 1;
        if (round % 4 == 0)
            buffer_resize(&block, place);
        else
            block.bytes[place] ^= (uint8_t)random_between(&random, 1, 255);

        // No slack follows the bytes, so ASan sees any read past them.
        struct buffer exact = {memory_copy(block.bytes, block.size), block.size, block.size};
        assert_true(!hcal_decode(&exact, &fed) || fed.bad_checksums > 0);
        buffer_free(&exact);
        hcal_encode(&fed, &block);
        hcal_fed_free(&fed);
        fed = decode_exactly(&block);
        hcal_fed_free(&fed);
    }
    buffer_free(&block);
}

static void each_checksum_covers_its_own_part(void **state)
{
    struct hcal_fed fed = hcal_empty_fed((struct fed_header){0});
    struct buffer block = {0};
    hcal_add_board(&fed, 24, 1);
    static const struct {
        uint32_t word, bad_checksums;
    } places[] = {{7, 1}, {0, 2}, {3, 3}}; // the FED trailer, the FED header, the board
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct hcal_fed decoded;
        hcal_encode(&fed, &block);
        block.bytes[places[i].word * FED_WORD] ^= 1;
        assert_true(hcal_decode(&block, &decoded));
        assert_int_equal(decoded.bad_checksums, places[i].bad_checksums);
    }
    buffer_free(&block);
}

static void real_forward_events_encode_to_their_own_bytes(void **state)
{
    const char *path = sample_path("raw/run284928.root");
    static const uint32_t crates[] = {22, 22, 29, 29, 32, 32};
    uint32_t feds = 0, boards = 0, flavors[HCAL_FLAVORS] = {0};
    struct reader reader;
    struct error error;
    assert_done(reader_open(&reader, path, &error), &error);
    for (struct event event; reader_next(&reader, &event, &error); event_free(&event)) {
        for (size_t i = 0; i < COUNT_OF(crates); i++, feds++) {
            struct hcal_fed fed = decode_exactly(&event_find_fed(&event, 1118 + i)->block);
            if (!feds)
                assert_int_equal(bits_get(fed.amc13_header, 35, 4), 932327);
            for (uint32_t k = 0; k < fed.board_count; k++, boards++) {
                const struct hcal_board *board = &fed.boards[k];
                assert_int_equal(bits_get(board->amc_header, 7, 0), crates[i]);
                for (size_t channel = 0; channel < board->channel_count; channel++)
                    flavors[hcal_flavor_of(board->channels[channel].header)]++;
            }
            hcal_fed_free(&fed);
        }
    }
    assert_done(reader_close(&reader), &error);
    assert_int_equal(feds, 384);
    assert_int_equal(boards, 2304);
    const uint32_t expected[HCAL_FLAVORS] = {
        [HCAL_FLAVOR_TRIGGER] = 11, [HCAL_FLAVOR_QIE8] = 110592};
    assert_memory_equal(flavors, expected, sizeof expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(channels_of_every_flavor_survive_a_round_trip),
        cmocka_unit_test(damage_is_noticed_and_what_is_left_encodes),
        cmocka_unit_test(each_checksum_covers_its_own_part),
        cmocka_unit_test(real_forward_events_encode_to_their_own_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
