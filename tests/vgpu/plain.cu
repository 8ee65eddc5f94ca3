// An ordinary CUDA program. Its first argument says what it does.
#include <assert.h>
#include <stdio.h>
#include <string.h>

__managed__ int total;

__global__ void greet(const char *name)
{
    printf("%s|%5d|%-4x|%.2f|%lld|%c|%*.*s|%%\n", name ? name : "hello", -42, 255, 2.5F, 1LL << 40,
           'q', 4, 2, "abc");
}

__global__ void fill(int *values, int count)
{
    assert(count > 0);
    for (int i = 0; i < count; i++)
        values[i] = i;
}

__global__ void add_carelessly(volatile int *sum)
{
    *sum = *sum + 1;
}

__global__ void add(int *sum)
{
    atomicAdd(sum, 1);
}

int main(int, char **words)
{
    const char *mode = words[1];
    int *values;
    cudaMalloc(&values, 1000 * sizeof *values);
    greet<<<1, 1>>>(NULL);
    fill<<<1, 1>>>(values, !strcmp(mode, "overrun") ? 1001 : !strcmp(mode, "assert") ? 0 : 700);
    if (!strcmp(mode, "overrun"))
        return 0; // without waiting
    fill<<<1, 1>>>(values, 1);
    if (!strcmp(mode, "race"))
        add_carelessly<<<4, 64>>>(&total);
    else
        add<<<4, 64>>>(&total);
    if (cudaDeviceSynchronize() != cudaSuccess)
        return 9;
    printf("total %d\n", total);
    if (!strcmp(mode, "dereference"))
        return *values;
    if (!strcmp(mode, "devices"))
        return cudaGetDeviceCount(&total) == cudaSuccess ? 10 + total : 9;
    if (!strcmp(mode, "texture"))
        cudaDestroyTextureObject(0);
    return !strcmp(mode, "seven") ? 7 : 0;
}
