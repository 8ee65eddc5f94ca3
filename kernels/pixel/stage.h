// Pixel reconstruction: raw data to digis, clusters and hits. The results do not depend on the
// order of the words or on the schedule, except for the order of the errors.
#pragma once

#include "kernels/detector/pixel_conditions.h"
#include "kernels/pixel/hits.h"
#include "kernels/runtime/queue.h"
#include "kernels/variant.h"

#include <quench/event.h>

BEGIN_C_DECLARATIONS

// A module with more words keeps its first columns, as many whole ones as fit.
#define PIXEL_MODULE_CAPACITY 6000U
#define PIXEL_LEAST_MODULE_CAPACITY 16U

// In place of a digi's cluster, why it has none. Of a truncated digi only the module is known.
#define PIXEL_DIGI_REPEATED 0xFFFFFFFEU
#define PIXEL_DIGI_TRUNCATED 0xFFFFFFFFU

struct pixel_digi {
    struct pixel pixel;
    uint32_t charge;  // electrons
    uint32_t cluster; // counted within the module, before the charge cut
};

struct pixel_error {
    uint32_t word; // 0 for a fault of the block's framing
    uint16_t fed;
    uint16_t code; // enum pixel_code
};

struct pixel_counts {
    uint32_t errors;
    uint32_t digis;     // with those repeated or truncated
    uint32_t modules;   // that have any
    uint32_t repeated;  // digis
    uint32_t truncated; // digis
    uint32_t clusters;  // before the charge cut
    uint32_t layer_start[PIXEL_LAYERS + 1];
};

struct pixel_device_conditions {
    const struct pixel_frame *frames;
    const struct pixel_slot *slots;
    const struct pixel_gain *gains;
};

// The digis of one module, as a range of the arrays of keys and of digis.
struct pixel_group {
    uint32_t module, first, count;
};

// What the steps hand each other, in device memory.
struct pixel_buffers {
    struct pixel_counts *counts;
    struct pixel_error *errors;
    struct pixel *words; // one for each 32-bit word; of PIXEL_NO_MODULE if it is no hit
    struct pixel_group *groups;
    uint32_t *keys; // the hits of `words`, by group
    struct pixel_digi *digis;
    uint32_t *first_cluster; // of each module
    struct pixel_hit *hits;
};

struct pixel_stage {
    // The results, once pixel_finish has returned true. They live until the queue is recycled.
    struct pixel_hits hits; // on the device
    const struct pixel_hit *host_hits;
    const struct pixel_digi *digis; // by module, column and row
    const struct pixel_error *errors;
    struct pixel_counts counts;
    uint32_t dropped_feds; // beyond the limits of kernels/runtime/raw.h

    struct queue *queue;
    struct variant variant;
    struct pixel_device_conditions conditions;
    struct pixel_buffers device;
    uint32_t word_count;
    const struct pixel_counts *awaited_counts;
};

// `conditions` must stay until the queue has been waited for.
struct pixel_device_conditions pixel_upload_conditions(struct queue *queue,
                                                       const struct pixel_conditions *conditions);

// Queues the unpacking, and does not wait.
void pixel_begin(struct pixel_stage *stage, struct queue *queue,
                 const struct pixel_device_conditions *conditions, const struct quench_event *event,
                 struct variant variant);

// Does the rest and waits for it. False if the queue has failed.
bool pixel_finish(struct pixel_stage *stage);

END_C_DECLARATIONS
