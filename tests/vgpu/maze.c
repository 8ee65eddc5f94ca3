// A fuzz target with no instrumentation of its own. MAZE names its kernel.
#include "core/control.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>

extern const struct control quench_control_1;
void edges(void), comparisons(void), headroom(void);

static const void *kernel;
static void *bytes, *room;

int LLVMFuzzerInitialize(int *count, char ***words)
{
    const char *name = getenv("MAZE");
    struct error error;
    if (!name || !quench_control_1.prepare(&error))
        abort();
    kernel = (const void *)(name[0] == 'e' ? edges : name[0] == 'c' ? comparisons : headroom);
    return (int)(cudaMalloc(&bytes, 16) | cudaMalloc(&room, 16 * sizeof(int)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t input[16] = {0};
    memcpy(input, data, size < sizeof input ? size : sizeof input);
    cudaMemcpy(bytes, input, sizeof input, cudaMemcpyHostToDevice);
    cudaLaunchKernel(kernel, (dim3){1, 1, 1}, (dim3){1, 1, 1}, (void *[]){&bytes, &room}, 0, NULL);
    if (cudaDeviceSynchronize() != cudaSuccess)
        abort();
    return 0;
}
