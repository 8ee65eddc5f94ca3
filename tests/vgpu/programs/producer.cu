#include "calibration.cuh"
#include "plugin.h"

__device__ const int *last_gain = &gains[2];

static __device__ __noinline__ int offset(void)
{
    return 10;
}

struct Gain : Correction {
    __device__ int apply(int value) const override
    {
        return value * last_gain[(int)(threadIdx.x % 3) - 2] + offset();
    }
};

static __global__ void unpack(int *counts)
{
    calibrate(counts, threadIdx.x, Gain());
}

__global__ void never_launched(int *counts)
{
    *counts = 0;
}

static cudaError_t configure(int value)
{
    return cudaMemcpyToSymbol(pedestal, &value, sizeof value);
}

static void produce(int *counts, int channels, cudaStream_t stream)
{
    unpack<<<1, channels, 0, stream>>>(counts);
    add_hundred(counts, channels, stream);
    add<<<1, channels, 0, stream>>>(counts, 1000);
}

static int count_calibrated(void)
{
    int count = -1;
    cudaMemcpyFromSymbol(&count, calibrated, sizeof count);
    return count;
}

struct plugin producer = {configure, produce, count_calibrated};
