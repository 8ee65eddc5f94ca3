// Real incidents, put back. Each restores a mechanism and is off by default.
#pragma once

#include "kernels/detector/linkage.h"

#include <stdbool.h>
#include <stdint.h>

#define DEFECTS(X)                              \
    X(PF_FRACTIONS, "pf-fractions")             \
    X(FIT_NAN, "fit-nan")                       \
    X(PIXEL_SPLIT_MODULE, "pixel-split-module") \
    X(ECAL_ZERO_LENGTH, "ecal-zero-length")

#define X(symbol, name) DEFECT_##symbol,
enum defect { DEFECTS(X) DEFECT_COUNT };
#undef X

typedef uint32_t defect_set;

#define DEFECT_BIT(defect) ((defect_set)1 << (defect))

HOST_DEVICE bool defect_on(defect_set defects, enum defect defect)
{
    return (defects & DEFECT_BIT(defect)) != 0;
}
