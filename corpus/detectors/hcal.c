#include "corpus/detectors/hcal.h"

#include "core/bytes.h"
#include "core/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <zlib.h>

#define PADDING 0xF000U
#define CRC_SIZE 4

static uint64_t word_at(const uint8_t *bytes, size_t index)
{
    return load_le64(bytes + index * FED_WORD);
}

// A board, like an AMC13 block, ends with the CRC-32 of all its bytes before that.
static uint32_t closing_crc(const uint8_t *bytes, size_t size)
{
    return (uint32_t)crc32_z(0, bytes, size - CRC_SIZE);
}

static bool crc_is_bad(const uint8_t *bytes, size_t size)
{
    return load_le32(bytes + size - CRC_SIZE) != closing_crc(bytes, size);
}

static void store_crc(uint8_t *bytes, size_t size)
{
    store_le32(bytes + size - CRC_SIZE, closing_crc(bytes, size));
}

static void decode_board(const uint8_t *bytes, size_t words, struct hcal_board *board)
{
    board->header[0] = word_at(bytes, 0);
    board->header[1] = word_at(bytes, 1);
    struct hcal_channel *channel = NULL;
    for (size_t offset = 2 * FED_WORD; offset < (words - 1) * FED_WORD; offset += 2) {
        uint16_t word = load_le16(bytes + offset);
        if (word == PADDING) {
            channel = NULL;
        } else if (word & HCAL_HEADER_BIT) {
            channel = APPEND(board->channels, board->channel_count);
            channel->header = word;
        } else if (channel && channel->word_count < HCAL_MOST_CHANNEL_WORDS) {
            channel->words[channel->word_count++] = word;
        }
    }
}

bool hcal_decode(const struct buffer *block, struct hcal_fed *fed)
{
    *fed = (struct hcal_fed){0};
    size_t words = block->size / FED_WORD, size = words * FED_WORD;
    if (words < HCAL_FED_FRAME_WORDS)
        return false;
    fed->header = word_at(block->bytes, 0);
    fed->amc13_header = word_at(block->bytes, 1);
    fed->trailer = word_at(block->bytes, words - 1);
    fed->bad_checksums += bits_get(fed->trailer, 31, 16) != fed_crc(block->bytes, size);
    fed->bad_checksums += crc_is_bad(block->bytes, size - FED_WORD);

    size_t boards = bits_get(fed->amc13_header, 55, 52), start = 2 + boards, end = words - 2;
    if (boards > HCAL_SLOTS || start > end)
        return false;
    for (size_t i = 0; i < boards; i++) {
        uint64_t amc_header = word_at(block->bytes, 2 + i);
        size_t length = bits_get(amc_header, 55, 32);
        if (length > end - start)
            return false;
        if (length >= HCAL_BOARD_FRAME_WORDS) { // An absent board has no words.
            struct hcal_board *board = &fed->boards[fed->board_count++];
            board->amc_header = amc_header;
            decode_board(block->bytes + start * FED_WORD, length, board);
            fed->bad_checksums += crc_is_bad(block->bytes + start * FED_WORD, length * FED_WORD);
        }
        start += length;
    }
    return start == end && size == block->size;
}

// Gives the board's length in words.
static size_t encode_board(const struct hcal_board *board, struct buffer *block)
{
    size_t start = block->size;
    fed_append_word(block, 0);
    fed_append_word(block, board->header[1]);
    for (size_t i = 0; i < board->channel_count; i++) {
        const struct hcal_channel *channel = &board->channels[i];
        uint8_t *bytes = buffer_extend(block, 2 + 2 * channel->word_count);
        store_le16(bytes, channel->header);
        memcpy(bytes + 2, channel->words, 2 * channel->word_count);
    }
    while (block->size % FED_WORD)
        store_le16(buffer_extend(block, 2), PADDING);

    size_t length = (block->size - start) / FED_WORD + 1;
    store_le64(block->bytes + start, bits_set(board->header[0], 19, 0, length));
    fed_append_word(block, bits_set(length, 31, 24, bits_get(board->header[0], 55, 32)));
    store_crc(block->bytes + start, block->size - start);
    return length;
}

void hcal_encode(const struct hcal_fed *fed, struct buffer *block)
{
    buffer_resize(block, 0);
    fed_append_word(block, fed->header);
    buffer_extend(block, (1 + fed->board_count) * FED_WORD);
    for (uint32_t i = 0; i < fed->board_count; i++) {
        size_t length = encode_board(&fed->boards[i], block);
        store_le64(block->bytes + (2 + i) * FED_WORD,
                   bits_set(fed->boards[i].amc_header, 55, 32, length));
    }
    struct fed_header header = fed_read_header(block);
    fed_append_word(block, bits_set(header.bunch_crossing, 19, 12, header.level1_id));
    fed_append_word(block, fed->trailer);

    uint64_t amc13_header = bits_set(fed->amc13_header, 55, 52, fed->board_count);
    store_le64(block->bytes + FED_WORD, bits_set(amc13_header, 51, 36, block->size / FED_WORD));
    hcal_seal(block);
}

void hcal_seal(struct buffer *block)
{
    if (block->size >= HCAL_FED_FRAME_WORDS * FED_WORD && block->size % FED_WORD == 0)
        store_crc(block->bytes, block->size - FED_WORD);
    fed_seal(block);
}

struct hcal_fed hcal_empty_fed(struct fed_header header)
{
    struct buffer frame = {0};
    fed_begin(&frame, header);
    fed_end(&frame);
    struct hcal_fed fed = {.header = word_at(frame.bytes, 0),
                           .amc13_header = bits_set(0, 63, 60, 1),
                           .trailer = word_at(frame.bytes, 1)};
    buffer_free(&frame);
    return fed;
}

struct hcal_board *hcal_add_board(struct hcal_fed *fed, uint32_t crate, uint32_t slot)
{
    assert(fed->board_count < HCAL_SLOTS);
    uint64_t identity = bits_set(bits_set(crate, 11, 8, slot), 15, 12, HCAL_USUAL_INTEREST);
    uint64_t orbit = bits_get(fed->amc13_header, 35, 4);
    struct hcal_board *board = &fed->boards[fed->board_count++];
    *board = (struct hcal_board){
        .amc_header = bits_set(bits_set(identity, 19, 16, slot), 63, 56, HCAL_AMC_HEALTHY),
        // The Level-1 id and the crossing stand where the FED header has them.
        .header = {bits_set(fed->header, 63, 56, slot),
                   bits_set(bits_set(identity, 31, 16, orbit), 47, 44, 1)},
    };
    return board;
}

uint32_t hcal_board_number(const struct hcal_board *board)
{
    return hcal_board_at(bits_get(board->amc_header, 7, 0), bits_get(board->amc_header, 19, 16));
}

void hcal_fed_free(struct hcal_fed *fed)
{
    for (uint32_t i = 0; i < fed->board_count; i++)
        free(fed->boards[i].channels);
    *fed = (struct hcal_fed){0};
}
