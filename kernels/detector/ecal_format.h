// The block that a data concentrator card (DCC) sends, in 64-bit words:
//
//     9 of header | trigger and selective-readout blocks | tower blocks | FED trailer
//
// A tower block is one header word and three words for each crystal. Those three hold twelve
// 16-bit values: the crystal's address, ten samples, and one of padding.
#pragma once

#include "kernels/detector/ecal_geometry.h"

#define ECAL_HEADER_WORDS 9U
#define ECAL_EMPTY_WORDS 4U // all that a DCC sends for an event it has no part in
#define ECAL_CRYSTAL_WORDS 3U
#define ECAL_SAMPLES 10U

// A calibration event has two channels more, for the boxes that monitor the laser.
#define ECAL_DCC_CHANNELS (ECAL_TOWERS + 2)
enum ecal_trigger { ECAL_PHYSICS = 1, ECAL_CALIBRATION = 2 };

// A field's value says where it lies: its word, and its highest and lowest bit.
#define ECAL_FIELD(word, high, low) ((word) << 12 | (high) << 6 | (low))

#define ECAL_HEADER_FIELDS(X)       \
    X(TRIGGER_TYPE, 0, 59, 56)      \
    X(LEVEL1_ID, 0, 55, 32)         \
    X(CROSSING, 0, 31, 20)          \
    X(RUN, 1, 55, 32)               \
    X(ERROR_FLAGS, 1, 31, 24)       \
    X(BLOCK_LENGTH, 1, 23, 0)       \
    X(VERSION, 2, 51, 48)           \
    X(DETAILED_TRIGGER, 2, 47, 32)  \
    X(RUN_TYPE, 2, 31, 0)           \
    X(TRIGGER_STATUS, 3, 55, 40)    \
    X(SELECTIVE_STATUS, 3, 39, 36)  \
    X(MONITORING, 3, 35, 35)        \
    X(TEST_SUPPRESSION, 3, 34, 34)  \
    X(ZERO_SUPPRESSION, 3, 33, 33)  \
    X(SELECTIVE_READOUT, 3, 32, 32) \
    X(ORBIT, 3, 31, 0)

#define ECAL_TOWER_FIELDS(X)        \
    X(TOWER_HIGH_MARKER, 0, 63, 62) \
    X(TOWER_LENGTH, 0, 56, 48)      \
    X(TOWER_LEVEL1_ID, 0, 44, 32)   \
    X(TOWER_LOW_MARKER, 0, 31, 30)  \
    X(TOWER_CROSSING, 0, 28, 16)    \
    X(TOWER_SAMPLES, 0, 14, 8)      \
    X(TOWER_ID, 0, 6, 0)

#define ECAL_CRYSTAL_FIELDS(X) \
    X(STRIP, 0, 2, 0)          \
    X(CRYSTAL, 0, 6, 4)

#define X(name, word, high, low) ECAL_##name = ECAL_FIELD(word, high, low),
enum { ECAL_HEADER_FIELDS(X) ECAL_TOWER_FIELDS(X) ECAL_CRYSTAL_FIELDS(X) };
#undef X

#define ECAL_MARKER 3U

HOST_DEVICE uint32_t ecal_field_width(uint32_t field)
{
    return (field >> 6 & 63) - (field & 63) + 1;
}

HOST_DEVICE uint32_t ecal_field_largest(uint32_t field)
{
    return UINT32_MAX >> (32 - ecal_field_width(field));
}

// `words` points at the header, tower or crystal that the field belongs to.
HOST_DEVICE uint32_t ecal_get(const uint64_t *words, uint32_t field)
{
    return (uint32_t)(words[field >> 12] >> (field & 63)) & ecal_field_largest(field);
}

HOST_DEVICE void ecal_set(uint64_t *words, uint32_t field, uint32_t value)
{
    uint64_t change = (ecal_get(words, field) ^ value) & ecal_field_largest(field);
    words[field >> 12] ^= change << (field & 63);
}

// In the header, for channels 1 to 70. A tower's channel is its id.
HOST_DEVICE uint32_t ecal_status_field(uint32_t channel)
{
    uint32_t low = 4 * ((channel - 1) % 14);
    return ECAL_FIELD(4 + (channel - 1) / 14, low + 3, low);
}

enum { ECAL_ENABLED = 0, ECAL_DISABLED = 1, ECAL_SUPPRESSED = 7 };

// A channel sends a tower block unless it is disabled or suppressed, had an error of timing,
// header, link or length (2, 3, 5, 6), or a full buffer (8, 12).
HOST_DEVICE bool ecal_status_has_block(uint32_t status)
{
    uint32_t silent = 1 << ECAL_DISABLED | 1 << ECAL_SUPPRESSED | 1 << 2 | 1 << 3 | 1 << 5 |
                      1 << 6 | 1 << 8 | 1 << 12;
    return !(silent >> status & 1);
}

// In a crystal block. A sample is a gain id in bits 13:12 and an ADC value in bits 11:0.
HOST_DEVICE uint32_t ecal_sample_field(uint32_t sample)
{
    uint32_t low = 16 * ((sample + 1) % 4);
    return ECAL_FIELD((sample + 1) / 4, low + 13, low);
}

enum ecal_gain { ECAL_SATURATED, ECAL_GAIN_12, ECAL_GAIN_6, ECAL_GAIN_1 };

#define ECAL_FULL_SCALE 0xFFFU
#define ECAL_SAMPLE(gain, adc) ((uint16_t)((gain) << 12 | (adc)))
#define ECAL_GAIN_OF(sample) ((uint32_t)(sample) >> 12)
#define ECAL_ADC_OF(sample) (ECAL_FULL_SCALE & (sample))

// The amplifier stays at a lower gain, or saturated, for at least this many samples.
#define ECAL_GAIN_HOLD 5U

HOST_DEVICE uint32_t ecal_first_tower_word(uint32_t dcc)
{
    return ecal_region_of(dcc) == ECAL_BARREL ? 33 : 51;
}

// What the towers of the block with this header hold in their counters. Each counter has twelve
// bits; its field takes in the bit above, which is clear in a tower's header.
HOST_DEVICE uint32_t ecal_tower_level1_id(const uint64_t *header)
{
    return (ecal_get(header, ECAL_LEVEL1_ID) - 1) % 4096;
}

HOST_DEVICE uint32_t ecal_tower_crossing(const uint64_t *header)
{
    uint32_t crossing = ecal_get(header, ECAL_CROSSING);
    return crossing == 3564 ? 0 : crossing;
}
