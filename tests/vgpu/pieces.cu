// Kernels that touch exactly what they are told to.
extern "C" __global__ void put(int *cells, long index, int value)
{
    cells[index + threadIdx.x] = value + threadIdx.x;
}

extern "C" __global__ void get(const int *cells, long index, int *result)
{
    *result = cells[index];
}

extern "C" __global__ void count(int *cell)
{
    atomicAdd(cell, 1);
}

extern "C" __global__ void twice(int *cell)
{
    *cell *= 2;
}

extern "C" __global__ void put_both(int *first, int *second)
{
    *(threadIdx.x ? second : first) = threadIdx.x;
}

// After a first access has opened the way.
extern "C" __global__ void put_wide(volatile int *first, int4 *cells)
{
    *first = 1;
    *cells = int4{1, 2, 3, 4};
}

__constant__ int gains[16];

extern "C" __global__ void scale_gain(int *result, long index)
{
    *result = gains[15] + gains[index];
}

extern "C" int *address_of_gains(void)
{
    void *address = NULL;
    cudaGetSymbolAddress(&address, gains);
    return (int *)address;
}
