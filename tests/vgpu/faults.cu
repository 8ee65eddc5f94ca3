// Each kernel is right or wrong by its argument, and acts in thread 37 of block 2 alone.
#include <assert.h>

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

KERNEL(unsupported)
{
    asm volatile("pmevent 1;");
}
