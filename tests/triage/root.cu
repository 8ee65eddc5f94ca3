// Takes the root of x*x - y*y, for the number in a file as both. Only fusing makes that negative.
#include <assert.h>
#include <stdio.h>

__device__ float root;

__global__ void take_root(float x, float y)
{
    root = sqrtf(x * x - y * y);
}

__global__ void check_root()
{
    assert(root >= 0);
}

int main(int count, char **arguments)
{
    char text[32];
    FILE *file = count == 2 ? fopen(arguments[1], "r") : NULL;
    if (!file || !fgets(text, sizeof text, file))
        return 2;
    fclose(file);
    float number = strtof(text, NULL);
    take_root<<<1, 1>>>(number, number);
    check_root<<<1, 1>>>();
    return cudaDeviceSynchronize() != cudaSuccess;
}
