#include "corpus/fed.h"

#include "core/bytes.h"

#define BUNCHES_PER_ORBIT 3564
#define CRC_POLYNOMIAL 0x8005U

struct fed_header fed_header_for(const struct event *event, uint32_t id)
{
    return (struct fed_header){.id = id,
                               .trigger_type = 1,
                               .level1_id = bits_get(event->number, 23, 0),
                               .bunch_crossing = 1 + (uint32_t)(event->number % BUNCHES_PER_ORBIT)};
}

struct fed_header fed_read_header(const struct buffer *block)
{
    uint64_t word = load_le64(block->bytes);
    return (struct fed_header){.id = bits_get(word, 19, 8),
                               .trigger_type = bits_get(word, 59, 56),
                               .level1_id = bits_get(word, 55, 32),
                               .bunch_crossing = bits_get(word, 31, 20)};
}

size_t fed_stated_size(const uint8_t *trailer)
{
    return (size_t)bits_get(load_le64(trailer), 55, 32) * FED_WORD;
}

void fed_begin(struct buffer *block, struct fed_header header)
{
    uint64_t word = bits_set(0, 63, 60, 0x5);
    word = bits_set(word, 59, 56, header.trigger_type);
    word = bits_set(word, 55, 32, header.level1_id);
    word = bits_set(word, 31, 20, header.bunch_crossing);
    buffer_resize(block, 0);
    fed_append_word(block, bits_set(word, 19, 8, header.id));
}

void fed_append_word(struct buffer *block, uint64_t word)
{
    store_le64(buffer_extend(block, FED_WORD), word);
}

void fed_end(struct buffer *block)
{
    buffer_extend(block, -block->size % FED_WORD);
    fed_append_word(block, bits_set(0, 63, 60, 0xA));
    fed_seal(block);
}

bool fed_seal(struct buffer *block)
{
    if (block->size < 2 * FED_WORD || block->size % FED_WORD)
        return false;
    uint8_t *trailer = block->bytes + block->size - FED_WORD;
    store_le64(trailer, bits_set(load_le64(trailer), 55, 32, block->size / FED_WORD));
    store_le16(trailer + 2, fed_crc(block->bytes, block->size));
    return true;
}

static uint16_t crc_table[256];

__attribute__((constructor)) static void make_crc_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc & 0x8000 ? CRC_POLYNOMIAL : 0);
        crc_table[byte] = (uint16_t)crc;
    }
}

uint16_t fed_crc(const uint8_t *block, size_t size)
{
    uint16_t crc = 0xFFFF;
    for (size_t offset = 0; offset + FED_WORD <= size; offset += FED_WORD) {
        uint64_t word = load_le64(block + offset);
        if (offset + FED_WORD == size)
            word = bits_set(word, 31, 16, 0);
        for (int shift = 56; shift >= 0; shift -= 8)
            crc = (uint16_t)(crc << 8 ^ crc_table[(uint8_t)(crc >> 8 ^ word >> shift)]);
    }
    return crc;
}
