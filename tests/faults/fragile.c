// A target that reports every failed call but one, and counts on its capacity.
#include <assert.h>
#include <cuda_runtime_api.h>
#include <quench/target.h>
#include <stdbool.h>

void append_digit(void);

static int *number;
static unsigned capacity;

const char *quench_target_open(struct quench_setup *setup)
{
    return cudaMalloc((void **)&number, sizeof *number) ? "no device memory" : NULL;
}

void quench_target_reset(void)
{
}

void quench_target_shrink(unsigned shift)
{
    capacity = 8 >> shift;
}

const char *quench_target_event(const struct quench_event *event)
{
    int value = 4, digit = 2;
    assert(capacity > 0);
    if (cudaMemcpy(number, &value, sizeof value, cudaMemcpyDefault) ||
        cudaLaunchKernel((const void *)append_digit, (dim3){1, 1, 1}, (dim3){1, 1, 1},
                         (void *[]){&number, &digit}, 0, NULL))
        return "cannot start";
    bool fetched = cudaMemcpy(&value, number, sizeof value, cudaMemcpyDefault) == cudaSuccess;
    assert(fetched);
    assert(value == 42);
    return NULL;
}
