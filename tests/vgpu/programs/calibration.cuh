// What the two objects of the plugin share.
#pragma once

extern __constant__ int gains[];
extern __device__ int pedestal;
extern __device__ int calibrated;

struct Correction {
    virtual __device__ int apply(int value) const = 0;
};

__device__ void calibrate(int *counts, int channel, const Correction &correction);
void add_hundred(int *values, int count, cudaStream_t stream);

// Both objects hold and register this kernel.
template <typename T> __global__ void add(T *values, T amount)
{
    values[threadIdx.x] += amount;
}
