// The two layouts of cudaDeviceProp. A toolkit declares only its own.
#pragma once

#include <driver_types.h>

// clang-format off
#define DEVICE_PROPERTIES(BOTH, ONLY_12, ONLY_13) \
    BOTH(char, name, [256]) BOTH(cudaUUID_t, uuid,) BOTH(char, luid, [8]) \
    BOTH(unsigned int, luidDeviceNodeMask,) BOTH(size_t, totalGlobalMem,) \
    BOTH(size_t, sharedMemPerBlock,) BOTH(int, regsPerBlock,) BOTH(int, warpSize,) \
    BOTH(size_t, memPitch,) BOTH(int, maxThreadsPerBlock,) BOTH(int, maxThreadsDim, [3]) \
    BOTH(int, maxGridSize, [3]) ONLY_12(int, clockRate,) BOTH(size_t, totalConstMem,) \
    BOTH(int, major,) BOTH(int, minor,) BOTH(size_t, textureAlignment,) \
    BOTH(size_t, texturePitchAlignment,) ONLY_12(int, deviceOverlap,) \
    BOTH(int, multiProcessorCount,) ONLY_12(int, kernelExecTimeoutEnabled,) BOTH(int, integrated,) \
    BOTH(int, canMapHostMemory,) ONLY_12(int, computeMode,) BOTH(int, maxTexture1D,) \
    BOTH(int, maxTexture1DMipmap,) ONLY_12(int, maxTexture1DLinear,) BOTH(int, maxTexture2D, [2]) \
    BOTH(int, maxTexture2DMipmap, [2]) BOTH(int, maxTexture2DLinear, [3]) \
    BOTH(int, maxTexture2DGather, [2]) BOTH(int, maxTexture3D, [3]) \
    BOTH(int, maxTexture3DAlt, [3]) BOTH(int, maxTextureCubemap,) \
    BOTH(int, maxTexture1DLayered, [2]) BOTH(int, maxTexture2DLayered, [3]) \
    BOTH(int, maxTextureCubemapLayered, [2]) BOTH(int, maxSurface1D,) BOTH(int, maxSurface2D, [2]) \
    BOTH(int, maxSurface3D, [3]) BOTH(int, maxSurface1DLayered, [2]) \
    BOTH(int, maxSurface2DLayered, [3]) BOTH(int, maxSurfaceCubemap,) \
    BOTH(int, maxSurfaceCubemapLayered, [2]) BOTH(size_t, surfaceAlignment,) \
    BOTH(int, concurrentKernels,) BOTH(int, ECCEnabled,) BOTH(int, pciBusID,) \
    BOTH(int, pciDeviceID,) BOTH(int, pciDomainID,) BOTH(int, tccDriver,) \
    BOTH(int, asyncEngineCount,) BOTH(int, unifiedAddressing,) ONLY_12(int, memoryClockRate,) \
    BOTH(int, memoryBusWidth,) BOTH(int, l2CacheSize,) BOTH(int, persistingL2CacheMaxSize,) \
    BOTH(int, maxThreadsPerMultiProcessor,) BOTH(int, streamPrioritiesSupported,) \
    BOTH(int, globalL1CacheSupported,) BOTH(int, localL1CacheSupported,) \
    BOTH(size_t, sharedMemPerMultiprocessor,) BOTH(int, regsPerMultiprocessor,) \
    BOTH(int, managedMemory,) BOTH(int, isMultiGpuBoard,) BOTH(int, multiGpuBoardGroupID,) \
    BOTH(int, hostNativeAtomicSupported,) ONLY_12(int, singleToDoublePrecisionPerfRatio,) \
    BOTH(int, pageableMemoryAccess,) BOTH(int, concurrentManagedAccess,) \
    BOTH(int, computePreemptionSupported,) BOTH(int, canUseHostPointerForRegisteredMem,) \
    BOTH(int, cooperativeLaunch,) ONLY_12(int, cooperativeMultiDeviceLaunch,) \
    BOTH(size_t, sharedMemPerBlockOptin,) BOTH(int, pageableMemoryAccessUsesHostPageTables,) \
    BOTH(int, directManagedMemAccessFromHost,) BOTH(int, maxBlocksPerMultiProcessor,) \
    BOTH(int, accessPolicyMaxWindowSize,) BOTH(size_t, reservedSharedMemPerBlock,) \
    BOTH(int, hostRegisterSupported,) BOTH(int, sparseCudaArraySupported,) \
    BOTH(int, hostRegisterReadOnlySupported,) BOTH(int, timelineSemaphoreInteropSupported,) \
    BOTH(int, memoryPoolsSupported,) BOTH(int, gpuDirectRDMASupported,) \
    BOTH(unsigned int, gpuDirectRDMAFlushWritesOptions,) BOTH(int, gpuDirectRDMAWritesOrdering,) \
    BOTH(unsigned int, memoryPoolSupportedHandleTypes,) \
    BOTH(int, deferredMappingCudaArraySupported,) BOTH(int, ipcEventSupported,) \
    BOTH(int, clusterLaunch,) BOTH(int, unifiedFunctionPointers,) ONLY_12(int, reserved, [63]) \
    ONLY_13(int, deviceNumaConfig,) ONLY_13(int, deviceNumaId,) ONLY_13(int, mpsEnabled,) \
    ONLY_13(int, hostNumaId,) ONLY_13(unsigned int, gpuPciDeviceID,) \
    ONLY_13(unsigned int, gpuPciSubsystemID,) ONLY_13(int, hostNumaMultinodeIpcSupported,) \
    ONLY_13(int, reserved, [56])
// clang-format on

#define PROPERTY_FIELD(type, name, size) type name size;
#define PROPERTY_ABSENT(type, name, size)

struct properties_12 {
    DEVICE_PROPERTIES(PROPERTY_FIELD, PROPERTY_FIELD, PROPERTY_ABSENT)
};
