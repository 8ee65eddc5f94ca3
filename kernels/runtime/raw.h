// One detector's FEDs, gathered in pinned memory and sent to the device in a single copy.
#pragma once

#include "kernels/runtime/queue.h"

#include <quench/event.h>

BEGIN_C_DECLARATIONS

// For one detector in one event. A FED that would pass either limit is dropped whole.
#define RAW_MOST_FEDS 1024U
#define RAW_MOST_WORDS (1U << 20)

// They shrink no further than this: enough for an ordinary event.
#define RAW_LEAST_FEDS 128U
#define RAW_LEAST_WORDS (1U << 12)

struct raw_fed {
    uint32_t id;
    uint32_t offset; // of its first word among the words of all
    uint32_t words;  // whole words, which may be 0
    uint32_t size;   // in bytes; a last part of a word is padded with zeros
};

// The FEDs are in the event's order, repeated ids included. Empty ones are left out.
struct raw_data {
    const struct raw_fed *feds; // on the device
    const uint64_t *words;      // on the device
    uint32_t fed_count;
    uint32_t word_count;
    uint32_t dropped_feds;
};

// Queues the upload of the FEDs with ids from `first` to `last`. If the queue fails, it has none.
struct raw_data raw_upload(struct queue *queue, const struct quench_event *event, uint32_t first,
                           uint32_t last, uint32_t capacity_shift);

END_C_DECLARATIONS
