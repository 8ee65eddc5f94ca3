// A CUDA program in small. Its argument says how it meets an error.
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void append_digit(void);

static const char *manner;

static void check(cudaError_t status)
{
    if (status == cudaSuccess || strcmp(manner, "careless") == 0)
        return;
    printf("%s\n", cudaGetErrorName(status));
    if (strcmp(manner, "abort") == 0)
        abort();
    exit(7);
}

static __attribute__((noinline)) void *allocate(size_t size)
{
    void *memory = NULL;
    check(cudaMalloc(&memory, size));
    return memory;
}

// These need no GPU.
static int ask(void)
{
    int version = 0;
    for (int i = 0; i < 3; i++)
        printf("%d ", cudaRuntimeGetVersion(&version));
    printf("%d ", cudaGetLastError());
    printf("%d ", cudaMalloc(&(void *){NULL}, 4));
    struct cudaChannelFormatDesc format = cudaCreateChannelDesc(1, 2, 3, 4, 1);
    printf("%d%d%d%d %d\n", format.x, format.y, format.z, format.w, version == CUDART_VERSION);
    return 0;
}

int main(int count, char **words)
{
    manner = count > 1 ? words[1] : "";
    if (strcmp(manner, "ask") == 0)
        return ask();
    int value = 4, digit = 2, *number = allocate(sizeof value);
    void *spare = allocate(sizeof value);
    check(cudaMemcpy(number, &value, sizeof value, cudaMemcpyHostToDevice));
    check(cudaLaunchKernel((const void *)append_digit, (dim3){1, 1, 1}, (dim3){1, 1, 1},
                           (void *[]){&number, &digit}, 0, NULL));
    check(cudaMemcpy(&value, number, sizeof value, cudaMemcpyDeviceToHost));
    check(cudaFree(number));
    check(cudaFree(spare));
    if (value != 42)
        abort();
    return 0;
}
