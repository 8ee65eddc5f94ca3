// The FEDs of the hadron calorimeter's uTCA crates: an AMC13 block around up to 12 uHTR boards.
//
//     FED header | AMC13 header | AMC header for each board | boards | AMC13 trailer | FED trailer
//     board:  two header words | channels, padded to whole words | trailer
//
// Headers are kept as they were read. The encoder makes their counts and lengths right.
#pragma once

#include "corpus/fed.h"
#include "kernels/detector/hcal_electronics.h"

// Decoding cuts a longer channel short. The longest real ones have 20.
#define HCAL_MOST_CHANNEL_WORDS 30

// Of any flavor; hcal_electronics.h has the bits.
struct hcal_channel {
    uint16_t header;
    uint16_t word_count;
    uint16_t words[HCAL_MOST_CHANNEL_WORDS];
};

struct hcal_board {
    uint64_t amc_header;           // 63:56 flags | 55:32 length | 19:16 slot | 7:0 crate
    uint64_t header[2];            // of the second: 47:44 payload format | 15:12 presamples
    struct hcal_channel *channels; // grown with APPEND; padding is left out
    size_t channel_count;
};

struct hcal_fed {
    uint64_t header, amc13_header, trailer;
    struct hcal_board boards[HCAL_SLOTS];
    uint32_t board_count;
    uint32_t bad_checksums; // that decoding met: of the boards, of the AMC13 and of the FED
};

static inline bool hcal_is_fed(uint32_t id)
{
    return id >= HCAL_FIRST_FED && id <= HCAL_LAST_FED;
}

// Takes any bytes. False if the framing is damaged; `fed` then has the boards before the damage.
// Either way, release it with hcal_fed_free.
bool hcal_decode(const struct buffer *block, struct hcal_fed *fed);

// Replaces the content of `block`, with valid lengths and all three checksums.
void hcal_encode(const struct hcal_fed *fed, struct buffer *block);

// Corrects the AMC13's and the FED's checksums after a change to the encoded words.
void hcal_seal(struct buffer *block);

// A healthy FED with no boards, and a healthy board with no channels. There must be room for it.
struct hcal_fed hcal_empty_fed(struct fed_header header);
struct hcal_board *hcal_add_board(struct hcal_fed *fed, uint32_t crate, uint32_t slot);

// The board's number among those of HB and HE, or HCAL_BOARDS.
uint32_t hcal_board_number(const struct hcal_board *board);

void hcal_fed_free(struct hcal_fed *fed);
