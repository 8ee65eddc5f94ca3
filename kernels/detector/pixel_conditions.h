// All that the pixel code knows of the detector: geometry, cabling and calibration.
#pragma once

#include "kernels/detector/conditions_file.h"
#include "kernels/detector/pixel_cabling.h"

BEGIN_C_DECLARATIONS

#define PIXEL_LEAST_CHARGE 100.0F

// One chip's response: electrons = ADC * slope + offset.
struct pixel_gain {
    float slope, offset;
};

struct pixel_conditions {
    struct pixel_frame frames[PIXEL_MODULES];
    struct pixel_slot slots[PIXEL_SLOTS];
    struct pixel_channel channels[PIXEL_MODULES][PIXEL_MODULE_ROCS];
    struct pixel_gain gains[PIXEL_MODULES * PIXEL_MODULE_ROCS];
};

HOST_DEVICE uint32_t pixel_gain_index(struct pixel pixel)
{
    return pixel.module * PIXEL_MODULE_ROCS + pixel_roc_of(pixel);
}

// Shared and constant; built on first use.
const struct pixel_conditions *pixel_default_conditions(void);

// Fills `conditions` with the defaults, then replaces the cabling if `folder` holds a table, and
// says in `found` whether it did. A damaged table, or a second one, is an error.
bool pixel_load_conditions(const char *folder, struct pixel_conditions *conditions, bool *found,
                           struct conditions_error *error);

// For those who build a cabling map: empty it, and plug in one chip.
void pixel_unplug_all(struct pixel_conditions *conditions);
void pixel_plug(struct pixel_conditions *conditions, struct pixel_channel channel,
                struct pixel_slot chip);

END_C_DECLARATIONS
