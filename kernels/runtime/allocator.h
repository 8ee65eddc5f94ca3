// A caching allocator: cudaMalloc and cudaFree stall the whole device, so blocks are kept and used
// again. A block is released only when no queued work needs it.
#pragma once

#include "kernels/detector/linkage.h"

#include <stddef.h>

BEGIN_C_DECLARATIONS

struct block {
    struct block *next;
    void *memory;
    size_t size;
    int place; // enum memory_place
};

// {0} is an empty cache.
struct allocator {
    struct block *cached;
};

// NULL on failure, with the name of the error in `failure`.
struct block *allocator_take(struct allocator *allocator, int place, size_t size,
                             const char **failure);
void allocator_release(struct allocator *allocator, struct block *block);

// Gives every cached block back to the device.
void allocator_trim(struct allocator *allocator);

END_C_DECLARATIONS
