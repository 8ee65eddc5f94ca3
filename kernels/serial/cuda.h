// CUDA's words in plain C, for a block of one thread. Included by portable.h alone.
#pragma once

#include <math.h>
#include <stdint.h>

#define __global__
#define __device__
#define __shared__
#define WARP_SIZE 1U

struct serial_index {
    uint32_t x;
};

static const struct serial_index threadIdx = {0}, blockDim = {1};
extern _Thread_local struct serial_index blockIdx, gridDim;

#define LAUNCH(queue, kernel, blocks, threads, ...)                    \
    do {                                                               \
        if (queue_good(queue)) {                                       \
            gridDim.x = (blocks);                                      \
            assert(gridDim.x > 0 && (threads) > 0);                    \
            for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) \
                kernel(__VA_ARGS__);                                   \
        }                                                              \
    } while (0)

#define __syncthreads() ((void)0)
#define __syncwarp() ((void)0)
#define __threadfence() ((void)0)
#define __syncthreads_or(predicate) ((predicate) != 0)
#define __syncthreads_and(predicate) ((predicate) != 0)
#define __syncthreads_count(predicate) ((predicate) != 0)

#define __popc __builtin_popcount
#define __expf expf
#define rsqrtf(value) (1.0F / sqrtf(value))

// Unlike CUDA's, these evaluate an argument twice.
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))

// Stores `update`, an expression of `old_` and `operand_`, and gives the old value.
#define SERIAL_ATOMIC(address, value, update)                                         \
    __extension__({                                                                   \
        __typeof__(*(address)) *cell_ = (address), operand_ = (value), old_ = *cell_; \
        *cell_ = (update);                                                            \
        old_;                                                                         \
    })

#define atomicAdd(address, value) SERIAL_ATOMIC(address, value, old_ + operand_)
#define atomicSub(address, value) SERIAL_ATOMIC(address, value, old_ - operand_)
#define atomicMin(address, value) SERIAL_ATOMIC(address, value, min(old_, operand_))
#define atomicMax(address, value) SERIAL_ATOMIC(address, value, max(old_, operand_))
#define atomicOr(address, value) SERIAL_ATOMIC(address, value, old_ | operand_)
#define atomicExch(address, value) SERIAL_ATOMIC(address, value, operand_)
#define atomicCAS(address, expected, value) \
    SERIAL_ATOMIC(address, value, old_ == (expected) ? operand_ : old_)
