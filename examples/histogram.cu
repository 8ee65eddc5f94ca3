// A plain program. It reads a file of 16-bit samples and prints their histogram.
#include <stdint.h>
#include <stdio.h>

#define MAX_SAMPLES 4096
#define BINS 16
#define FULL_SCALE 4000

__global__ void fill(const uint16_t *samples, unsigned count, unsigned *bins)
{
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
        // The bug: a sample of exactly full scale lands one bin past the last.
        if (samples[i] <= FULL_SCALE)
            atomicAdd(&bins[samples[i] * BINS / FULL_SCALE], 1);
    }
}

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: histogram FILE\n");
        return 2;
    }
    uint16_t *samples;
    unsigned *bins;
    cudaMallocManaged(&samples, MAX_SAMPLES * sizeof *samples);
    cudaMallocManaged(&bins, BINS * sizeof *bins);
    unsigned count = fread(samples, sizeof *samples, MAX_SAMPLES, file);
    fclose(file);

    cudaMemset(bins, 0, BINS * sizeof *bins);
    fill<<<1, 32>>>(samples, count, bins);
    cudaError_t status = cudaDeviceSynchronize();
    if (status != cudaSuccess) {
        fprintf(stderr, "histogram: %s\n", cudaGetErrorString(status));
        return 1;
    }
    for (int i = 0; i < BINS; i++)
        printf("%u%c", bins[i], i + 1 < BINS ? ' ' : '\n');
    return 0;
}
