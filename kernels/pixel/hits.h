// What pixel reconstruction hands to track finding: hits in device memory, ordered by module and
// so by layer. Equal input gives equal order, whatever the schedule.
#pragma once

#include "kernels/detector/pixel_layers.h"

struct pixel_hit {
    float x, y, z;
    float variance_phi;   // cm^2, across the beam and along the circumference
    float variance_along; // cm^2, along z in the barrel and along the radius in a disk
    uint32_t charge;      // electrons
    uint16_t module;
    uint16_t pixels;
    uint16_t rows, columns; // the cluster's extent
};

struct pixel_hits {
    const struct pixel_hit *hits;
    uint32_t layer_start[PIXEL_LAYERS + 1]; // the last is the number of hits
};
