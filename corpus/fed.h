// FED framing: a block is a header word, a body and a trailer word, each of 64 bits.
//
//     header   63:60 0x5 | 59:56 trigger type | 55:32 Level-1 id | 31:20 crossing | 19:8 FED id
//     trailer  63:60 0xA | 55:32 length in words | 31:16 CRC-16 | 15:0 flags
#pragma once

#include "corpus/event.h"

#define FED_WORD 8
#define FED_MAX_ID 4096

struct fed_header {
    uint32_t id;
    uint32_t trigger_type; // 1 physics, 2 calibration
    uint32_t level1_id;
    uint32_t bunch_crossing;
};

// The header that FED `id` has in a healthy physics event.
struct fed_header fed_header_for(const struct event *event, uint32_t id);

// `block` holds at least a word.
struct fed_header fed_read_header(const struct buffer *block);

// The bytes in a block, by what this trailer word says.
size_t fed_stated_size(const uint8_t *trailer);

// Writing: fed_begin empties the block, and fed_end pads the body to whole words and seals it.
void fed_begin(struct buffer *block, struct fed_header header);
void fed_append_word(struct buffer *block, uint64_t word);
void fed_end(struct buffer *block);

// Corrects the length and CRC-16 in the trailer. False if the block is not two or more whole words.
bool fed_seal(struct buffer *block);

// The CRC-16 that the trailer of this block of whole words should hold.
uint16_t fed_crc(const uint8_t *block, size_t size);
