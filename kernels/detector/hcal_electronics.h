// How the hadron calorimeter is read out: FEDs, uHTR boards, channel words and the QIE11's scale.
//
// A channel is a 16-bit header and the 16-bit words that follow it, up to the next header.
//
//     header   15 set   | 14:12 flavor | 11 link error | 10 capid error | 7:3 fiber | 2:0 channel
//     sample   15 clear | 14 sample of interest | 7:0 ADC
#pragma once

#include "kernels/detector/linkage.h"

#include <stdbool.h>
#include <stdint.h>

// The first 18 FEDs read the barrel (HB) and the endcaps (HE), six boards each.
#define HCAL_FIRST_FED 1100U
#define HCAL_LAST_FED 1199U
#define HCAL_FEDS 18U
#define HCAL_BOARDS_PER_FED 6U
#define HCAL_BOARDS (HCAL_FEDS * HCAL_BOARDS_PER_FED)
#define HCAL_SLOTS 12U
#define HCAL_FIBERS 24U
#define HCAL_FIBER_CHANNELS 8U
#define HCAL_BOARD_CHANNELS (HCAL_FIBERS * HCAL_FIBER_CHANNELS)

// An address is board * HCAL_BOARD_CHANNELS + fiber * HCAL_FIBER_CHANNELS + channel.
#define HCAL_ADDRESSES (HCAL_BOARDS * HCAL_BOARD_CHANNELS)

// A FED has two words before its AMC headers and two after its boards; a board has two before its
// channels and one after them.
#define HCAL_FED_FRAME_WORDS 4U
#define HCAL_BOARD_FRAME_WORDS 3U

// The top byte of an AMC header.
enum hcal_amc_flag {
    HCAL_AMC_CRC_GOOD = 0x01,
    HCAL_AMC_VALID = 0x02,
    HCAL_AMC_PRESENT = 0x04,
    HCAL_AMC_ENABLED = 0x08,
    HCAL_AMC_SEGMENTED = 0x10,
    HCAL_AMC_HEALTHY = 0x0F,
};

enum hcal_flavor {
    HCAL_FLAVOR_ENDCAP,
    HCAL_FLAVOR_ENDCAP_UNSUPPRESSED,
    HCAL_FLAVOR_FORWARD,
    HCAL_FLAVOR_BARREL,
    HCAL_FLAVOR_TRIGGER,
    HCAL_FLAVOR_QIE8,
    HCAL_FLAVOR_QIE8_CAPIDS,
    HCAL_FLAVOR_TECHNICAL,
    HCAL_FLAVORS
};

#define HCAL_HEADER_BIT 0x8000U
#define HCAL_ERROR_BITS 0x0C00U
#define HCAL_INTEREST_BIT 0x4000U

// Samples are one bunch crossing apart. The sample of interest holds the triggered one.
#define HCAL_SAMPLES 8U
#define HCAL_USUAL_INTEREST 3U

HOST_DEVICE uint32_t hcal_flavor_of(uint32_t header)
{
    return header >> 12 & 7;
}

HOST_DEVICE uint32_t hcal_crate_of(uint32_t board)
{
    const uint8_t crates[HCAL_BOARDS / HCAL_SLOTS] = {24, 20, 21, 25, 31, 35, 37, 34, 30};
    return crates[board / HCAL_SLOTS];
}

HOST_DEVICE uint32_t hcal_slot_of(uint32_t board)
{
    return board % HCAL_SLOTS + 1;
}

// HCAL_BOARDS if no board of HB or HE sits there.
HOST_DEVICE uint32_t hcal_board_at(uint32_t crate, uint32_t slot)
{
    for (uint32_t first = 0; first < HCAL_BOARDS && slot - 1 < HCAL_SLOTS; first += HCAL_SLOTS)
        if (hcal_crate_of(first) == crate)
            return first + slot - 1;
    return HCAL_BOARDS;
}

// An ADC code has a range in bits 7:6 and a mantissa. Each range is eight times as coarse as the
// one before and overlaps its last three bins, so charge does not always rise with the code.
#define HCAL_ADC_OFFSET (-0.5F)
#define HCAL_ADC_SLOPE 0.333F // finest bins per fC

struct hcal_adc_bin {
    float edge, width; // in units of the finest bin
};

HOST_DEVICE struct hcal_adc_bin hcal_adc_bin_of(uint32_t adc)
{
    uint32_t mantissa = adc & 63, scale = 1U << 3 * (adc >> 6 & 3);
    uint32_t edge = mantissa < 16   ? mantissa
                    : mantissa < 36 ? 16 + 2 * (mantissa - 16)
                    : mantissa < 57 ? 56 + 4 * (mantissa - 36)
                                    : 140 + 8 * (mantissa - 57);
    uint32_t width = mantissa < 16 ? 1 : mantissa < 36 ? 2 : mantissa < 57 ? 4 : 8;
    uint32_t range_start = 172 * (scale - 1) / 7;
    struct hcal_adc_bin bin = {(float)(range_start + edge * scale) - 0.5F, (float)(width * scale)};
    return bin;
}

// In fC, at the middle of the bin.
HOST_DEVICE float hcal_charge_of(struct hcal_adc_bin bin)
{
    return (bin.edge + bin.width / 2 - HCAL_ADC_OFFSET) / HCAL_ADC_SLOPE;
}
