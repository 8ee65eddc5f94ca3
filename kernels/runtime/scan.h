// Prefix sums: how counts per item become offsets into one packed array.
#pragma once

#include "kernels/runtime/portable.h"

// Replaces each of `count` values by the sum of those before it, and returns the total. Every
// thread of a block of whole warps calls it. It starts and ends with a barrier.
DEVICE uint32_t block_scan(uint32_t *values, uint32_t count)
{
    __shared__ uint32_t warp_totals[32];
    uint32_t share = (count + blockDim.x - 1) / blockDim.x;
    uint32_t first = min(threadIdx.x * share, count), end = min(first + share, count);
    uint32_t warp = threadIdx.x / WARP_SIZE;
    assert(blockDim.x % WARP_SIZE == 0);
    __syncthreads();

    uint32_t own = 0;
    for (uint32_t i = first; i < end; i++)
        own += values[i];
    uint32_t running = warp_scan(own);
    if (threadIdx.x % WARP_SIZE == WARP_SIZE - 1)
        warp_totals[warp] = running;
    __syncthreads();

    uint32_t total = 0;
    running -= own;
    for (uint32_t other = 0; other < blockDim.x / WARP_SIZE; other++) {
        running += other < warp ? warp_totals[other] : 0;
        total += warp_totals[other];
    }
    for (uint32_t i = first; i < end; i++) {
        uint32_t value = values[i];
        values[i] = running;
        running += value;
    }
    __syncthreads();
    return total;
}

BEGIN_C_DECLARATIONS

// Queues the same for an array in device memory. It has count + 1 places; the last gets the total.
void queue_scan(struct queue *queue, uint32_t *values, uint32_t count);

END_C_DECLARATIONS
