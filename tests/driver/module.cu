// What the tests load as a fat binary.
__device__ int offset = 100;
__managed__ int calls;

extern "C" __global__ void __launch_bounds__(256) scale(char factor, int *values, short count)
{
    if (threadIdx.x < count)
        values[threadIdx.x] = values[threadIdx.x] * factor + offset;
    atomicAdd(&calls, 1);
}
