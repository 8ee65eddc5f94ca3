// A target that also builds as serial C. The first byte of an input names a way in which its second
// stage depends on more than the input; a capital letter makes a failure of it.
#include <assert.h>
#include <quench/target.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define THREADS 4

#ifdef __CUDACC__
#define EXPORTED extern "C"
#define LANES warpSize
#define THREAD threadIdx.x
#define LAUNCH(kernel, threads, ...) kernel<<<1, threads>>>(__VA_ARGS__)
#else
#define EXPORTED
#define LANES 1
#define THREAD serial_thread
#define LAUNCH(kernel, threads, ...)                                    \
    for (serial_thread = 0; serial_thread < (threads); serial_thread++) \
    kernel(__VA_ARGS__)
#define __global__ static
#define atomicExch(address, value) (*(address) = (value))
#define cudaMalloc(address, size) (*(address) = calloc(1, size))
#define cudaFree free
#define cudaMemcpy(to, from, size, direction) memcpy(to, from, size)
static unsigned serial_thread;
#endif

__global__ void come_last(float *value)
{
    atomicExch(value, (float)(THREADS - 1 - THREAD));
}

__global__ void cross(float *value, float a, float b, float c, float d)
{
    *value = a * b - c * d;
}

__global__ void count_lanes(float *value)
{
    *value = (float)(LANES - 1);
}

__global__ void expect(const float *value, bool zero)
{
    assert(!value || (*value == 0) == zero);
}

static float result, *memory;
static int way;
static unsigned shrinking;

EXPORTED int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    way = size ? *bytes : '.';
    result = way == 'K' ? (float)shrinking : way == 'A';
    cudaMalloc(&memory, sizeof *memory);
    if (!strchr("mM", way))
        cudaMemcpy(memory, &result, sizeof result, cudaMemcpyHostToDevice);
    if (strchr("sS", way))
        LAUNCH(come_last, THREADS, memory);
    if (strchr("fFUrx", way))
        LAUNCH(cross, 1, memory, 0.1F, 0.3F, 0.3F, 0.1F);
    if (way == 'b')
        LAUNCH(count_lanes, 1, memory);
    LAUNCH(expect, 1, strchr("SMFUKA", way) ? memory : NULL, way != 'U');
    cudaMemcpy(&result, memory, sizeof result, cudaMemcpyDeviceToHost);
    return 0;
}

// 'r' is rounding within a column's tolerance, and 'x' within the share of strays.
void quench_target_results(const struct quench_results *results)
{
    static const char *const stages[] = {"first", "second", "third"};
    const struct quench_column column = {"value", way == 'r' ? 1e-6 : 0, 0};
    for (int stage = 0; stage < 3; stage++) {
        double value = stage ? result : 1;
        results->stage(stages[stage], &column, 1, way == 'x' ? 0.01 : 0);
        results->row(&value);
    }
}

void quench_target_shrink(unsigned shift)
{
    shrinking = shift;
}

void quench_target_reset(void)
{
    cudaFree(memory);
}
