// The device code of job.c, which has no CUDA until it loads this.
#include <assert.h>
#include <stdint.h>

__device__ int is_armed, total;

__global__ void digest(char order, unsigned size)
{
    assert(order != 'x');
    assert(order != 'q' || !is_armed);
    assert(order != '%' || size / 8 % 20 != 0);
    if (order == 'p')
        is_armed = 1;
    if (order == '#')
        atomicAdd(&total, 1);
}

extern "C" bool produce(char order, unsigned size)
{
    digest<<<1, 1, 0, cudaStreamPerThread>>>(order, size);
    return cudaStreamSynchronize(cudaStreamPerThread) == cudaSuccess;
}
