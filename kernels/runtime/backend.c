#include "kernels/runtime/backend.h"

#include <cuda_runtime_api.h>

static const char *name_of(cudaError_t status)
{
    if (status == cudaSuccess)
        return NULL;
    cudaGetLastError(); // Reported now, so the next launch must not be blamed for it.
    return cudaGetErrorName(status);
}

const char *backend_allocate(enum memory_place place, size_t size, void **memory)
{
    return name_of(place == PINNED ? cudaMallocHost(memory, size) : cudaMalloc(memory, size));
}

const char *backend_free(enum memory_place place, void *memory)
{
    return name_of(place == PINNED ? cudaFreeHost(memory) : cudaFree(memory));
}

const char *backend_create_stream(void **stream)
{
    return name_of(cudaStreamCreateWithFlags((cudaStream_t *)stream, cudaStreamNonBlocking));
}

const char *backend_destroy_stream(void *stream)
{
    return name_of(cudaStreamDestroy(stream));
}

const char *backend_create_event(void **event)
{
    return name_of(cudaEventCreateWithFlags((cudaEvent_t *)event, cudaEventDisableTiming));
}

const char *backend_destroy_event(void *event)
{
    return name_of(cudaEventDestroy(event));
}

const char *backend_record(void *stream, void *event)
{
    return name_of(cudaEventRecord(event, stream));
}

const char *backend_follow(void *stream, void *event)
{
    return name_of(cudaStreamWaitEvent(stream, event, cudaEventWaitDefault));
}

const char *backend_await(void *event)
{
    return name_of(cudaEventSynchronize(event));
}

bool backend_has_passed(void *event)
{
    cudaError_t status = cudaEventQuery(event);
    return status != cudaErrorNotReady && !name_of(status);
}

const char *backend_copy(void *stream, void *to, const void *from, size_t size)
{
    return name_of(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream));
}

const char *backend_fill(void *stream, void *memory, int byte, size_t size)
{
    return name_of(cudaMemsetAsync(memory, byte, size, stream));
}

const char *backend_wait(void *stream)
{
    return name_of(cudaStreamSynchronize(stream));
}

const char *backend_launch_error(void)
{
    return name_of(cudaPeekAtLastError());
}
