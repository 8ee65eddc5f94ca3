// Takes bytes, as a target and, with PLAIN, as a program. It takes the steps that the variable
// STEPS names, in the order of this file. All pass in the plain schedule, with zeros in fresh
// memory.
#include <assert.h>
#include <quench/target.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__global__ void scribble(unsigned *scrap, unsigned mask)
{
    *scrap = threadIdx.x & mask;
}

__global__ void hand_over(unsigned *total, bool mended)
{
    __shared__ volatile unsigned box;
    if (threadIdx.x == 0)
        box = 0;
    __syncthreads();
    if (threadIdx.x == 0)
        box = 7;
    if (mended)
        __syncthreads();
    if (threadIdx.x == 63)
        *total = box;
}

__global__ void verify(const unsigned *value, unsigned expected)
{
    assert(*value == expected);
}

__global__ void toil(const unsigned *value, unsigned *result)
{
    unsigned sum = 0;
    for (unsigned step = 0; step < 4000; step++)
        sum = sum * 31 + *(const volatile unsigned *)value;
    if (sum == 1)
        *result = sum;
}

static unsigned total, *memory;

static bool takes(const char *step)
{
    return strstr(getenv("STEPS"), step);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    cudaMalloc(&memory, 3 * sizeof *memory);
    if (takes("scribble") || takes("agree"))
        scribble<<<1, 64>>>(memory + 1, takes("agree") ? 0 : 63);
    // Only an input that the engines must make is handed over without a barrier.
    hand_over<<<1, 64>>>(memory, !takes("race") || (size && *bytes == '.'));
    if (takes("toil"))
        toil<<<1, 256>>>(memory, memory + 1);
    if (takes("verify"))
        verify<<<1, 1>>>(memory, 7);
    if (takes("stream")) {
        cudaStream_t stream;
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        verify<<<1, 1, 0, stream>>>(memory, 7);
        cudaDeviceSynchronize();
        cudaStreamDestroy(stream);
    }
    if (takes("unset"))
        verify<<<1, 1>>>(memory + 2, 0);
    cudaMemcpy(&total, memory, sizeof total, cudaMemcpyDeviceToHost);
    if (takes("abort"))
        abort();
    return takes("reject") && size && *bytes != '.' ? -1 : 0;
}

void quench_target_results(const struct quench_results *results)
{
    static const struct quench_column column = {"total", 0, 0};
    double value = total;
    results->stage("handing over", &column, 1, 0);
    results->row(&value);
}

void quench_target_reset(void)
{
    cudaFree(memory);
}

#ifdef PLAIN
int main(int count, char **arguments)
{
    uint8_t byte = count > 1 ? (uint8_t)fgetc(fopen(arguments[1], "rb")) : 0;
    LLVMFuzzerTestOneInput(&byte, 1);
    quench_target_reset();
    printf("total %u\n", total);
    return total == 7 ? 0 : 5;
}
#endif
