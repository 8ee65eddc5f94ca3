#include "calibration.cuh"

#include <assert.h>

__constant__ int gains[3] = {2, 3, 5};
__device__ int pedestal;
__device__ int calibrated;

// The other object has a function of this name too.
static __device__ __noinline__ int offset(void)
{
    return 1;
}

__device__ void calibrate(int *counts, int channel, const Correction &correction)
{
    int count = counts[channel];
    assert(count >= pedestal);
    counts[channel] = correction.apply(count - pedestal) + offset();
    atomicAdd(&calibrated, 1);
}

void add_hundred(int *values, int count, cudaStream_t stream)
{
    add<<<1, count, 0, stream>>>(values, 100);
}
