// A libFuzzer target. It expands a row of pixels from "RLE1" and then pairs of length and value.
#include <stdint.h>
#include <string.h>

#define MAGIC 0x31454c52
#define ROW 1024

struct run {
    uint8_t length, value;
};

struct packed_row {
    uint32_t magic;
    struct run runs[64];
};

__global__ void expand(const struct packed_row *packed, uint8_t *row)
{
    if (packed->magic != MAGIC)
        return;
    unsigned start = 0;
    for (unsigned i = 0; i < threadIdx.x; i++)
        start += packed->runs[i].length;
    // The bug: a run that starts within the row may end beyond it.
    if (start >= ROW)
        return;
    struct run run = packed->runs[threadIdx.x];
    for (unsigned i = 0; i < run.length; i++)
        row[start + i] = run.value;
}

static struct packed_row *packed;
static uint8_t *row;

extern "C" int LLVMFuzzerInitialize(int *, char ***)
{
    cudaMalloc(&packed, sizeof *packed);
    cudaMalloc(&row, ROW);
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < sizeof packed->magic + sizeof(struct run) || size > sizeof *packed)
        return 0;
    unsigned count = (size - sizeof packed->magic) / sizeof(struct run);
    cudaMemcpy(packed, data, size, cudaMemcpyHostToDevice);
    expand<<<1, count>>>(packed, row);
    return 0;
}
