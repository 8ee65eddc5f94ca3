// The functions that CUDA 12 has in another form than CUDA 13, or alone. libcudart.so.12 calls
// NAME_12 for NAME where there is one, so nothing declares these.
#include "vgpu/api/api.h"
#include "vgpu/cuda12/location.h"
#include "vgpu/cuda12/properties.h"

#include <string.h>

#pragma clang diagnostic ignored "-Wmissing-prototypes"

#define LAST_VERSION_12 12090

cudaError_t cudaRuntimeGetVersion_12(int *version)
{
    return API_QUERY(API_RESULT(version, LAST_VERSION_12));
}

cudaError_t cudaGetDeviceProperties_v2_12(struct properties_12 *old, int index)
{
    struct cudaDeviceProp new;
    cudaError_t status = cudaGetDeviceProperties(old ? &new : NULL, index);
    if (status != cudaSuccess || !old)
        return status;
    *old = (struct properties_12){0};
#define COPY(type, name, size) memcpy(&old->name, &new.name, sizeof old->name);
    DEVICE_PROPERTIES(COPY, PROPERTY_ABSENT, PROPERTY_ABSENT)
#undef COPY
    cudaDeviceGetAttribute(&old->deviceOverlap, cudaDevAttrGpuOverlap, index);
    cudaDeviceGetAttribute(&old->singleToDoublePrecisionPerfRatio,
                           cudaDevAttrSingleToDoublePrecisionPerfRatio, index);
    cudaDeviceGetAttribute(&old->clockRate, cudaDevAttrClockRate, index);
    cudaDeviceGetAttribute(&old->memoryClockRate, cudaDevAttrMemoryClockRate, index);
    return cudaDeviceGetAttribute(&old->computeMode, cudaDevAttrComputeMode, index);
}

// CUDA 12's header never leads here. Those who look the name up expect one layout or another.
cudaError_t cudaGetDeviceProperties_12(void)
{
    return api_refuse("cudaGetDeviceProperties without _v2, from libcudart.so.12,");
}

// The structure has since grown at its end.
cudaError_t cudaPointerGetAttributes_12(void *old, const void *pointer)
{
    struct cudaPointerAttributes new;
    cudaError_t status = cudaPointerGetAttributes(old ? &new : NULL, pointer);
    if (status == cudaSuccess && old)
        memcpy(old, &new, offsetof(struct cudaPointerAttributes, hostPointer) + sizeof(void *));
    return status;
}

static cudaStream_t per_thread(cudaStream_t stream)
{
    return stream ? stream : cudaStreamPerThread;
}

cudaError_t cudaMemAdvise_12(const void *pointer, size_t size, enum cudaMemoryAdvise advice,
                             int index)
{
    return cudaMemAdvise(pointer, size, advice, location_of(index));
}

cudaError_t cudaMemPrefetchAsync_12(const void *pointer, size_t size, int index,
                                    cudaStream_t stream)
{
    return cudaMemPrefetchAsync(pointer, size, location_of(index), 0, stream);
}

cudaError_t cudaMemPrefetchAsync_ptsz_12(const void *pointer, size_t size, int index,
                                         cudaStream_t stream)
{
    return cudaMemPrefetchAsync_12(pointer, size, index, per_thread(stream));
}

// Graphs, from before their edges carried data.

cudaError_t cudaGraphAddNode_12(cudaGraphNode_t *node, cudaGraph_t graph,
                                const cudaGraphNode_t *dependencies, size_t count,
                                struct cudaGraphNodeParams *parameters)
{
    return cudaGraphAddNode(node, graph, dependencies, NULL, count, parameters);
}

cudaError_t cudaGraphAddDependencies_12(cudaGraph_t graph, const cudaGraphNode_t *from,
                                        const cudaGraphNode_t *to, size_t count)
{
    return cudaGraphAddDependencies(graph, from, to, NULL, count);
}

cudaError_t cudaGraphRemoveDependencies_12(cudaGraph_t graph, const cudaGraphNode_t *from,
                                           const cudaGraphNode_t *to, size_t count)
{
    return cudaGraphRemoveDependencies(graph, from, to, NULL, count);
}

cudaError_t cudaGraphGetEdges_12(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                                 size_t *count)
{
    return cudaGraphGetEdges(graph, from, to, NULL, count);
}

cudaError_t cudaGraphNodeGetDependencies_12(cudaGraphNode_t node, cudaGraphNode_t *nodes,
                                            size_t *count)
{
    return cudaGraphNodeGetDependencies(node, nodes, NULL, count);
}

cudaError_t cudaGraphNodeGetDependentNodes_12(cudaGraphNode_t node, cudaGraphNode_t *nodes,
                                              size_t *count)
{
    return cudaGraphNodeGetDependentNodes(node, nodes, NULL, count);
}

cudaError_t cudaStreamGetCaptureInfo_12(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                        unsigned long long *id)
{
    return cudaStreamGetCaptureInfo(stream, status, id, NULL, NULL, NULL, NULL);
}

cudaError_t cudaStreamGetCaptureInfo_ptsz_12(cudaStream_t stream,
                                             enum cudaStreamCaptureStatus *status,
                                             unsigned long long *id)
{
    return cudaStreamGetCaptureInfo_12(per_thread(stream), status, id);
}

cudaError_t cudaStreamGetCaptureInfo_v2_12(cudaStream_t stream,
                                           enum cudaStreamCaptureStatus *status,
                                           unsigned long long *id, cudaGraph_t *graph,
                                           const cudaGraphNode_t **dependencies, size_t *count)
{
    return cudaStreamGetCaptureInfo(stream, status, id, graph, dependencies, NULL, count);
}

cudaError_t cudaStreamGetCaptureInfo_v2_ptsz_12(cudaStream_t stream,
                                                enum cudaStreamCaptureStatus *status,
                                                unsigned long long *id, cudaGraph_t *graph,
                                                const cudaGraphNode_t **dependencies, size_t *count)
{
    return cudaStreamGetCaptureInfo_v2_12(per_thread(stream), status, id, graph, dependencies,
                                          count);
}

cudaError_t cudaStreamUpdateCaptureDependencies_12(cudaStream_t stream,
                                                   cudaGraphNode_t *dependencies, size_t count,
                                                   unsigned flags)
{
    return cudaStreamUpdateCaptureDependencies(stream, dependencies, NULL, count, flags);
}

cudaError_t cudaStreamUpdateCaptureDependencies_ptsz_12(cudaStream_t stream,
                                                        cudaGraphNode_t *dependencies, size_t count,
                                                        unsigned flags)
{
    return cudaStreamUpdateCaptureDependencies_12(per_thread(stream), dependencies, count, flags);
}

// What CUDA 13 removed.

cudaError_t cudaThreadExit_12(void)
{
    return cudaDeviceReset();
}

cudaError_t cudaThreadSynchronize_12(void)
{
    return cudaDeviceSynchronize();
}

cudaError_t cudaThreadGetLimit_12(size_t *value, enum cudaLimit limit)
{
    return cudaDeviceGetLimit(value, limit);
}

cudaError_t cudaThreadSetLimit_12(enum cudaLimit limit, size_t value)
{
    return cudaDeviceSetLimit(limit, value);
}

cudaError_t cudaThreadGetCacheConfig_12(enum cudaFuncCache *preference)
{
    return cudaDeviceGetCacheConfig(preference);
}

cudaError_t cudaThreadSetCacheConfig_12(enum cudaFuncCache preference)
{
    return cudaDeviceSetCacheConfig(preference);
}

// These must not reach a namesake in CUDA 13, which takes other parameters; or they have none.
#define REFUSE(name)              \
    cudaError_t name##_12(void)   \
    {                             \
        return api_refuse(#name); \
    }

REFUSE(cudaLaunchCooperativeKernelMultiDevice)
REFUSE(cudaMemcpy3DBatchAsync)
REFUSE(cudaMemcpy3DBatchAsync_ptsz)
REFUSE(cudaMemcpyBatchAsync)
REFUSE(cudaMemcpyBatchAsync_ptsz)
REFUSE(cudaSetDoubleForDevice)
REFUSE(cudaSetDoubleForHost)
