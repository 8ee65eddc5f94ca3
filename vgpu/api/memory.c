// The calls that allocate, register and free memory, and that ask about it.
#include "vgpu/api/capture.h"

#include "vgpu/api/ordering.h"
#include "vgpu/checks/leaks.h"
#include "vgpu/checks/pooling.h"
#include "vgpu/checks/report.h"

#include <inttypes.h>

static void hand_over(struct allocation *allocation, unsigned flags)
{
    static const enum giver givers[] = {[MEMORY_DEVICE] = GIVER_MALLOC,
                                        [MEMORY_PINNED] = GIVER_MALLOC_HOST,
                                        [MEMORY_MANAGED] = GIVER_MALLOC_MANAGED,
                                        [MEMORY_REGISTERED] = GIVER_HOST_REGISTER};
    allocation->flags = flags;
    leaks_give(givers[allocation->kind], allocation->start, allocation->size, allocation->device);
}

// Memory that was freed in a stream comes back only once the stream gets there.
static cudaError_t allocate(void **pointer, size_t size, enum memory_kind kind, unsigned flags)
{
    TRY(API_RESULT(pointer, NULL));
    TRY(capture_check_unsafe_call());
    if (!size)
        return cudaSuccess;
    if (kind == MEMORY_DEVICE && size > DEVICE_MEMORY - memory_in_use(current_device))
        TRY(scheduler_catch_up(1U << current_device));
    memory_activate(current_device);
    struct allocation *allocation = memory_take(kind, size, NULL);
    if (!allocation)
        return cudaErrorMemoryAllocation;
    hand_over(allocation, flags);
    pooling_see_allocation(allocation->start);
    *pointer = (void *)allocation->start;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **pointer, size_t size)
{
    return API_CALL(allocate(pointer, size, MEMORY_DEVICE, 0));
}

static cudaError_t allocate_rows(void **pointer, size_t *pitch, struct cudaExtent extent)
{
    size_t size;
    TRY(API_RESULT(pitch, extent.width + -extent.width % PITCH_ALIGNMENT));
    if (extent.width > DEVICE_MEMORY || __builtin_mul_overflow(*pitch, extent.height, &size) ||
        __builtin_mul_overflow(size, extent.depth, &size))
        size = SIZE_MAX;
    return allocate(pointer, size, MEMORY_DEVICE, 0);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    return API_CALL(allocate_rows(pointer, pitch, (struct cudaExtent){width, height, 1}));
}

static cudaError_t allocate_box(struct cudaPitchedPtr *box, struct cudaExtent extent)
{
    TRY(API_RESULT(box, ((struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height})));
    return allocate_rows(&box->ptr, &box->pitch, extent);
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *box, struct cudaExtent extent)
{
    return API_CALL(allocate_box(box, extent));
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags)
{
    unsigned known = cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
    return API_CALL(flags & ~known ? cudaErrorInvalidValue
                                   : allocate(pointer, size, MEMORY_PINNED, flags));
}

cudaError_t cudaMallocHost(void **pointer, size_t size)
{
    return cudaHostAlloc(pointer, size, cudaHostAllocDefault);
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags)
{
    bool known = flags == cudaMemAttachGlobal || flags == cudaMemAttachHost;
    return API_CALL(known ? allocate(pointer, size, MEMORY_MANAGED, flags) : cudaErrorInvalidValue);
}

static cudaError_t report_foreign(const char *call, const void *pointer)
{
    report_host_fault(KIND_ILLEGAL_ADDRESS, call,
                      "%p is not the start of an allocation that this call can free", pointer);
    return cudaErrorInvalidValue;
}

cudaError_t work_of_free(struct work *work, const char *call, void *pointer)
{
    struct allocation *allocation = memory_find((uintptr_t)pointer);

    if (!allocation || allocation->start != (uintptr_t)pointer || allocation->name ||
        allocation->on_heap || allocation->origin)
        return report_foreign(call, pointer);
    *work = (struct work){cudaGraphNodeTypeMemFree, allocation->device, .allocation = allocation};
    if (allocation->claimed)
        return cudaSuccess;
    report_host_fault(KIND_USE_AFTER_FREE, call, "allocation %" PRIu64 " is freed a second time",
                      allocation->number);
    return cudaErrorInvalidValue;
}

// The documentation does not promise the wait for memory of the host's, and denies it for a pool's.
static void check_pending_uses(const char *call, const void *pointer, unsigned kinds)
{
    const struct allocation *allocation = memory_find((uintptr_t)pointer);
    if (!allocation || allocation->start != (uintptr_t)pointer || !allocation->claimed ||
        !(kinds >> allocation->kind & 1) || (kinds >> MEMORY_DEVICE & 1 && !allocation->pool))
        return;
    // Other threads run during the wait, and one of them may free it.
    if (scheduler_catch_up(ALL_DEVICES) == cudaSuccess &&
        (allocation = memory_find((uintptr_t)pointer)))
        ordering_free(call, allocation);
}

// Like NVIDIA's runtime, it first waits for all work. `kinds` has a bit for each that it may free.
static cudaError_t release(const char *call, void *pointer, unsigned kinds)
{
    struct work work;
    if (!pointer)
        return cudaSuccess;
    TRY(capture_check_unsafe_call());
    check_pending_uses(call, pointer, kinds);
    if (scheduler_drain() == cudaErrorNotPermitted)
        return cudaErrorNotPermitted;
    TRY(work_of_free(&work, call, pointer));
    if (!(kinds >> work.allocation->kind & 1))
        return report_foreign(call, pointer);
    work.allocation->claimed = false;
    leaks_take_back(work.allocation->start);
    if (work.allocation->live)
        memory_release(work.allocation);
    return cudaSuccess;
}

cudaError_t cudaFree(void *pointer)
{
    return API_RELEASE(release(__func__, pointer, 1U << MEMORY_DEVICE | 1U << MEMORY_MANAGED));
}

cudaError_t cudaFreeHost(void *pointer)
{
    return API_RELEASE(release(__func__, pointer, 1U << MEMORY_PINNED));
}

static cudaError_t register_range(void *pointer, size_t size, unsigned flags)
{
    uint64_t start = (uintptr_t)pointer;
    if (flags & (cudaHostRegisterIoMemory | cudaHostRegisterReadOnly))
        return api_refuse("cudaHostRegister for read-only or I/O memory");
    if (!pointer || !size || size > UINT64_MAX - start || memory_is_global(start) ||
        flags > (cudaHostRegisterPortable | cudaHostRegisterMapped))
        return cudaErrorInvalidValue;
    TRY(capture_check_unsafe_call());
    memory_activate(current_device);
    struct allocation *allocation = memory_register(pointer, size);
    if (!allocation)
        return cudaErrorHostMemoryAlreadyRegistered;
    hand_over(allocation, flags);
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags)
{
    return API_CALL(register_range(pointer, size, flags));
}

static cudaError_t unregister(void *pointer)
{
    const struct allocation *allocation = memory_find((uintptr_t)pointer);
    if (!allocation || allocation->kind != MEMORY_REGISTERED)
        return pointer ? cudaErrorHostMemoryNotRegistered : cudaErrorInvalidValue;
    return release("cudaHostUnregister", pointer, 1U << MEMORY_REGISTERED);
}

cudaError_t cudaHostUnregister(void *pointer)
{
    return API_RELEASE(unregister(pointer));
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    return API_CALL(API_RESULT(total, DEVICE_MEMORY)
                        ? cudaErrorInvalidValue
                        : API_RESULT(available, DEVICE_MEMORY - memory_in_use(current_device)));
}

static cudaError_t describe_pointer(struct cudaPointerAttributes *attributes, const void *pointer)
{
    static const enum cudaMemoryType types[] = {[MEMORY_DEVICE] = cudaMemoryTypeDevice,
                                                [MEMORY_PINNED] = cudaMemoryTypeHost,
                                                [MEMORY_MANAGED] = cudaMemoryTypeManaged,
                                                [MEMORY_REGISTERED] = cudaMemoryTypeHost};
    const struct allocation *allocation = memory_find((uintptr_t)pointer);
    struct cudaPointerAttributes found = {.type = cudaMemoryTypeUnregistered,
                                          .device = cudaInvalidDeviceId,
                                          .hostPointer = (void *)pointer};
    if (allocation && (allocation->live || allocation->claimed))
        found = (struct cudaPointerAttributes){
            .type = types[allocation->kind],
            .device = allocation->name ? current_device : allocation->device,
            .devicePointer = memory_is_open_to(allocation, current_device) ? (void *)pointer : NULL,
            .hostPointer = allocation->kind == MEMORY_DEVICE ? NULL : (void *)pointer};
    return API_RESULT(attributes, found);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer)
{
    return API_CALL(describe_pointer(attributes, pointer));
}

static const struct allocation *find_pinned(const void *pointer)
{
    const struct allocation *allocation = memory_find((uintptr_t)pointer);
    return allocation && allocation->live &&
                   (allocation->kind == MEMORY_PINNED || allocation->kind == MEMORY_REGISTERED)
               ? allocation
               : NULL;
}

cudaError_t cudaHostGetDevicePointer(void **pointer, void *host, unsigned flags)
{
    return API_CALL(!flags && find_pinned(host) ? API_RESULT(pointer, host)
                                                : cudaErrorInvalidValue);
}

// With unified addresses, all pinned memory is mapped.
cudaError_t cudaHostGetFlags(unsigned *flags, void *host)
{
    return API_CALL(find_pinned(host)
                        ? API_RESULT(flags, find_pinned(host)->flags | cudaHostAllocMapped)
                        : cudaErrorInvalidValue);
}
