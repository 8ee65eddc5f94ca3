// Each kernel is right or wrong by its argument, and acts in thread 37 of block 2 alone.
#include <assert.h>
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline_primitives.h>

#define KERNEL(name) extern "C" __global__ void name(int *data, long long at)
#define CHOSEN (blockIdx.x == 2 && threadIdx.x == 37)

__device__ int table[10];

KERNEL(global_write)
{
    if (CHOSEN)
        data[at] = 1;
}

KERNEL(variable_read)
{
    if (CHOSEN)
        data[0] = table[at];
}

KERNEL(shared_write)
{
    __shared__ volatile int first[10], second[10];
    second[threadIdx.x % 10] = 0;
    __syncthreads();
    if (CHOSEN)
        first[at] = second[0];
}

KERNEL(dynamic_write)
{
    extern __shared__ volatile int room[];
    if (CHOSEN)
        room[at] = 1;
}

KERNEL(local_read)
{
    volatile int own[10];
    for (int i = 0; i < 10; i++)
        own[(i + data[0]) % 10] = i;
    if (CHOSEN)
        data[1] = own[at];
}

KERNEL(generic_write)
{
    __shared__ int near[10];
    int *volatile either = data[0] ? data : near;
    if (CHOSEN)
        either[at] = 1;
}

KERNEL(offset_read)
{
    if (CHOSEN)
        data[0] = *(int *)((char *)data + at);
}

static __device__ void tally(int *counts, long long bin)
{
    atomicAdd(&counts[bin], 1);
}

KERNEL(inlined_atomic)
{
    if (CHOSEN)
        tally(data, at);
}

struct Span {
    int *items;
    __device__ __noinline__ int operator[](long long index) const
    {
        return items[index];
    }
};

KERNEL(accessor_read)
{
    if (CHOSEN)
        data[0] = Span{data}[at];
}

template <typename Value> static __device__ void require_small(Value value)
{
    assert(value < 10 && "too large");
}

KERNEL(asserting)
{
    if (CHOSEN)
        require_small(at);
}

KERNEL(trapping)
{
    if (CHOSEN && at)
        __trap();
}

KERNEL(stepping)
{
    volatile int *sink = data;
    for (long long place = 0; CHOSEN && place < 100; place += at)
        for (int i = 0; i < sink[1] + 1000; i++)
            sink[0] = i;
}

KERNEL(masking)
{
    if (CHOSEN)
        __syncwarp((unsigned)at);
    __syncthreads();
}

static __device__ __noinline__ int recurse(volatile int *data, long long depth)
{
    return depth ? recurse(data, depth - 1) ^ *data : 0;
}

KERNEL(recursing)
{
    if (CHOSEN)
        data[0] = recurse(data, at);
}

KERNEL(heap_write)
{
    if (!CHOSEN)
        return;
    volatile int *block = (int *)__nv_aligned_device_malloc(40, 64);
    block[at] = 1;
    free((void *)block);
}

KERNEL(heap_reuse)
{
    if (!CHOSEN)
        return;
    volatile int *volatile block = (int *)malloc(40);
    block[9] = 1;
    free((void *)block);
    if (at)
        data[0] = block[1];
}

KERNEL(heap_free)
{
    if (!CHOSEN)
        return;
    int *volatile blocks[] = {nullptr, (int *)malloc(40), data};
    free(blocks[1]);
    free(blocks[at]);
}

// Says how many blocks of `at` bytes fit the heap, and keeps them.
KERNEL(heap_fill)
{
    while (CHOSEN && (((void *volatile *)data)[1] = malloc(at)))
        data[0]++;
}

KERNEL(stack_write)
{
    if (CHOSEN)
        ((volatile int *)alloca(data[0] + 40))[at] = 1;
}

KERNEL(stack_growth)
{
    if (CHOSEN)
        *(volatile int *)alloca(at) = 1;
}

KERNEL(async_copy)
{
    __shared__ int4 room;
    if (CHOSEN)
        __pipeline_memcpy_async(&room, (int4 *)data + at, 16);
}

KERNEL(arriving)
{
    __shared__ __mbarrier_t barriers[2];
    if (!CHOSEN)
        return;
    __mbarrier_init(barriers, 2);
    __mbarrier_arrive(&barriers[at]);
}

KERNEL(unsupported)
{
    asm volatile("pmevent 1;");
}
