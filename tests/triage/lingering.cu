// A target whose faults need earlier events. It takes those of faulty_case: '#' leaves something
// behind, and 'x' stumbles over it.
#include "tests/targets/faulty/faulty.h"

#include <assert.h>
#include <quench/target.h>
#include <stdlib.h>
#include <string.h>

#define CAPACITY 1000

__global__ void set_count(unsigned *count, unsigned value)
{
    *count = value;
}

__global__ void use_count(const unsigned *count)
{
    assert(*count < CAPACITY);
}

static bool keeps_count; // in the process; or else it leaves it in freed device memory
static unsigned step, kept;

// The defect is "stale", or the number of heavy events that fill the process.
const char *quench_target_open(struct quench_setup *setup)
{
    keeps_count = strcmp(setup->defects, "stale") != 0;
    step = CAPACITY / (keeps_count ? atoi(setup->defects) : 1);
    return NULL;
}

// Its author believes that it keeps nothing.
void quench_target_reset(void)
{
}

const char *quench_target_event(const struct quench_event *event)
{
    bool stumbles = event->feds[0].size != FAULTY_SIZE;
    unsigned *count, own = event->feds[0].bytes[FAULTY_SIZE / 2] ? step : 0;
    kept += own;
    if (cudaMalloc(&count, sizeof *count))
        return "no memory";
    if (keeps_count || !stumbles)
        set_count<<<1, 1>>>(count, keeps_count ? kept : own);
    if (stumbles)
        use_count<<<1, 1>>>(count);
    cudaDeviceSynchronize();
    cudaFree(count);
    return NULL;
}
