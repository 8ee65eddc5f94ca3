// A fuzz target with no instrumentation of its own. MAZE names its kernel. Of a case, it takes the
// body of the first FED.
#include "core/control.h"
#include "core/memory.h"
#include "corpus/case.h"
#include "corpus/fed.h"

#include <cuda_runtime_api.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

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
    prctl(PR_SET_PDEATHSIG, SIGKILL); // afl-fuzz may end while its persistent child is stopped
    uint8_t input[16] = {0};
    struct fuzz_case decoded;
    struct error error;
    if (case_decode(data, size, &decoded, &error)) {
        const struct fed *fed =
            decoded.event_count && decoded.events->fed_count ? decoded.events->feds : NULL;
        if (fed && fed->block.size >= FED_WORD + sizeof input)
            memcpy(input, fed->block.bytes + FED_WORD, sizeof input);
        case_free(&decoded);
    } else {
        memcpy(input, data, MIN(size, sizeof input));
    }
    cudaMemcpy(bytes, input, sizeof input, cudaMemcpyHostToDevice);
    cudaLaunchKernel(kernel, (dim3){1, 1, 1}, (dim3){1, 1, 1}, (void *[]){&bytes, &room}, 0, NULL);
    if (cudaDeviceSynchronize() != cudaSuccess)
        abort();
    return 0;
}
