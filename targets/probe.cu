// What `quench doctor` runs to see the virtual GPU at work: on any input, it overruns a buffer.
#include <stddef.h>
#include <stdint.h>

static __global__ void overrun(int *values)
{
    values[threadIdx.x] = 1;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *, size_t)
{
    int *values;
    cudaMalloc(&values, sizeof *values);
    overrun<<<1, 2>>>(values);
    cudaFree(values);
    return 0;
}
