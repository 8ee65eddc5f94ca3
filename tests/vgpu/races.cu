// Each kernel races unless it is `mended`. `data` starts as zeros.
#include <assert.h>
#include <cuda/atomic>
#include <cuda/barrier>

#define PAIR(name) extern "C" __global__ void name(int *data, int mended)

PAIR(block_barrier)
{
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;
    if (mended)
        __syncthreads();
    data[threadIdx.x] = tile[threadIdx.x ^ 32];
}

PAIR(barrier_after_loop)
{
    __shared__ int turn;
    for (int i = 1; i < 4; i++) {
        if (threadIdx.x == 63)
            turn = i;
        __syncthreads();
        data[threadIdx.x] += turn;
        if (mended)
            __syncthreads();
    }
}

PAIR(warp_barrier)
{
    __shared__ volatile int tile[32];
    tile[threadIdx.x] = threadIdx.x;
    if (mended)
        __syncwarp();
    data[threadIdx.x] = tile[threadIdx.x ^ 1];
}

PAIR(half_warp)
{
    data[threadIdx.x] = 1 + threadIdx.x;
    __syncwarp(0xFFFFU << (threadIdx.x & 16));
    data[32 + threadIdx.x] = data[threadIdx.x ^ (mended ? 8 : 16)];
}

// Lane 0 meets lane 1, which then meets lane 2.
PAIR(relayed)
{
    if (threadIdx.x == 0)
        data[0] = 1;
    if (threadIdx.x < 2 && mended)
        __syncwarp(3);
    if (threadIdx.x > 0)
        __syncwarp(6);
    if (threadIdx.x == 2)
        data[1] = data[0];
}

PAIR(shuffle_orders_nothing)
{
    data[threadIdx.x] = 1;
    int other = __shfl_xor_sync(~0U, threadIdx.x, 1);
    if (mended)
        __syncwarp();
    data[32 + threadIdx.x] = data[other];
}

PAIR(named_barrier)
{
    int warp = threadIdx.x / 32;
    data[threadIdx.x] = 1;
    if (warp == 0)
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    if (warp == 1) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        data[128 + threadIdx.x] = data[threadIdx.x + (mended ? -32 : 32)];
    }
    __syncthreads();
}

PAIR(barrier_object)
{
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (threadIdx.x == 0)
        init(&barrier, blockDim.x);
    __syncthreads();
    if (mended)
        data[threadIdx.x] = 1;
    auto token = barrier.arrive();
    if (!mended)
        data[threadIdx.x] = 2;
    barrier.wait(cuda::std::move(token));
    data[64 + threadIdx.x] = data[threadIdx.x ^ 32];
}

PAIR(two_blocks)
{
    data[mended ? blockIdx.x : 0] = 1 + blockIdx.x;
}

PAIR(neighbouring_bytes)
{
    if (threadIdx.x < 4)
        ((char *)data)[threadIdx.x] = 1;
    else
        data[2] = ((short *)data)[mended ? 2 : 1];
}

PAIR(vector_and_part)
{
    if (threadIdx.x == 0)
        *(int4 *)data = make_int4(1, 2, 3, 4);
    else
        data[8] = data[mended ? 4 : 3];
}

// Every reader but the first is ordered before the write.
PAIR(one_of_many_readers)
{
    data[1 + threadIdx.x] = data[0];
    if (mended)
        __syncthreads();
    __syncwarp();
    if (threadIdx.x == 63)
        data[0] = 1;
}

PAIR(reset_before_atomics)
{
    __shared__ int count;
    if (threadIdx.x == 0)
        count = 0;
    if (mended)
        __syncthreads();
    atomicAdd(&count, threadIdx.x + 1);
    __syncthreads();
    data[threadIdx.x] = count;
}

PAIR(unset_zero)
{
    __shared__ int zero;
    if (threadIdx.x == 0)
        zero = data[64];
    if (mended)
        __syncthreads();
    data[threadIdx.x] = zero;
}

// The store changes no bit, since fresh memory holds zeros.
PAIR(unset_global_zero)
{
    __shared__ int *fresh;
    if (threadIdx.x == 0)
        fresh = (int *)malloc(sizeof(int));
    __syncthreads();
    if (threadIdx.x == 0)
        *fresh = 0;
    if (mended)
        __syncthreads();
    data[threadIdx.x] = *fresh;
}

PAIR(atomic_scope)
{
    if (mended)
        atomicAdd(data, 1);
    else
        atomicAdd_block(data, 1);
}

__device__ void wait_for(int *flag)
{
    while (!*(volatile int *)flag)
        continue;
}

PAIR(fence_scope)
{
    if (blockIdx.x == 1) {
        data[1] = 7;
        mended ? __threadfence() : __threadfence_block();
        *(volatile int *)data = 1;
    } else {
        wait_for(data);
        __threadfence();
        data[2] = data[1];
    }
}

PAIR(fence_of_reader)
{
    if (blockIdx.x == 0) {
        data[1] = 7;
        __threadfence();
        atomicExch(data, 1);
    } else {
        wait_for(data);
        if (mended)
            __threadfence();
        data[2] = data[1];
    }
}

PAIR(release_and_acquire)
{
    cuda::atomic_ref<int, cuda::thread_scope_device> flag(data[0]);
    if (blockIdx.x == 0) {
        data[1] = 7;
        flag.store(1, mended ? cuda::memory_order_release : cuda::memory_order_relaxed);
    } else {
        while (!flag.load(cuda::memory_order_acquire))
            continue;
        data[2] = data[1];
    }
}

// One lane acquires for its warp.
PAIR(passed_on)
{
    int ready = 0;
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        data[1] = 7;
        __threadfence();
        atomicExch(data, 1);
    } else if (threadIdx.x == 0) {
        wait_for(data);
        __threadfence();
        ready = 1;
    }
    if (mended ? __shfl_sync(~0U, ready, 0) : blockIdx.x)
        data[2 + threadIdx.x] = data[1];
}

// Whichever block comes last reads what all have stored.
PAIR(last_block)
{
    __shared__ bool last;
    volatile int *parts = data + 64;
    parts[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    if (mended)
        __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        last = atomicAdd(data, 1) == gridDim.x - 1;
    __syncthreads();
    for (int block = 0; last && block < gridDim.x; block++)
        data[1 + threadIdx.x] += parts[block * blockDim.x + threadIdx.x];
}

PAIR(lock_release)
{
    while (atomicCAS(data, 0, 1))
        continue;
    __threadfence();
    data[1]++;
    if (mended)
        __threadfence();
    atomicExch(data, 0);
}

// The careless holder comes first, so the order of this run alone would pass.
PAIR(lock_acquire)
{
    while (atomicCAS(data, 0, 1))
        continue;
    if (mended || blockIdx.x)
        __threadfence();
    data[1] = 1 + blockIdx.x;
    __threadfence();
    atomicExch(data, 0);
}

// A slot that is claimed once is no lock, and needs no fence before it is filled.
PAIR(claimed_slot)
{
    if (atomicCAS(data, 0, 1) == 0) {
        data[1] = 7;
        if (mended)
            __threadfence();
        atomicExch(data, 2);
    }
    while (atomicAdd(data, 0) != 2)
        continue;
    __threadfence();
    data[2 + blockIdx.x] = data[1];
}

PAIR(lost_update)
{
    int seen = data[0], guess;
    if (mended)
        do {
            guess = seen;
            seen = atomicCAS(data, guess, guess * 3 + 1);
        } while (seen != guess);
    else
        data[0] = seen * 3 + 1;
}

PAIR(heap_reused)
{
    int *own = (int *)malloc(16), *volatile used = mended ? own : data;
    *used = 1 + threadIdx.x;
    free(own);
}

PAIR(same_value)
{
    __shared__ int common;
    common = 7 + (mended ? 0 : threadIdx.x);
    __threadfence_block();
    data[threadIdx.x] = common;
}

// No plain schedule parts the read from the write, since no loop lies between them.
extern "C" __global__ void count_up(int *data)
{
    data[0] += 1;
}
