// From AMC13 and uHTR framing to the QIE11 channel of each cell. One block reads one FED.
#include "kernels/hcal/steps.h"
#include "kernels/runtime/portable.h"

#define SHORTS_PER_WORD 4U
#define CHANNEL_DATA_FORMAT 1U
#define UNCLAIMED 0xFFFFFFFFU

// One board's channels, as indices into the event's 16-bit words.
struct payload {
    uint32_t board;
    uint32_t first, end;
};

struct payload_list {
    struct payload items[HCAL_SLOTS];
    uint32_t count;
};

DEVICE uint32_t field(uint64_t word, uint32_t high, uint32_t low)
{
    return (uint32_t)(word >> low) & ((2U << (high - low)) - 1);
}

DEVICE bool holds_channels(uint32_t flags, const uint64_t *board, uint32_t length)
{
    uint32_t wanted = HCAL_AMC_ENABLED | HCAL_AMC_PRESENT;
    return (flags & (wanted | HCAL_AMC_SEGMENTED)) == wanted && length >= HCAL_BOARD_FRAME_WORDS &&
           field(board[1], 47, 44) == CHANNEL_DATA_FORMAT;
}

// Walks the AMC headers, and trusts no length that leaves the FED.
DEVICE void find_payloads(struct raw_fed fed, const uint64_t *all_words,
                          struct payload_list *payloads, struct hcal_counts *counts)
{
    const uint64_t *words = all_words + fed.offset;
    uint32_t boards = fed.words >= HCAL_FED_FRAME_WORDS ? field(words[1], 55, 52) : 0;
    payloads->count = 0;
    if (boards > HCAL_SLOTS || fed.words < HCAL_FED_FRAME_WORDS + boards) {
        atomicAdd(&counts->damaged_feds, 1U);
        return;
    }
    uint32_t start = 2 + boards, end = fed.words - 2;
    for (uint32_t i = 0; i < boards; i++) {
        uint64_t header = words[2 + i];
        uint32_t flags = field(header, 63, 56), length = field(header, 55, 32);
        if (length > end - start) {
            atomicAdd(&counts->damaged_feds, 1U);
            break;
        }
        if (holds_channels(flags, words + start, length)) {
            struct payload *payload = &payloads->items[payloads->count++];
            payload->board = hcal_board_at(field(header, 7, 0), field(header, 19, 16));
            payload->first = (fed.offset + start + 2) * SHORTS_PER_WORD;
            payload->end = (fed.offset + start + length - 1) * SHORTS_PER_WORD;
            if (!(flags & HCAL_AMC_CRC_GOOD))
                atomicAdd(&counts->bad_crc_boards, 1U);
        } else {
            atomicAdd(&counts->skipped_boards, 1U);
        }
        start += length;
    }
    atomicAdd(&counts->boards, payloads->count);
}

// No word gives the number of samples: a channel ends at the next header, or with its board.
DEVICE bool has_all_samples(const uint16_t *words, uint32_t first, uint32_t end)
{
    uint32_t samples = 0;
    while (samples <= HCAL_SAMPLES && first + samples < end &&
           !(words[first + samples] & HCAL_HEADER_BIT))
        samples++;
    return samples == HCAL_SAMPLES;
}

// Of a cell's channels the first in the event wins, whichever thread comes first.
DEVICE void claim_cell(const struct hcal_digis *digis, uint32_t cell, uint32_t first_sample,
                       struct hcal_counts *counts)
{
    assert(cell < HCAL_CELLS);
    if (atomicMin(&digis->first_sample[cell], first_sample) != UNCLAIMED) {
        atomicAdd(&counts->repeated_channels, 1U);
        return;
    }
    uint32_t digi = atomicAdd(&counts->channels, 1U);
    assert(digi < digis->capacity);
    digis->cells[digi] = (uint16_t)cell;
}

DEVICE void read_channel(const struct hcal_digis *digis, struct payload payload, uint32_t place,
                         const uint16_t *cell_at_address, struct hcal_counts *counts)
{
    uint32_t header = digis->words[place], flavor = hcal_flavor_of(header);
    atomicAdd(&counts->flavors[flavor], 1U);
    bool barrel = flavor == HCAL_FLAVOR_BARREL;
    if (!barrel && flavor != HCAL_FLAVOR_ENDCAP && flavor != HCAL_FLAVOR_ENDCAP_UNSUPPRESSED)
        return;

    uint32_t channel = field(header, 7, 0), cell = HCAL_NONE;
    if (payload.board < HCAL_BOARDS && channel < HCAL_BOARD_CHANNELS)
        cell = cell_at_address[payload.board * HCAL_BOARD_CHANNELS + channel];
    if (cell == HCAL_NONE)
        atomicAdd(&counts->unmapped_channels, 1U);
    else if (header & HCAL_ERROR_BITS || barrel != (cell < HCAL_BARREL_CELLS) ||
             !has_all_samples(digis->words, place + 1, payload.end))
        atomicAdd(&counts->malformed_channels, 1U);
    else
        claim_cell(digis, cell, place + 1, counts);
}

KERNEL hcal_unpack_feds(const struct raw_fed *feds, const uint64_t *words,
                        const uint16_t *cell_at_address, struct hcal_digis digis,
                        struct hcal_counts *counts)
{
    __shared__ struct payload_list payloads;
    if (threadIdx.x == 0)
        find_payloads(feds[blockIdx.x], words, &payloads, counts);
    __syncthreads();

    for (uint32_t i = 0; i < payloads.count; i++) {
        struct payload payload = payloads.items[i];
        FOR_EACH_IN_BLOCK (offset, payload.end - payload.first)
            if (digis.words[payload.first + offset] & HCAL_HEADER_BIT)
                read_channel(&digis, payload, payload.first + offset, cell_at_address, counts);
    }
}

struct hcal_digis hcal_unpack(const struct hcal_stage *stage, const struct raw_data *raw)
{
    struct queue *queue = stage->queue;
    uint32_t room = raw->word_count * SHORTS_PER_WORD / (1 + HCAL_SAMPLES);
    struct hcal_digis digis;
    digis.words = (const uint16_t *)raw->words;
    digis.capacity = min(room, HCAL_CELLS);
    digis.first_sample =
        (uint32_t *)queue_allocate_filled(queue, 0xFF, HCAL_CELLS * sizeof(uint32_t));
    digis.cells = QUEUE_ARRAY(queue, uint16_t, digis.capacity);
    LAUNCH(queue, hcal_unpack_feds, raw->fed_count, threads_for(room / raw->fed_count, 256),
           raw->feds, raw->words, stage->conditions.cell_at_address, digis, stage->device_counts);
    return digis;
}
