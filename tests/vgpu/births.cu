#include <assert.h>
#include <math.h>

#define KERNEL extern "C" __global__ void

// With `zero` at 0, a NaN in each of the first two places and an infinity in the third.
KERNEL producing(float *values, float zero)
{
    values[0] = sqrtf(zero - 1);
    float steep = 2 / zero;
    values[1] = steep * zero;
    values[2] = steep + 1;
}

static __device__ __noinline__ double widened(float value)
{
    return 3.0 * value;
}

// The value goes through shared memory, a barrier, a shuffle, an atomic and a call.
KERNEL checking(const float *values, int index, int count)
{
    __shared__ float passed[32], sum;
    passed[threadIdx.x] = threadIdx.x == 3 ? values[index] : 1;
    sum = 0;
    __syncthreads();
    float value = __shfl_xor_sync(~0U, passed[31 - threadIdx.x], 1);
    atomicAdd(&sum, value);
    __syncthreads();
    assert(isfinite(widened(sum)) && count < 10);
}

KERNEL checking_argument(float value, int count)
{
    assert(value > 0 && count < 10);
}

// The assertion is about a count alone, though an infinity is compared just before it.
KERNEL counting(const float *values, int *out, int count)
{
    if (values[2] > 5)
        *out = 1;
    assert(count < 10);
}

struct record {
    int count;
    float ratio;
};

// It stores integers that have a NaN's bits, one of them as a float; and a float as an integer.
KERNEL storing(record *records, float divisor, int count)
{
    records[0] = {count, __int_as_float(count - 1)};
    records[1].count = records[0].count | 0x7fc00000;
    records[2].count = __float_as_int(divisor / divisor);
    records[3].ratio = 1 / divisor;
}
