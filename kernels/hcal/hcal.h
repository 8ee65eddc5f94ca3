// The hadron calorimeter's stage: raw data to particle-flow (PF) hits and clusters.
#pragma once

#include "kernels/detector/hcal_conditions.h"
#include "kernels/runtime/queue.h"
#include "kernels/variant.h"

#include <quench/event.h>

BEGIN_C_DECLARATIONS

struct hcal_device_conditions {
    const struct hcal_cell *cells;
    const uint16_t *cell_at_address;
    const float *pulse_shape;
};

// A cell above its gathering threshold.
struct hcal_hit {
    uint32_t cell;
    float energy;
};

struct hcal_cluster {
    uint32_t seed; // index into the hits
    float energy;
    float position[3];
};

struct hcal_counts {
    uint32_t damaged_feds;          // with a length that does not fit; boards before it are used
    uint32_t boards;                // read
    uint32_t skipped_boards;        // disabled, absent, segmented, or without channel data
    uint32_t bad_crc_boards;        // flagged so by the AMC13, and read all the same
    uint32_t flavors[HCAL_FLAVORS]; // channel headers

    // QIE11 channels, each in one of these.
    uint32_t unmapped_channels;
    uint32_t malformed_channels; // error flags, the wrong flavor or the wrong number of samples
    uint32_t repeated_channels;  // the first in the event is used
    uint32_t channels;

    uint32_t untimed_channels; // of `channels`: not exactly one sample of interest
    uint32_t hits;
    uint32_t groups; // topological clusters that have a seed
    uint32_t clusters;
    uint32_t fractions;          // slots: the sum over groups of seeds times hits
    uint32_t unsettled_clusters; // still moving when their rounds of sharing ran out
};

struct hcal_stage {
    // The results, in no particular order, once hcal_finish has returned true.
    struct hcal_counts counts;
    uint32_t dropped_feds; // past the limits of raw_upload
    const struct hcal_hit *hits;
    const struct hcal_cluster *clusters;

    // Work in progress.
    struct queue *queue;
    struct hcal_device_conditions conditions;
    struct variant variant;
    struct hcal_counts *device_counts;
    const struct hcal_counts *early_counts;
    struct hcal_hit *device_hits;
    uint16_t *hit_of_cell;
};

// `conditions` must last until the queue has been waited for.
struct hcal_device_conditions hcal_upload_conditions(struct queue *queue,
                                                     const struct hcal_conditions *conditions);

// Queues the work up to the hits, and does not wait.
void hcal_begin(struct hcal_stage *stage, struct queue *queue,
                const struct hcal_device_conditions *conditions, const struct quench_event *event,
                struct variant variant);

// Clusters the hits and waits. False if the queue has failed.
bool hcal_finish(struct hcal_stage *stage);

END_C_DECLARATIONS
