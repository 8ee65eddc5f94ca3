// Each kernel runs as one warp. In the faulty run something is left unset: the last of `in`'s 32
// numbers or, by way of `count`, the last of an array of the kernel's own.
#include <cuda_pipeline.h>
#include <stdio.h>

#define KERNEL(name) extern "C" __global__ void name(int *in, int *out, int count)
#define LANE ((int)threadIdx.x)
#define ALL 0xffffffffU

KERNEL(adding)
{
    in[LANE] += LANE;
}

KERNEL(doubling)
{
    out[LANE] = in[LANE] * 2;
}

KERNEL(branching)
{
    int value = in[LANE];
    for (int i = 0; i < value % 3; i++)
        out[LANE] = i;
}

KERNEL(indexing)
{
    int bin = in[LANE] >> 27 & 15;
    if (LANE == 31)
        out[bin] = 1;
}

KERNEL(counting)
{
    atomicAdd(&in[LANE], 1);
}

KERNEL(contributing)
{
    atomicMax(out, in[LANE]);
}

KERNEL(printing)
{
    printf("%.0d", in[LANE] & 0x7f000000);
}

KERNEL(shared_sum)
{
    __shared__ int values[32];
    if (LANE < count)
        values[LANE] = LANE;
    for (int half = 16; half; half /= 2) {
        __syncthreads();
        if (LANE < half)
            values[LANE] += values[LANE + half];
    }
    __syncthreads();
    out[LANE] = values[0];
}

KERNEL(local_sum)
{
    int own[32];
    for (int i = 0; i < count; i++)
        own[i] = i;
    out[LANE] = own[LANE] + 1;
}

KERNEL(heap_sum)
{
    if (LANE)
        return;
    int *block = (int *)malloc(128);
    for (int i = 0; i < count; i++)
        block[i] = i;
    out[0] = block[31] + 1;
    free(block);
}

KERNEL(warp_sum)
{
    int sum = in[LANE];
    for (int half = 16; half; half /= 2)
        sum += __shfl_down_sync(ALL, sum, half);
    if (LANE == 0)
        out[0] = sum;
}

KERNEL(voting)
{
    unsigned votes = __ballot_sync(ALL, in[LANE] > count);
    out[LANE] = (int)votes;
}

static __device__ __noinline__ int successor(int value)
{
    return value + 1;
}

KERNEL(calling)
{
    int value = in[LANE];
    out[LANE] = successor(value);
}

struct Flags {
    unsigned low : 3, middle : 26, top : 3;
};

// The first warp's worth of `out` holds what comes of it, and the second is fresh.
KERNEL(bit_fields)
{
    volatile Flags *flags = (Flags *)out + 32 + LANE;
    flags->top = 5;
    if (LANE < count)
        flags->low = 1;
    if (flags->top > 3)
        out[LANE] = flags->low + 1;
}

// The rest copy `in` to `out`.

KERNEL(copy_by_vectors)
{
    if (LANE < 8)
        ((int4 *)out)[LANE] = ((int4 *)in)[LANE];
}

KERNEL(copy_by_bytes)
{
    const unsigned char *bytes = (unsigned char *)&in[LANE];
    out[LANE] = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | bytes[3] << 24;
}

KERNEL(copy_through_tile)
{
    __shared__ int tile[32];
    tile[LANE] = in[31 - LANE];
    __syncthreads();
    out[LANE] = tile[31 - LANE];
}

KERNEL(copy_through_lanes)
{
    out[LANE] = __shfl_xor_sync(ALL, in[LANE ^ 1], 1);
}

KERNEL(copy_asynchronously)
{
    __shared__ int tile[32];
    __pipeline_memcpy_async(&tile[LANE], &in[LANE], sizeof(int));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[LANE] = tile[LANE];
}

struct Padded {
    char tag;
    int value;
};

static __device__ __noinline__ Padded retag(Padded item)
{
    item.tag++;
    return item;
}

KERNEL(copy_through_call)
{
    Padded item;
    item.tag = 1;
    item.value = in[LANE];
    out[LANE] = retag(item).value;
}

// As libraries do with the items beyond a partial tile: they compute on them, and drop the results.
KERNEL(partial_tile)
{
    int value = in[LANE], sum = value * value;
    for (int step = 1; step < 32; step *= 2) {
        int before = __shfl_up_sync(ALL, sum, step);
        sum += LANE >= step ? before : 0;
    }
    bool wanted = (LANE < count) & (value < 100);
    if (wanted)
        out[LANE] = sum;
}

extern "C" __global__ void probe(const unsigned char *bytes, int *out, long long at)
{
    out[0] = bytes[at] + 1;
}

extern "C" __global__ void touch_sparsely(int *data, long long step)
{
    int *own = data + (blockIdx.x * 32 + LANE) * step;
    own[0] = LANE;
    own[1] = own[0] + 1;
}
