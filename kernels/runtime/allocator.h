// A caching allocator: cudaMalloc and cudaFree stall the whole device, so blocks are kept and used
// again. A block that is released while queued work needs it has an event, and waits for that.
#pragma once

#include "kernels/defects.h"

#include <stddef.h>

BEGIN_C_DECLARATIONS

struct block {
    struct block *next;
    void *memory;
    size_t size;
    int place;   // enum memory_place
    void *event; // in the cache, while its last user may not be done; else NULL
};

// {0} is an empty cache.
struct allocator {
    struct block *cached;
    defect_set defects;
};

// NULL on failure, with the name of the error in `failure`.
struct block *allocator_take(struct allocator *allocator, int place, size_t size,
                             const char **failure);

// The first is for a block that no queued work needs; the second, for one that the work queued in
// `stream` so far may.
void allocator_release(struct allocator *allocator, struct block *block);
void allocator_release_behind(struct allocator *allocator, struct block *block, void *stream);

// Gives every cached block back to the device. Wait for the streams first.
void allocator_trim(struct allocator *allocator);

END_C_DECLARATIONS
