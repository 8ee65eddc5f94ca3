#include <cooperative_groups.h>

__constant__ int factor = 10;

extern "C" const void *factor_symbol(void)
{
    return &factor;
}

// The digits of the result show the order in which launches ran.
extern "C" __global__ void append_digit(int *number, int digit)
{
    *number = *number * factor + digit;
}

extern "C" __global__ void read_fresh(unsigned *out, const unsigned *global, int index)
{
    __shared__ volatile unsigned shared[4];
    volatile unsigned local[4];
    local[out[0]] = shared[out[0]] = 0;
    out[0] = global[index];
    out[1] = shared[index];
    out[2] = local[index];
}

// Tells the host that it runs, and waits for the answer.
extern "C" __global__ void shake_hands(volatile int *flags)
{
    flags[0] = 1;
    while (!flags[1])
        continue;
    flags[2] = 1;
}

// In each round every block takes its neighbour's value.
extern "C" __global__ void rotate(int *values, int rounds)
{
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    for (int round = 0; round < rounds; round++) {
        int value = values[(blockIdx.x + 1) % gridDim.x];
        grid.sync();
        values[blockIdx.x] = value;
        grid.sync();
    }
}
