// Reconstruction code that takes Quench's events. It counts the words of each pixel link.
#include <quench/target.h>

#define FIRST_FED 1200
#define FEDS 150
#define LINKS 48
#define FRAME 8 // bytes in a FED's header, and in its trailer

__global__ void count_words(const uint32_t *words, size_t count, unsigned *occupancy)
{
    for (size_t i = threadIdx.x; i < count; i += blockDim.x) {
        // The bug: links count from 1 to 48, but their field has six bits.
        uint32_t link = words[i] >> 26;
        if (link)
            atomicAdd(&occupancy[link - 1], 1);
    }
}

static unsigned *occupancy;

const char *quench_target_open(struct quench_setup *setup)
{
    setup->detectors = QUENCH_PIXEL;
    return cudaMalloc(&occupancy, LINKS * sizeof *occupancy) ? "no device memory" : NULL;
}

// No event leaves anything behind, so the process can go on after a fault.
void quench_target_reset(void)
{
}

const char *quench_target_event(const struct quench_event *event)
{
    for (size_t i = 0; i < event->fed_count; i++) {
        const struct quench_fed *fed = &event->feds[i];
        if (fed->id - FIRST_FED >= FEDS || fed->size <= 2 * FRAME)
            continue;
        size_t size = fed->size - 2 * FRAME;
        uint32_t *words = NULL;
        if (!cudaMalloc(&words, size) &&
            !cudaMemcpy(words, fed->bytes + FRAME, size, cudaMemcpyHostToDevice) &&
            !cudaMemset(occupancy, 0, LINKS * sizeof *occupancy))
            count_words<<<1, 32>>>(words, size / sizeof *words, occupancy);
        cudaFree(words);
    }
    cudaDeviceSynchronize();
    cudaError_t status = cudaGetLastError();
    return status == cudaSuccess ? NULL : cudaGetErrorString(status);
}
