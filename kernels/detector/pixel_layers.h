// The phase-1 pixel detector in outline. Lengths are in cm, momenta in GeV; z runs along the beam.
#pragma once

#include "kernels/detector/linkage.h"

#include <stdint.h>

// Layers 0 to 3 are the barrel from the inside out, 4 to 6 the disks at +z, 7 to 9 those at -z.
#define PIXEL_LAYERS 10
#define PIXEL_BARREL_LAYERS 4
#define PIXEL_MODULES 1856

// The solenoid points along +z, so a positive particle turns clockwise seen from +z.
#define FIELD_TESLA 3.8F
#define GEV_PER_CM_OF_RADIUS (0.00299792458F * FIELD_TESLA)

// The index of a layer's first module; PIXEL_MODULES for layer PIXEL_LAYERS.
HOST_DEVICE uint32_t pixel_first_module(uint32_t layer)
{
    if (layer < PIXEL_BARREL_LAYERS)
        return layer == 0 ? 0 : layer == 1 ? 96 : layer == 2 ? 320 : 672;
    return 1184 + 112 * (layer - PIXEL_BARREL_LAYERS);
}

HOST_DEVICE uint32_t pixel_layer_of(uint32_t module)
{
    if (module < 1184)
        return module < 96 ? 0 : module < 320 ? 1 : module < 672 ? 2 : 3;
    return PIXEL_BARREL_LAYERS + (module - 1184) / 112;
}
