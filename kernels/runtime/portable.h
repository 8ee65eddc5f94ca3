// What a kernel may use, so that one source builds with nvcc and as serial C with one thread to a
// block. Loops over items are strided, and warp operations stand behind the helpers here.
#pragma once

#include "kernels/runtime/queue.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__

#define WARP_SIZE 32U

// Queues `kernel`, unless the queue has failed.
#define LAUNCH(queue, kernel, blocks, threads, ...)                                     \
    do {                                                                                \
        if (queue_good(queue)) {                                                        \
            kernel<<<blocks, threads, 0, (cudaStream_t)(queue)->stream>>>(__VA_ARGS__); \
            queue_launched(queue, #kernel);                                             \
        }                                                                               \
    } while (0)

#else
#include "kernels/serial/cuda.h"
#endif

#define KERNEL static __global__ void
#define DEVICE static inline __device__

// Before a loop that is short or varies in length, where unrolling would only swell the code.
#define ROLLED _Pragma("unroll 1")

// The items 0 to count - 1, shared out over the threads of the grid, the threads of one block,
// or the blocks of the grid.
// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared
#define FOR_EACH_IN_GRID(item, count)                                           \
    for (uint32_t item = blockIdx.x * blockDim.x + threadIdx.x; item < (count); \
         item += gridDim.x * blockDim.x)
#define FOR_EACH_IN_BLOCK(item, count) \
    for (uint32_t item = threadIdx.x; item < (count); item += blockDim.x)
#define FOR_EACH_BLOCK(item, count) \
    for (uint32_t item = blockIdx.x; item < (count); item += gridDim.x)
// NOLINTEND(bugprone-macro-parentheses)

// Blocks that give each item a thread. Never 0, which a launch would refuse.
static inline uint32_t blocks_for(uint32_t items, uint32_t threads)
{
    return items ? (items - 1) / threads + 1 : 1;
}

// Whole warps that give each item a thread, up to `most` threads.
static inline uint32_t threads_for(uint32_t items, uint32_t most)
{
    return items < most ? blocks_for(items, 32) * 32 : most;
}

// The sum of `value` over this lane and those before it. Every lane of the warp calls it.
DEVICE uint32_t warp_scan(uint32_t value)
{
#ifdef __CUDACC__
    for (uint32_t distance = 1; distance < WARP_SIZE; distance *= 2) {
        uint32_t before = __shfl_up_sync(~0U, value, distance);
        if (threadIdx.x % WARP_SIZE >= distance)
            value += before;
    }
#endif
    return value;
}

// The sum of `value` over the warp, in every lane. Every lane of the warp calls it.
DEVICE float warp_sum(float value)
{
#ifdef __CUDACC__
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
#endif
    return value;
}
