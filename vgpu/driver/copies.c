// Copies and fills.
#include "vgpu/driver/contexts.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

static bool is_device_memory(const void *pointer)
{
    struct cudaPointerAttributes attributes;
    return cudaPointerGetAttributes(&attributes, pointer) == cudaSuccess &&
           attributes.type == cudaMemoryTypeDevice;
}

static cudaError_t copy(CUdeviceptr to, CUdeviceptr from, size_t size, enum cudaMemcpyKind kind,
                        CUstream stream)
{
    return cudaMemcpyAsync((void *)to, (const void *)from, size, kind, stream);
}

static cudaError_t check_contexts(CUcontext first, CUcontext second)
{
    CUdevice index;
    return context_device(first, &index) ?: context_device(second, &index);
}

static cudaError_t find_kind(CUmemorytype from, CUmemorytype to, enum cudaMemcpyKind *kind)
{
    if (from == CU_MEMORYTYPE_ARRAY || to == CU_MEMORYTYPE_ARRAY)
        return api_refuse("cuMemcpy2D, or cuMemcpy3D, with an array");
    if (!from || !to || from > CU_MEMORYTYPE_UNIFIED || to > CU_MEMORYTYPE_UNIFIED)
        return cudaErrorInvalidValue;
    if (from == CU_MEMORYTYPE_UNIFIED || to == CU_MEMORYTYPE_UNIFIED)
        *kind = cudaMemcpyDefault;
    else if (from == CU_MEMORYTYPE_HOST)
        *kind = to == CU_MEMORYTYPE_HOST ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
    else
        *kind = to == CU_MEMORYTYPE_HOST ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
    return cudaSuccess;
}

// The three descriptions of a copy name their fields alike. A side is src or dst.
#define BASE(given, side)                                                          \
    ((given)->side##MemoryType == CU_MEMORYTYPE_HOST ? (void *)(given)->side##Host \
                                                     : (void *)(given)->side##Device)

// A pitch may be left out if there is one row, and a height if there is one slice.
#define SIDE(given, side, z, height)                                                          \
    .side##Pos = {(given)->side##XInBytes, (given)->side##Y, z},                              \
    .side##Ptr = {BASE(given, side),                                                          \
                  (given)->side##Pitch ?: (given)->side##XInBytes + (given)->WidthInBytes, 0, \
                  (height) ?: (given)->side##Y + (given)->Height}

#define COPY_3D(given, stream)                                                                \
    copy_box(&(struct cudaMemcpy3DParms){SIDE(given, src, (given)->srcZ, (given)->srcHeight), \
                                         SIDE(given, dst, (given)->dstZ, (given)->dstHeight), \
                                         .extent = {(given)->WidthInBytes, (given)->Height,   \
                                                    (given)->Depth}},                         \
             (given)->srcMemoryType, (given)->dstMemoryType, stream)

static cudaError_t copy_box(struct cudaMemcpy3DParms *box, CUmemorytype from, CUmemorytype to,
                            CUstream stream)
{
    return find_kind(from, to, &box->kind) ?: cudaMemcpy3DAsync(box, stream);
}

static cudaError_t copy_2d(const CUDA_MEMCPY2D *given, CUstream stream)
{
    if (!given)
        return cudaErrorInvalidValue;
    struct cudaMemcpy3DParms box = {SIDE(given, src, 0, 0), SIDE(given, dst, 0, 0),
                                    .extent = {given->WidthInBytes, given->Height, 1}};
    return copy_box(&box, given->srcMemoryType, given->dstMemoryType, stream);
}

static cudaError_t copy_3d(const CUDA_MEMCPY3D *given, CUstream stream)
{
    return given && !given->srcLOD && !given->dstLOD ? COPY_3D(given, stream)
                                                     : cudaErrorInvalidValue;
}

static cudaError_t copy_3d_peer(const CUDA_MEMCPY3D_PEER *given, CUstream stream)
{
    return given ? COPY_3D(given, stream) : cudaErrorInvalidValue;
}

static cudaError_t fill(CUdeviceptr to, size_t pitch, const void *value, size_t size, size_t width,
                        size_t height, CUstream stream)
{
    if (to % size || (height > 1 && pitch % size) || width > DEVICE_MEMORY / size)
        return cudaErrorInvalidValue;
    uint8_t *row = memory_allocate(width, size);
    for (size_t i = 0; i < width; i++)
        memcpy(row + i * size, value, size);
    cudaError_t status = cudaSuccess;
    for (size_t i = 0; i < height && !status; i++)
        status = copy(to + i * pitch, (uintptr_t)row, width * size, cudaMemcpyHostToDevice, stream);
    free(row);
    return status;
}

// Defines the four forms of an operation: on a given stream, or on the default one, after which the
// call waits if `waits` says so; and each of those for the thread's own default stream.
#define LIST(...) __VA_ARGS__
#define DEFINE_PLAIN(name, default_stream, parameters, work, waits)                          \
    CUresult name parameters                                                                 \
    {                                                                                        \
        CUstream stream = default_stream;                                                    \
        return DRIVER_CALL((work) ?: (waits) ? cudaStreamSynchronize(stream) : cudaSuccess); \
    }
#define DEFINE_FORMS(plain, streamed, parameters, work, waits)                \
    DEFINE_PLAIN(plain, CU_STREAM_LEGACY, parameters, work, waits)            \
    DEFINE_PLAIN(plain##_ptds, CU_STREAM_PER_THREAD, parameters, work, waits) \
    DEFINE_STREAMED(streamed, (LIST parameters, CUstream stream), work)

DEFINE_FORMS(cuMemcpy, cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t size),
             copy(to, from, size, cudaMemcpyDefault, stream), true)
DEFINE_FORMS(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, (CUdeviceptr to, const void *from, size_t size),
             copy(to, (uintptr_t)from, size, cudaMemcpyHostToDevice, stream), true)
DEFINE_FORMS(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t size),
             copy((uintptr_t)to, from, size, cudaMemcpyDeviceToHost, stream), true)
DEFINE_FORMS(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, size_t size),
             copy(to, from, size, cudaMemcpyDeviceToDevice, stream), true)
DEFINE_FORMS(cuMemcpyPeer, cuMemcpyPeerAsync,
             (CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
              size_t size),
             check_contexts(to_context, from_context)
                 ?: copy(to, from, size, cudaMemcpyDeviceToDevice, stream),
             true)
DEFINE_FORMS(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *given),
             copy_2d(given, stream), true)
DEFINE_FORMS(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *given),
             copy_3d(given, stream), true)
DEFINE_FORMS(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, (const CUDA_MEMCPY3D_PEER *given),
             copy_3d_peer(given, stream), true)
DEFINE_ALIAS(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2)
DEFINE_ALIAS(cuMemcpy2DUnaligned_v2_ptds, cuMemcpy2D_v2_ptds)

// A plain fill waits only if the host could watch it.
#define DEFINE_FILLS(bits)                                                                 \
    DEFINE_FORMS(cuMemsetD##bits##_v2, cuMemsetD##bits##Async,                             \
                 (CUdeviceptr to, uint##bits##_t value, size_t count),                     \
                 fill(to, 0, &value, sizeof value, count, 1, stream),                      \
                 !is_device_memory((void *)to))                                            \
    DEFINE_FORMS(                                                                          \
        cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async,                                  \
        (CUdeviceptr to, size_t pitch, uint##bits##_t value, size_t width, size_t height), \
        fill(to, pitch, &value, sizeof value, width, height, stream),                      \
        !is_device_memory((void *)to))

DEFINE_FILLS(8)
DEFINE_FILLS(16)
DEFINE_FILLS(32)
