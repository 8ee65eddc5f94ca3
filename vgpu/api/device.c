// What the one device says of itself: the limits of compute capability 9.0, and few
// multiprocessors.
#include "vgpu/api/scheduler.h"

#include "vgpu/device/memory.h"

#include <stdio.h>

// Each attribute with its field in cudaDeviceProp.
#define PROPERTIES(X)                                                                       \
    X(MaxThreadsPerBlock, maxThreadsPerBlock, MAX_THREADS)                                  \
    X(MaxBlockDimX, maxThreadsDim[0], MAX_THREADS)                                          \
    X(MaxBlockDimY, maxThreadsDim[1], MAX_THREADS)                                          \
    X(MaxBlockDimZ, maxThreadsDim[2], 64)                                                   \
    X(MaxGridDimX, maxGridSize[0], INT32_MAX)                                               \
    X(MaxGridDimY, maxGridSize[1], 65535)                                                   \
    X(MaxGridDimZ, maxGridSize[2], 65535)                                                   \
    X(WarpSize, warpSize, WARP_SIZE)                                                        \
    X(MaxSharedMemoryPerBlock, sharedMemPerBlock, DEFAULT_SHARED_LIMIT)                     \
    X(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin, MAX_SHARED_LIMIT)               \
    X(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor, MAX_SHARED_LIMIT)       \
    X(ReservedSharedMemoryPerBlock, reservedSharedMemPerBlock, 0)                           \
    X(TotalConstantMemory, totalConstMem, 65536)                                            \
    X(MaxRegistersPerBlock, regsPerBlock, 65536)                                            \
    X(MaxRegistersPerMultiprocessor, regsPerMultiprocessor, 65536)                          \
    X(MultiProcessorCount, multiProcessorCount, MULTIPROCESSORS)                            \
    X(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor, THREADS_PER_MULTIPROCESSOR) \
    X(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor, BLOCKS_PER_MULTIPROCESSOR)    \
    X(ComputeCapabilityMajor, major, PTX_ARCHITECTURE / 10)                                 \
    X(ComputeCapabilityMinor, minor, PTX_ARCHITECTURE % 10)                                 \
    X(L2CacheSize, l2CacheSize, 4 << 20)                                                    \
    X(GlobalMemoryBusWidth, memoryBusWidth, 256)                                            \
    X(MaxPitch, memPitch, INT32_MAX)                                                        \
    X(AsyncEngineCount, asyncEngineCount, 2)                                                \
    X(ConcurrentKernels, concurrentKernels, 1)                                              \
    X(CanMapHostMemory, canMapHostMemory, 1)                                                \
    X(UnifiedAddressing, unifiedAddressing, 1)                                              \
    X(ManagedMemory, managedMemory, 1)                                                      \
    X(ConcurrentManagedAccess, concurrentManagedAccess, 1)                                  \
    X(StreamPrioritiesSupported, streamPrioritiesSupported, 1)                              \
    X(Integrated, integrated, 0)                                                            \
    X(PageableMemoryAccess, pageableMemoryAccess, 0)                                        \
    X(CooperativeLaunch, cooperativeLaunch, 0)                                              \
    X(ClusterLaunch, clusterLaunch, 0)                                                      \
    X(MemoryPoolsSupported, memoryPoolsSupported, 0)

static cudaError_t get_attribute(int *result, enum cudaDeviceAttr attribute)
{
    switch (attribute) {
#define X(name, field, value) \
    case cudaDevAttr##name:   \
        return API_RESULT(result, value);
        PROPERTIES(X) // NOLINT(bugprone-branch-clone)
#undef X
    case cudaDevAttrComputeMode:
        return API_RESULT(result, cudaComputeModeDefault);
    case cudaDevAttrClockRate:
    case cudaDevAttrMemoryClockRate:
        return API_RESULT(result, 1000000);
    default: {
        char what[64];
        snprintf(what, sizeof what, "cudaDeviceGetAttribute for attribute %d", attribute);
        return api_refuse(what);
    }
    }
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int index)
{
    return API_QUERY(index ? cudaErrorInvalidDevice : get_attribute(value, attribute));
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int index)
{
#define X(name, field, value) .field = (value),
    static const struct cudaDeviceProp known = {
        .name = "Quench virtual GPU", .totalGlobalMem = DEVICE_MEMORY, PROPERTIES(X)};
#undef X
    return API_QUERY(index ? cudaErrorInvalidDevice : API_RESULT(properties, known));
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return API_QUERY(API_RESULT(count, 1));
}

cudaError_t cudaGetDevice(int *index)
{
    return API_QUERY(API_RESULT(index, 0));
}

cudaError_t cudaSetDevice(int index)
{
    return API_QUERY(index ? cudaErrorInvalidDevice : cudaSuccess);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    if (least)
        *least = 0;
    if (greatest)
        *greatest = -1;
    return API_CALL(cudaSuccess);
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    return API_QUERY(API_RESULT(version, CUDART_VERSION));
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return cudaRuntimeGetVersion(version);
}

// Queued work runs first, so that it does not go unchecked.
static cudaError_t reset(void)
{
    scheduler_drain();
    memory_release_all();
    api_reset_modules();
    device.failed = false;
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void)
{
    API_QUERY(reset());
    cudaGetLastError();
    return API_CALL(cudaSuccess);
}
