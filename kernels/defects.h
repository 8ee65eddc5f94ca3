// Real incidents, put back. Each restores a mechanism and is off by default.
#pragma once

#include "kernels/detector/linkage.h"

#include <stdbool.h>
#include <stdint.h>

// MODELLED says that the real cause or trigger is not known, and that the mechanism is inferred.
enum defect_basis { DEFECT_ESTABLISHED, DEFECT_MODELLED };

#define CMSSW_ISSUE(number) "https://github.com/cms-sw/cmssw/issues/" #number
#define CMSSW_PULL(number) "https://github.com/cms-sw/cmssw/pull/" #number

// Each row is X(symbol, name, basis, public thread, what it restores).
#define PIXEL_DEFECTS(X)                                                                \
    X(UNRECORDED_EVENT, "unrecorded-event", ESTABLISHED, CMSSW_PULL(34725),             \
      "The stream that uploads the cabling never records the event that is waited for") \
    X(PIXEL_BAD_ROC, "pixel-bad-roc", ESTABLISHED, CMSSW_ISSUE(39045),                  \
      "A chip number that the link does not have is looked up all the same")            \
    X(PIXEL_SPLIT_MODULE, "pixel-split-module", ESTABLISHED, CMSSW_ISSUE(46783),        \
      "Each change of module among the words starts a new module")                      \
    X(PIXEL_DUPLICATES, "pixel-duplicates", ESTABLISHED, CMSSW_ISSUE(38922),            \
      "Repeated pixels enter a list of neighbours that is sized for distinct ones")     \
    X(PIXEL_TRUNCATION, "pixel-truncation", ESTABLISHED, CMSSW_ISSUE(51049),            \
      "Pixels cut off from an overfull module keep their position as their cluster")    \
    X(HIT_CLAMP, "hit-clamp", ESTABLISHED, CMSSW_ISSUE(44769),                          \
      "The number of hits is cut to a fixed maximum, and that of clusters is not")      \
    X(TRACK_OVERFLOW, "track-overflow", ESTABLISHED, CMSSW_PULL(38883),                 \
      "The number of track candidates is not cut to their fixed storage")               \
    X(FIT_NAN, "fit-nan", MODELLED, CMSSW_ISSUE(44786),                                 \
      "The fast fit divides by zero for hits on a straight line")                       \
    X(VERTEX_BARRIER, "vertex-barrier", ESTABLISHED, CMSSW_ISSUE(44923),                \
      "The loop that splits vertices lacks the barrier at its end")

#define HCAL_DEFECTS(X)                                                              \
    X(HCAL_SOI_SHIFT, "hcal-soi-shift", MODELLED, CMSSW_ISSUE(44541),                \
      "A shifted sample of interest moves the pulse fit off the table of its shape") \
    X(HCAL_NULL_ID, "hcal-null-id", ESTABLISHED, CMSSW_ISSUE(45595),                 \
      "The null id of a channel flagged as invalid is used as an index")             \
    X(ZERO_BLOCKS, "zero-blocks", ESTABLISHED, CMSSW_ISSUE(44668),                   \
      "A grid is sized from the number of hits, also when there are none")           \
    X(PF_FRACTIONS, "pf-fractions", ESTABLISHED, CMSSW_ISSUE(45477),                 \
      "The fractions of clusters get a fixed number of slots for each hit")

#define ECAL_DEFECTS(X)                                                          \
    X(ECAL_ZERO_LENGTH, "ecal-zero-length", ESTABLISHED, CMSSW_PULL(37436),      \
      "The walk over towers believes every length, also one of zero")            \
    X(ECAL_SCAN_PAST_END, "ecal-scan-past-end", ESTABLISHED, CMSSW_ISSUE(39680), \
      "The scan for the next sound tower stops only exactly at the trailer")     \
    X(ECAL_EMPTY_COUNT, "ecal-empty-count", ESTABLISHED, CMSSW_ISSUE(34197),     \
      "With no ECAL data, the counts of channels are never set")

// Those around the stages, whichever detectors run.
#define RUNTIME_DEFECTS(X)                                                               \
    X(ALLOCATOR_ERROR_PATH, "allocator-error-path", ESTABLISHED, CMSSW_PULL(44763),      \
      "The allocator aborts if it cannot record the event of a buffer that is released") \
    X(HANG_AFTER_ERROR, "hang-after-error", MODELLED, CMSSW_ISSUE(44769),                \
      "The allocator polls for a buffer's event, and takes an error for \"not yet\"")

#define DMA_DEFECTS(X)                                                                          \
    X(DMA_ORDER, "dma-order", MODELLED, "https://github.com/StanfordLegion/legion/issues/1803", \
      "A copy between devices does not wait for the fill of its source")

#define DEFECTS(X) \
    PIXEL_DEFECTS(X) HCAL_DEFECTS(X) ECAL_DEFECTS(X) RUNTIME_DEFECTS(X) DMA_DEFECTS(X)

#define X(symbol, ...) DEFECT_##symbol,
enum defect { DEFECTS(X) DEFECT_COUNT };
#undef X

typedef uint32_t defect_set;

#define DEFECT_BIT(defect) ((defect_set)1 << (defect))

HOST_DEVICE bool defect_on(defect_set defects, enum defect defect)
{
    return (defects & DEFECT_BIT(defect)) != 0;
}
