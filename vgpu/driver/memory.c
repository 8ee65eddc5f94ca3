// Allocating, and asking about pointers.
#include "vgpu/driver/contexts.h"

#include "vgpu/cuda12/location.h"
#include "vgpu/device/memory.h"
#include "vgpu/driver/possessions.h"

#include <string.h>

// A copy of the record, or {0} if no live allocation holds the address.
static struct allocation look_up(CUdeviceptr address)
{
    api_enter();
    const struct allocation *found = memory_find(address);
    struct allocation copy =
        found && (found->live || found->claimed) ? *found : (struct allocation){0};
    api_leave(cudaSuccess);
    return copy;
}

static void release(void *pointer, uint64_t stamp)
{
    struct allocation allocation = look_up((uintptr_t)pointer);
    if (!allocation.live || allocation.number != stamp)
        return;
    if (allocation.kind == MEMORY_REGISTERED)
        cudaHostUnregister(pointer);
    else if (allocation.kind == MEMORY_PINNED)
        cudaFreeHost(pointer);
    else
        cudaFree(pointer);
}

static cudaError_t own(void *pointer)
{
    if (pointer)
        possession_add(context_current(), pointer, look_up((uintptr_t)pointer).number, release);
    return cudaSuccess;
}

static cudaError_t disown(void *pointer)
{
    possession_remove(pointer);
    return cudaSuccess;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    return DRIVER_CALL(size ? cudaMalloc((void **)address, size) ?: own((void *)*address)
                            : cudaErrorInvalidValue);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                            unsigned element_size)
{
    bool good = width && height && (element_size == 4 || element_size == 8 || element_size == 16);
    return DRIVER_CALL(good ? cudaMallocPitch((void **)address, pitch, width, height)
                                  ?: own((void *)*address)
                            : cudaErrorInvalidValue);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    return DRIVER_CALL(size ? cudaMallocManaged((void **)address, size, flags)
                                  ?: own((void *)*address)
                            : cudaErrorInvalidValue);
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    return DRIVER_CALL(cudaHostAlloc(pointer, size, flags) ?: own(*pointer));
}

CUresult cuMemAllocHost_v2(void **pointer, size_t size)
{
    return cuMemHostAlloc(pointer, size, 0);
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    return DRIVER_QUERY(cudaFree((void *)address) ?: disown((void *)address));
}

CUresult cuMemFreeHost(void *pointer)
{
    return DRIVER_QUERY(cudaFreeHost(pointer) ?: disown(pointer));
}

CUresult cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags)
{
    return DRIVER_CALL(cudaHostRegister(pointer, size, flags) ?: own(pointer));
}

DEFINE_ALIAS(cuMemHostRegister, cuMemHostRegister_v2)

CUresult cuMemHostUnregister(void *pointer)
{
    return DRIVER_QUERY(cudaHostUnregister(pointer) ?: disown(pointer));
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *pointer, unsigned flags)
{
    return DRIVER_CALL(cudaHostGetDevicePointer((void **)address, pointer, flags));
}

CUresult cuMemHostGetFlags(unsigned *flags, void *pointer)
{
    return DRIVER_CALL(cudaHostGetFlags(flags, pointer));
}

CUresult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    return DRIVER_CALL(cudaMemGetInfo(available, total));
}

static cudaError_t find_range(CUdeviceptr *start, size_t *size, CUdeviceptr address)
{
    struct allocation allocation = look_up(address);
    if (!allocation.start)
        return cudaErrorSymbolNotFound;
    (void)API_RESULT(start, allocation.start);
    (void)API_RESULT(size, allocation.size);
    return cudaSuccess;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *start, size_t *size, CUdeviceptr address)
{
    return DRIVER_CALL(find_range(start, size, address));
}

// What CUDA does not know has zero for every attribute; with `strict`, it is an error. What the
// manual calls a boolean is as wide as an int in NVIDIA's samples.
static cudaError_t get_attribute(void *result, CUpointer_attribute attribute, CUdeviceptr address,
                                 bool strict)
{
    struct cudaPointerAttributes all;
    TRY(result ? cudaPointerGetAttributes(&all, (void *)address) : cudaErrorInvalidValue);
    struct allocation allocation = look_up(address);
    bool known = all.type != cudaMemoryTypeUnregistered;
    if (strict && (!known || (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && !all.hostPointer)))
        return cudaErrorInvalidValue;

#define ANSWER(name, type, value)     \
    case CU_POINTER_ATTRIBUTE_##name: \
        return memcpy(result, &(type){known ? (value) : 0}, sizeof(type)), cudaSuccess;
    switch (attribute) {
        ANSWER(CONTEXT, void *,
               possession_owner((void *)allocation.start, allocation.number)
                   ?: context_primary(all.device))
        ANSWER(MEMORY_TYPE, unsigned,
               all.type == cudaMemoryTypeHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE)
        ANSWER(DEVICE_POINTER, void *, all.devicePointer)
        ANSWER(HOST_POINTER, void *, all.hostPointer)
        ANSWER(BUFFER_ID, uint64_t, allocation.number)
        ANSWER(IS_MANAGED, unsigned, all.type == cudaMemoryTypeManaged)
        ANSWER(DEVICE_ORDINAL, int, all.device)
        ANSWER(IS_LEGACY_CUDA_IPC_CAPABLE, unsigned, false)
        ANSWER(RANGE_START_ADDR, uint64_t, allocation.start)
        ANSWER(RANGE_SIZE, size_t, allocation.size)
        ANSWER(MAPPED, unsigned, true)
#undef ANSWER
    default:
        return API_QUERY(driver_report(cudaErrorNotSupported,
                                       "cuPointerGetAttribute does not support attribute %d",
                                       attribute));
    }
}

CUresult cuPointerGetAttribute(void *result, CUpointer_attribute attribute, CUdeviceptr address)
{
    return DRIVER_QUERY(get_attribute(result, attribute, address, true));
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **results,
                                CUdeviceptr address)
{
    cudaError_t status = driver_enter(NEED_INIT)
                             ?: attributes && results ? cudaSuccess
                                                      : cudaErrorInvalidValue;
    for (unsigned i = 0; i < count && !status; i++)
        status = get_attribute(results[i], attributes[i], address, false);
    return driver_leave(status);
}

// Managed memory and pools. Locations and properties are laid out as the runtime's.

static struct cudaMemLocation same_location(CUmemLocation location)
{
    return (struct cudaMemLocation){(enum cudaMemLocationType)location.type, location.id};
}

CUresult cuMemAdvise_v2(CUdeviceptr address, size_t size, CUmem_advise advice,
                        CUmemLocation location)
{
    return DRIVER_CALL(cudaMemAdvise((void *)address, size, (enum cudaMemoryAdvise)advice,
                                     same_location(location)));
}

CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice index)
{
    return DRIVER_CALL(
        cudaMemAdvise((void *)address, size, (enum cudaMemoryAdvise)advice, location_of(index)));
}

DEFINE_STREAMED(cuMemPrefetchAsync_v2,
                (CUdeviceptr address, size_t size, CUmemLocation location, unsigned flags,
                 CUstream stream),
                cudaMemPrefetchAsync((void *)address, size, same_location(location), flags, stream))
DEFINE_STREAMED(cuMemPrefetchAsync,
                (CUdeviceptr address, size_t size, CUdevice index, CUstream stream),
                cudaMemPrefetchAsync((void *)address, size, location_of(index), 0, stream))
DEFINE_STREAMED(cuStreamAttachMemAsync,
                (CUstream stream, CUdeviceptr address, size_t size, unsigned flags),
                cudaStreamAttachMemAsync(stream, (void *)address, size, flags))
DEFINE_STREAMED(cuMemAllocAsync, (CUdeviceptr * address, size_t size, CUstream stream),
                cudaMallocAsync((void **)address, size, stream))
DEFINE_STREAMED(cuMemAllocFromPoolAsync,
                (CUdeviceptr * address, size_t size, CUmemoryPool pool, CUstream stream),
                cudaMallocFromPoolAsync((void **)address, size, pool, stream))
DEFINE_STREAMED(cuMemFreeAsync, (CUdeviceptr address, CUstream stream),
                cudaFreeAsync((void *)address, stream))

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice index)
{
    return DRIVER_QUERY(cudaDeviceGetDefaultMemPool(pool, index));
}

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties)
{
    return DRIVER_QUERY(cudaMemPoolCreate(pool, (const struct cudaMemPoolProps *)properties));
}

CUresult cuMemPoolDestroy(CUmemoryPool pool)
{
    return DRIVER_QUERY(cudaMemPoolDestroy(pool));
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    return DRIVER_QUERY(cudaMemPoolGetAttribute(pool, (enum cudaMemPoolAttr)attribute, value));
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    return DRIVER_QUERY(cudaMemPoolSetAttribute(pool, (enum cudaMemPoolAttr)attribute, value));
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t size)
{
    return DRIVER_QUERY(cudaMemPoolTrimTo(pool, size));
}
