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
