// Copies and fills.
#include "vgpu/driver/contexts.h"

#include "vgpu/api/transfer.h"

// How an entry point was called.
struct call {
    const char *name;
    struct order order;
};

static cudaError_t copy(struct call call, CUdeviceptr to, CUdeviceptr from, size_t size,
                        enum cudaMemcpyKind kind)
{
    return transfer_submit(transfer_of_range(call.name, (void *)to, (void *)from, size, kind),
                           call.order);
}

static cudaError_t between(struct call call, struct transfer transfer, CUcontext to, CUcontext from)
{
    CUdevice to_device = 0, from_device = 0;
    TRY(context_device(to, &to_device));
    TRY(context_device(from, &from_device));
    return transfer_submit_between(transfer, to_device, from_device, call.order);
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

// The driver's three descriptions of a box name their fields alike. A side is src or dst.
#define BASE(given, side)                                                          \
    ((given)->side##MemoryType == CU_MEMORYTYPE_HOST ? (void *)(given)->side##Host \
                                                     : (void *)(given)->side##Device)
#define SIDE(given, side, z, height)                             \
    .side##Pos = {(given)->side##XInBytes, (given)->side##Y, z}, \
    .side##Ptr = {BASE(given, side), (given)->side##Pitch, 0, height}
#define BOX_OF(given)                                                        \
    {                                                                        \
        SIDE(given, src, (given)->srcZ, (given)->srcHeight),                 \
            SIDE(given, dst, (given)->dstZ, (given)->dstHeight), .extent = { \
                (given)->WidthInBytes,                                       \
                (given)->Height,                                             \
                (given)->Depth                                               \
            }                                                                \
    }

static cudaError_t copy_2d(struct call call, const CUDA_MEMCPY2D *given)
{
    if (!given)
        return cudaErrorInvalidValue;
    struct cudaMemcpy3DParms box = {SIDE(given, src, 0, 0), SIDE(given, dst, 0, 0),
                                    .extent = {given->WidthInBytes, given->Height, 1}};
    TRY(find_kind(given->srcMemoryType, given->dstMemoryType, &box.kind));
    return transfer_submit(transfer_of_box(call.name, box), call.order);
}

static cudaError_t copy_3d(struct call call, const CUDA_MEMCPY3D *given)
{
    if (!given || given->srcLOD || given->dstLOD)
        return cudaErrorInvalidValue;
    struct cudaMemcpy3DParms box = BOX_OF(given);
    TRY(find_kind(given->srcMemoryType, given->dstMemoryType, &box.kind));
    return transfer_submit(transfer_of_box(call.name, box), call.order);
}

static cudaError_t copy_3d_between(struct call call, const CUDA_MEMCPY3D_PEER *given)
{
    if (!given || given->srcLOD || given->dstLOD)
        return cudaErrorInvalidValue;
    struct cudaMemcpy3DParms box = BOX_OF(given);
    TRY(find_kind(given->srcMemoryType, given->dstMemoryType, &box.kind));
    return between(call, transfer_of_box(call.name, box), given->dstContext ?: context_current(),
                   given->srcContext ?: context_current());
}

// The width counts elements of `size` bytes.
static cudaError_t fill(struct call call, CUdeviceptr to, size_t pitch, uint32_t value,
                        uint32_t size, size_t width, size_t height)
{
    if (to % size || (height > 1 && pitch % size) || width > SIZE_MAX / size)
        return cudaErrorInvalidValue;
    return transfer_submit(
        transfer_of_fill(call.name,
                         (struct cudaPitchedPtr){(void *)to, pitch, width * size, height},
                         (struct cudaExtent){width * size, height, 1}, value, size),
        call.order);
}

// Defines the four forms of an operation: plain and in a stream, and each of those for the thread's
// own default stream. `work` is given `call`, which has the name that the program's source uses.
#define LIST(...) __VA_ARGS__
#define DEFINE_FORM(function, parameters, name, stream, is_plain, work) \
    CUresult function parameters                                        \
    {                                                                   \
        struct call call = {#name, {stream, .plain = (is_plain)}};      \
        return STREAM_CALL(stream, API_CALL(work));                     \
    }
#define DEFINE_FORMS(name, plain_revision, async_revision, parameters, work)                     \
    DEFINE_FORM(name##plain_revision, parameters, name, NULL, true, work)                        \
    DEFINE_FORM(name##plain_revision##_ptds, parameters, name, CU_STREAM_PER_THREAD, true, work) \
    DEFINE_FORM(name##Async##async_revision, (LIST parameters, CUstream stream), name##Async,    \
                stream, false, work)                                                             \
    DEFINE_FORM(name##Async##async_revision##_ptsz, (LIST parameters, CUstream stream),          \
                name##Async, stream ?: CU_STREAM_PER_THREAD, false, work)

DEFINE_FORMS(cuMemcpy, , , (CUdeviceptr to, CUdeviceptr from, size_t size),
             copy(call, to, from, size, cudaMemcpyDefault))
DEFINE_FORMS(cuMemcpyHtoD, _v2, _v2, (CUdeviceptr to, const void *from, size_t size),
             copy(call, to, (uintptr_t)from, size, cudaMemcpyHostToDevice))
DEFINE_FORMS(cuMemcpyDtoH, _v2, _v2, (void *to, CUdeviceptr from, size_t size),
             copy(call, (uintptr_t)to, from, size, cudaMemcpyDeviceToHost))
DEFINE_FORMS(cuMemcpyDtoD, _v2, _v2, (CUdeviceptr to, CUdeviceptr from, size_t size),
             copy(call, to, from, size, cudaMemcpyDeviceToDevice))
DEFINE_FORMS(
    cuMemcpyPeer, , ,
    (CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t size),
    between(call,
            transfer_of_range(call.name, (void *)to, (void *)from, size, cudaMemcpyDeviceToDevice),
            to_context, from_context))
DEFINE_FORMS(cuMemcpy2D, _v2, _v2, (const CUDA_MEMCPY2D *given), copy_2d(call, given))
DEFINE_FORMS(cuMemcpy3D, _v2, _v2, (const CUDA_MEMCPY3D *given), copy_3d(call, given))
DEFINE_FORMS(cuMemcpy3DPeer, , , (const CUDA_MEMCPY3D_PEER *given), copy_3d_between(call, given))
DEFINE_ALIAS(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2)
DEFINE_ALIAS(cuMemcpy2DUnaligned_v2_ptds, cuMemcpy2D_v2_ptds)

#define DEFINE_FILLS(bits)                                                                     \
    DEFINE_FORMS(cuMemsetD##bits, _v2, , (CUdeviceptr to, uint##bits##_t value, size_t count), \
                 fill(call, to, 0, value, sizeof value, count, 1))                             \
    DEFINE_FORMS(                                                                              \
        cuMemsetD2D##bits, _v2, ,                                                              \
        (CUdeviceptr to, size_t pitch, uint##bits##_t value, size_t width, size_t height),     \
        fill(call, to, pitch, value, sizeof value, width, height))

DEFINE_FILLS(8)
DEFINE_FILLS(16)
DEFINE_FILLS(32)
