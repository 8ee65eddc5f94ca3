// Takes events, and so long over each that a campaign checks only some of them for races.
#include <quench/target.h>

static __device__ volatile unsigned value, sums[256];

__global__ void toil()
{
    unsigned sum = 0;
    for (unsigned step = 0; step < 1000; step++)
        sum = sum * 31 + value;
    sums[threadIdx.x] = sum;
}

const char *quench_target_event(const struct quench_event *)
{
    toil<<<1, 256>>>();
    return nullptr;
}
