// Real incidents, put back. Each restores a mechanism and is off by default.
#pragma once

#include "kernels/detector/linkage.h"

#include <stdbool.h>
#include <stdint.h>

// MODELLED says that the real cause or trigger is not known, and that the mechanism is inferred.
enum defect_basis { DEFECT_ESTABLISHED, DEFECT_MODELLED };

#define CMSSW_ISSUE(number) "https://github.com/cms-sw/cmssw/issues/" #number
#define CMSSW_PULL(number) "https://github.com/cms-sw/cmssw/pull/" #number

// X(symbol, name, basis, public thread, what it restores), in the order of the pipeline's steps.
#define DEFECTS(X)                                                               \
    X(PIXEL_SPLIT_MODULE, "pixel-split-module", ESTABLISHED, CMSSW_ISSUE(46783), \
      "Each change of module among the words starts a new module")               \
    X(FIT_NAN, "fit-nan", MODELLED, CMSSW_ISSUE(44786),                          \
      "The fast fit divides by zero for hits on a straight line")                \
    X(VERTEX_BARRIER, "vertex-barrier", ESTABLISHED, CMSSW_ISSUE(44923),         \
      "The loop that splits vertices lacks the barrier at its end")              \
    X(PF_FRACTIONS, "pf-fractions", ESTABLISHED, CMSSW_ISSUE(45477),             \
      "The fractions of clusters get a fixed number of slots for each hit")      \
    X(ECAL_ZERO_LENGTH, "ecal-zero-length", ESTABLISHED, CMSSW_PULL(37436),      \
      "The walk over towers believes every length, also one of zero")            \
    X(ECAL_EMPTY_COUNT, "ecal-empty-count", ESTABLISHED, CMSSW_ISSUE(34197),     \
      "With no ECAL data, the counts of channels are never set")

#define X(symbol, ...) DEFECT_##symbol,
enum defect { DEFECTS(X) DEFECT_COUNT };
#undef X

typedef uint32_t defect_set;

#define DEFECT_BIT(defect) ((defect_set)1 << (defect))

HOST_DEVICE bool defect_on(defect_set defects, enum defect defect)
{
    return (defects & DEFECT_BIT(defect)) != 0;
}
