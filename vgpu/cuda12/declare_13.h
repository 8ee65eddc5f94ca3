// With CUDA 12's toolkit this opens every source of the virtual GPU. It puts CUDA 13's declarations
// in place of those that differ, so that the code is written for one version.
#pragma once

#define cudaChooseDevice retired_choose_device
#define cudaDeviceProp retired_properties
#define cudaGraphAddDependencies retired_add_dependencies
#define cudaGraphAddNode retired_add_node
#define cudaGraphGetEdges retired_get_edges
#define cudaGraphNodeGetDependencies retired_get_dependencies
#define cudaGraphNodeGetDependentNodes retired_get_dependent_nodes
#define cudaGraphRemoveDependencies retired_remove_dependencies
#define cudaMemAdvise retired_advise
#define cudaMemPrefetchAsync retired_prefetch
#define cudaMemcpy3DBatchAsync retired_copy_3d_batch
#define cudaMemcpyBatchAsync retired_copy_batch
#define cudaStreamUpdateCaptureDependencies retired_update_capture_dependencies

#include <cuda_runtime_api.h>

#undef cudaChooseDevice
#undef cudaDeviceProp
#undef cudaGetDeviceProperties
#undef cudaGraphAddDependencies
#undef cudaGraphAddNode
#undef cudaGraphGetEdges
#undef cudaGraphNodeGetDependencies
#undef cudaGraphNodeGetDependentNodes
#undef cudaGraphRemoveDependencies
#undef cudaMemAdvise
#undef cudaMemPrefetchAsync
#undef cudaMemcpy3DBatchAsync
#undef cudaMemcpyBatchAsync
#undef cudaStreamGetCaptureInfo
#undef cudaStreamUpdateCaptureDependencies

#undef CUDART_VERSION
#define CUDART_VERSION 13000

#include "vgpu/cuda12/properties.h"

struct cudaDeviceProp {
    DEVICE_PROPERTIES(PROPERTY_FIELD, PROPERTY_ABSENT, PROPERTY_FIELD)
};

cudaError_t cudaChooseDevice(int *index, const struct cudaDeviceProp *wanted);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int index);

__typeof__(cudaGraphAddDependencies_v2) cudaGraphAddDependencies;
__typeof__(cudaGraphAddNode_v2) cudaGraphAddNode;
__typeof__(cudaGraphGetEdges_v2) cudaGraphGetEdges;
__typeof__(cudaGraphNodeGetDependencies_v2) cudaGraphNodeGetDependencies;
__typeof__(cudaGraphNodeGetDependentNodes_v2) cudaGraphNodeGetDependentNodes;
__typeof__(cudaGraphRemoveDependencies_v2) cudaGraphRemoveDependencies;
__typeof__(cudaMemAdvise_v2) cudaMemAdvise;
__typeof__(cudaMemPrefetchAsync_v2) cudaMemPrefetchAsync;
__typeof__(cudaStreamGetCaptureInfo_v3) cudaStreamGetCaptureInfo;
__typeof__(cudaStreamUpdateCaptureDependencies_v2) cudaStreamUpdateCaptureDependencies;
