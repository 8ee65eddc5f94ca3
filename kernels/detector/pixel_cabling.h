// The pixel data word, and the cabling map that says which chip of which module sent it.
//
//     31:26 link | 25:21 ROC on the link | 20:8 address | 7:0 ADC
//     address in barrel layer 1   20:15 column | 14:8 row
//     address elsewhere           20:16 double column | 15:8 2 * (80 - row) + column % 2
#pragma once

#include "kernels/detector/pixel_geometry.h"

#define PIXEL_FIRST_FED 1200U
#define PIXEL_FEDS 150U // ids set aside; 108 are in use
#define PIXEL_LAST_FED (PIXEL_FIRST_FED + PIXEL_FEDS - 1)
#define PIXEL_FED_LINKS 48U
#define PIXEL_LINK_ROCS 8U
#define PIXEL_SLOTS (PIXEL_FEDS * PIXEL_FED_LINKS * PIXEL_LINK_ROCS)

#define PIXEL_FILLER_WORD 0U
#define PIXEL_FULL_SCALE 255U
#define PIXEL_NO_MODULE 0xFFFFU

// CMS's numbers. A FED sends 25 to 31 in a word's ROC field; an unpacker assigns the others.
enum pixel_code {
    PIXEL_CODE_NONE = 0,
    PIXEL_CODE_ROC_ERROR = 25,
    PIXEL_CODE_GAP = 26,
    PIXEL_CODE_DUMMY = 27,
    PIXEL_CODE_FIFO_FULL = 28,
    PIXEL_CODE_TIMEOUT = 29,
    PIXEL_CODE_TBM_TRAILER = 30,
    PIXEL_CODE_EVENT_NUMBER = 31,
    PIXEL_CODE_FED_ID = 32,
    PIXEL_CODE_TRAILER_MARKER = 33,
    PIXEL_CODE_LENGTH = 34,
    PIXEL_CODE_BAD_LINK = 35,
    PIXEL_CODE_BAD_ROC = 36,
    PIXEL_CODE_BAD_ADDRESS = 37,
    PIXEL_CODE_CRC = 39,
    PIXEL_CODE_OVERFLOW = 40,
};

// What is plugged into one place of one link of one FED.
struct pixel_slot {
    uint16_t module; // or PIXEL_NO_MODULE
    uint8_t roc;     // its number in the module
    bool bad;        // its hits are to be ignored
};

// The inverse: where a chip is plugged in. Links and ROCs count from 1; FED 0 is nowhere.
struct pixel_channel {
    uint16_t fed;
    uint8_t link, roc;
};

HOST_DEVICE uint32_t pixel_word(uint32_t link, uint32_t roc, uint32_t address, uint32_t adc)
{
    return link << 26 | roc << 21 | address << 8 | adc;
}

HOST_DEVICE uint32_t pixel_word_link(uint32_t word)
{
    return word >> 26;
}

HOST_DEVICE uint32_t pixel_word_roc(uint32_t word)
{
    return word >> 21 & 31;
}

HOST_DEVICE bool pixel_is_fed(uint32_t id)
{
    return id >= PIXEL_FIRST_FED && id <= PIXEL_LAST_FED;
}

HOST_DEVICE bool pixel_is_link(uint32_t link)
{
    return link >= 1 && link <= PIXEL_FED_LINKS;
}

HOST_DEVICE bool pixel_is_roc(uint32_t roc)
{
    return roc >= 1 && roc <= PIXEL_LINK_ROCS;
}

// For arguments that pass the three checks above.
HOST_DEVICE uint32_t pixel_slot_index(uint32_t fed, uint32_t link, uint32_t roc)
{
    return ((fed - PIXEL_FIRST_FED) * PIXEL_FED_LINKS + link - 1) * PIXEL_LINK_ROCS + roc - 1;
}

// Chips are numbered round the module: 0 to 7 up one side, 8 to 15 back down the other. This says
// whether a module begins with the side whose rows run against its own.
HOST_DEVICE bool pixel_is_turned(uint32_t module)
{
    uint32_t layer = pixel_layer_of(module);
    bool positive_z = module % PIXEL_LADDER_MODULES >= PIXEL_LADDER_MODULES / 2;
    return layer == 0 || (layer < PIXEL_BARREL_LAYERS && positive_z);
}

// The number in its module of the chip that reads a pixel.
HOST_DEVICE uint32_t pixel_roc_of(struct pixel pixel)
{
    bool upper = pixel.row >= ROC_ROWS;
    uint32_t place = pixel.column / ROC_COLUMNS, side = PIXEL_MODULE_ROCS / 2;
    return (upper == pixel_is_turned(pixel.module) ? 0 : side) + (upper ? place : side - 1 - place);
}

// Reads a word that the chip in `slot` sent. False if the chip has no such pixel.
HOST_DEVICE bool pixel_read_word(struct pixel_slot slot, uint32_t word, struct pixel *pixel)
{
    bool innermost = pixel_layer_of(slot.module) == 0;
    uint32_t pair = word >> 8 & 255, side = PIXEL_MODULE_ROCS / 2;
    uint32_t row = innermost ? word >> 8 & 127 : ROC_ROWS - pair / 2;
    uint32_t column = innermost ? word >> 15 & 63 : 2 * (word >> 16 & 31) + pair % 2;
    if (row >= ROC_ROWS || column >= ROC_COLUMNS)
        return false;

    bool upper = (slot.roc < side) == pixel_is_turned(slot.module);
    column += slot.roc % side * ROC_COLUMNS;
    pixel->module = slot.module;
    pixel->row = (uint16_t)(upper ? PIXEL_ROWS - 1 - row : row);
    pixel->column = (uint16_t)(upper ? column : PIXEL_COLUMNS - 1 - column);
    pixel->adc = (uint16_t)(word & PIXEL_FULL_SCALE);
    return true;
}

// The word for a pixel whose chip is plugged into `channel`.
HOST_DEVICE uint32_t pixel_write_word(struct pixel_channel channel, struct pixel pixel)
{
    bool upper = pixel.row >= ROC_ROWS;
    uint32_t row = upper ? PIXEL_ROWS - 1 - pixel.row : pixel.row;
    uint32_t column = (upper ? pixel.column : PIXEL_COLUMNS - 1 - pixel.column) % ROC_COLUMNS;
    uint32_t address = pixel_layer_of(pixel.module) == 0
                           ? column << 7 | row
                           : column / 2 << 8 | (2 * (ROC_ROWS - row) + column % 2);
    return pixel_word(channel.link, channel.roc, address, pixel.adc);
}
