// Asking about devices, and their settings. A CUdevice is the runtime's index, and both number
// attributes and limits alike.
#include "vgpu/driver/contexts.h"

#include <stdio.h>
#include <string.h>

CUresult cuDeviceGetCount(int *count)
{
    return DRIVER_QUERY(cudaGetDeviceCount(count));
}

CUresult cuDeviceGet(CUdevice *index, int ordinal)
{
    return DRIVER_QUERY(WITH_DEVICE(ordinal, API_RESULT(index, ordinal)));
}

static cudaError_t copy_name(char *to, int size, const char *name)
{
    if (!to || size <= 0)
        return cudaErrorInvalidValue;
    snprintf(to, (size_t)size, "%s", name);
    return cudaSuccess;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice index)
{
    struct cudaDeviceProp all;
    return DRIVER_QUERY(cudaGetDeviceProperties(&all, index) ?: copy_name(name, size, all.name));
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice index)
{
    struct cudaDeviceProp all;
    return DRIVER_QUERY(cudaGetDeviceProperties(&all, index) ?: API_RESULT(uuid, all.uuid));
}

DEFINE_ALIAS(cuDeviceGetUuid, cuDeviceGetUuid_v2)

CUresult cuDeviceTotalMem_v2(size_t *size, CUdevice index)
{
    struct cudaDeviceProp all;
    return DRIVER_QUERY(cudaGetDeviceProperties(&all, index)
                            ?: API_RESULT(size, all.totalGlobalMem));
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice index)
{
    struct cudaDeviceProp all;
    return DRIVER_QUERY(cudaGetDeviceProperties(&all, index)
                            ?: API_RESULT(major, all.major) ?: API_RESULT(minor, all.minor));
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice index)
{
    return DRIVER_QUERY(cudaDeviceGetAttribute(value, (enum cudaDeviceAttr)attribute, index));
}

CUresult cuDeviceGetPCIBusId(char *text, int size, CUdevice index)
{
    return DRIVER_QUERY(cudaDeviceGetPCIBusId(text, size, index));
}

CUresult cuDeviceGetByPCIBusId(CUdevice *index, const char *text)
{
    return DRIVER_QUERY(cudaDeviceGetByPCIBusId(index, text));
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice index, CUdevice peer)
{
    return DRIVER_QUERY(cudaDeviceCanAccessPeer(can, index, peer));
}

CUresult cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attribute, CUdevice from,
                                 CUdevice to)
{
    return DRIVER_QUERY(
        cudaDeviceGetP2PAttribute(value, (enum cudaDeviceP2PAttr)attribute, from, to));
}

static cudaError_t enable_peer(CUdevice index, unsigned flags)
{
    cudaError_t status = cudaDeviceEnablePeerAccess(index, flags);
    return status == cudaErrorInvalidDevice ? cudaErrorPeerAccessUnsupported : status;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    CUdevice index;
    return DRIVER_CALL(context_device(peer, &index) ?: enable_peer(index, flags));
}

CUresult cuCtxDisablePeerAccess(CUcontext peer)
{
    CUdevice index;
    return DRIVER_CALL(context_device(peer, &index) ?: cudaDeviceDisablePeerAccess(index));
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit)
{
    return DRIVER_CALL(cudaDeviceGetLimit(value, (enum cudaLimit)limit));
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    return DRIVER_CALL(cudaDeviceSetLimit((enum cudaLimit)limit, value));
}

CUresult cuCtxGetCacheConfig(CUfunc_cache *preference)
{
    return DRIVER_CALL(cudaDeviceGetCacheConfig((enum cudaFuncCache *)preference));
}

CUresult cuCtxSetCacheConfig(CUfunc_cache preference)
{
    return DRIVER_CALL(cudaDeviceSetCacheConfig((enum cudaFuncCache)preference));
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    return DRIVER_CALL(cudaDeviceGetStreamPriorityRange(least, greatest));
}

CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);

// There is no profiler to tell.
CUresult cuProfilerStart(void)
{
    return DRIVER_CALL(cudaSuccess);
}

DEFINE_ALIAS(cuProfilerStop, cuProfilerStart)
