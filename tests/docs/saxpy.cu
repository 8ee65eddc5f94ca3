// The manual's ./saxpy, ./program and ./job. It overruns its buffers if it is given a file with an
// X.
#include <stdio.h>

#define COUNT 32

__global__ void saxpy(float a, const float *x, float *y)
{
    y[threadIdx.x] = a * x[threadIdx.x] + y[threadIdx.x];
}

static bool has_mark(const char *path)
{
    FILE *file = fopen(path, "rb");
    int byte = EOF;
    while (file && (byte = fgetc(file)) != EOF && byte != 'X')
        continue;
    if (file)
        fclose(file);
    return byte == 'X';
}

int main(int count, char **words)
{
    float *values;
    if (cudaMalloc(&values, COUNT * sizeof *values))
        return 1;
    bool failed = cudaMemset(values, 0, COUNT * sizeof *values);
    saxpy<<<1, COUNT + (count > 1 && has_mark(words[1]))>>>(2, values, values);
    failed |= cudaGetLastError() != cudaSuccess;
    return cudaFree(values) || failed;
}
