// What a device says of itself: the limits of compute capability 9.0, and few multiprocessors.
#include "vgpu/api/api.h"

#include "vgpu/device/program.h"

#include <stdio.h>
#include <stdlib.h>

#define BUS_OF(index) ((index) + 1)

// Each attribute with its field in cudaDeviceProp. The value may depend on the device's `index`.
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
    X(L2CacheSize, l2CacheSize, L2_CACHE_SIZE)                                              \
    X(GlobalMemoryBusWidth, memoryBusWidth, 256)                                            \
    X(MaxPitch, memPitch, MAX_PITCH)                                                        \
    X(AsyncEngineCount, asyncEngineCount, 2)                                                \
    X(ConcurrentKernels, concurrentKernels, 1)                                              \
    X(CanMapHostMemory, canMapHostMemory, 1)                                                \
    X(UnifiedAddressing, unifiedAddressing, 1)                                              \
    X(ManagedMemory, managedMemory, 1)                                                      \
    X(ConcurrentManagedAccess, concurrentManagedAccess, 1)                                  \
    X(StreamPrioritiesSupported, streamPrioritiesSupported, 1)                              \
    X(CooperativeLaunch, cooperativeLaunch, 1)                                              \
    X(MemoryPoolsSupported, memoryPoolsSupported, 1)                                        \
    X(HostRegisterSupported, hostRegisterSupported, 1)                                      \
    X(CanUseHostPointerForRegisteredMem, canUseHostPointerForRegisteredMem, 1)              \
    X(GlobalL1CacheSupported, globalL1CacheSupported, 1)                                    \
    X(LocalL1CacheSupported, localL1CacheSupported, 1)                                      \
    X(ComputePreemptionSupported, computePreemptionSupported, 1)                            \
    X(MaxPersistingL2CacheSize, persistingL2CacheMaxSize, MAX_PERSISTING_L2_SIZE)           \
    X(MaxAccessPolicyWindowSize, accessPolicyMaxWindowSize, 128 << 20)                      \
    X(TextureAlignment, textureAlignment, PITCH_ALIGNMENT)                                  \
    X(SurfaceAlignment, surfaceAlignment, PITCH_ALIGNMENT)                                  \
    X(TexturePitchAlignment, texturePitchAlignment, 32)                                     \
    X(PciBusId, pciBusID, BUS_OF(index))

#define CLOCK_KILOHERTZ 1000000

// What is not listed is a feature that the device lacks, or the limit of one, and so 0.
static cudaError_t get_attribute(int *result, enum cudaDeviceAttr attribute, int index)
{
    switch (attribute) {
#define X(name, field, value) \
    case cudaDevAttr##name:   \
        return API_RESULT(result, value);
        PROPERTIES(X) // NOLINT(bugprone-branch-clone)
#undef X
    case cudaDevAttrGpuOverlap:
    case cudaDevAttrMemSyncDomainCount:
        return API_RESULT(result, 1);
    case cudaDevAttrSingleToDoublePrecisionPerfRatio:
        return API_RESULT(result, 2);
    case cudaDevAttrClockRate:
    case cudaDevAttrMemoryClockRate:
        return API_RESULT(result, CLOCK_KILOHERTZ);
    default:
        return attribute > 0 && attribute < cudaDevAttrMax ? API_RESULT(result, 0)
                                                           : cudaErrorInvalidValue;
    }
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int index)
{
    return API_QUERY(WITH_DEVICE(index, get_attribute(value, attribute, index)));
}

static struct cudaDeviceProp properties_of(int index)
{
#define X(name, field, value) .field = (value),
    struct cudaDeviceProp properties = {.name = "Quench virtual GPU",
                                        .uuid = {"Quench virtual "},
                                        .totalGlobalMem = DEVICE_MEMORY,
                                        PROPERTIES(X)};
#undef X
    properties.uuid.bytes[sizeof properties.uuid - 1] = (char)index;
    return properties;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int index)
{
    return API_QUERY(WITH_DEVICE(index, API_RESULT(properties, properties_of(index))));
}

// All are alike.
cudaError_t cudaChooseDevice(int *index, const struct cudaDeviceProp *wanted)
{
    return API_QUERY(wanted ? API_RESULT(index, 0) : cudaErrorInvalidValue);
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int size, int index)
{
    return API_QUERY(WITH_DEVICE(
        index,
        text && size > 0 && snprintf(text, (size_t)size, "0000:%02X:00.0", BUS_OF(index)) < size
            ? cudaSuccess
            : cudaErrorInvalidValue));
}

// [domain:]bus:device[.function], in hexadecimal.
static cudaError_t find_on_bus(int *index, const char *text)
{
    unsigned long fields[4] = {0};
    size_t count = 1;
    char *end;
    if (!text)
        return cudaErrorInvalidValue;
    fields[0] = strtoul(text, &end, 16);
    while (count < 3 && *end == ':')
        fields[count++] = strtoul(end + 1, &end, 16);
    if (*end == '.')
        fields[3] = strtoul(end + 1, &end, 16);
    if (count < 2 || *end)
        return cudaErrorInvalidValue;
    for (int i = 0; i < device.count; i++)
        if (fields[count - 2] == (unsigned long)BUS_OF(i) && !fields[count - 1] && !fields[3] &&
            (count == 2 || !fields[0]))
            return API_RESULT(index, i);
    return cudaErrorInvalidDevice;
}

cudaError_t cudaDeviceGetByPCIBusId(int *index, const char *text)
{
    return API_QUERY(find_on_bus(index, text));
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
