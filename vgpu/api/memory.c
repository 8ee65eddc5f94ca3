// The calls that allocate, copy and fill.
#include "vgpu/api/scheduler.h"

#include "core/memory.h"
#include "vgpu/checks/bounds.h"
#include "vgpu/checks/report.h"
#include "vgpu/device/memory.h"

#include <inttypes.h>

static cudaError_t allocate(void **pointer, size_t size, enum memory_kind kind)
{
    if (!pointer)
        return cudaErrorInvalidValue;
    const struct allocation *allocation = size ? memory_take(kind, size, NULL) : NULL;
    *pointer = allocation ? (void *)allocation->start : NULL;
    return allocation || !size ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaMalloc(void **pointer, size_t size)
{
    return API_CALL(allocate(pointer, size, MEMORY_DEVICE));
}

cudaError_t cudaMallocHost(void **pointer, size_t size)
{
    return API_CALL(allocate(pointer, size, MEMORY_PINNED));
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags)
{
    unsigned known = cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
    return API_CALL(flags & ~known ? cudaErrorInvalidValue
                                   : allocate(pointer, size, MEMORY_PINNED));
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags)
{
    bool known = flags == cudaMemAttachGlobal || flags == cudaMemAttachHost;
    return API_CALL(known ? allocate(pointer, size, MEMORY_MANAGED) : cudaErrorInvalidValue);
}

// Like NVIDIA's runtime, it first waits for the whole device.
static cudaError_t release(const char *call, void *pointer, bool pinned)
{
    if (!pointer)
        return cudaSuccess;
    scheduler_drain();
    struct allocation *allocation = memory_find((uintptr_t)pointer);
    if (!allocation || allocation->start != (uintptr_t)pointer || allocation->name ||
        (allocation->kind == MEMORY_PINNED) != pinned)
        return cudaErrorInvalidValue;
    if (!allocation->live) {
        report_host_fault(KIND_USE_AFTER_FREE, call,
                          "allocation %" PRIu64 " is freed a second time", allocation->number);
        return cudaErrorInvalidValue;
    }
    memory_release(allocation);
    return cudaSuccess;
}

cudaError_t cudaFree(void *pointer)
{
    return API_RELEASE(release(__func__, pointer, false));
}

cudaError_t cudaFreeHost(void *pointer)
{
    return API_RELEASE(release(__func__, pointer, true));
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    return API_CALL(API_RESULT(total, DEVICE_MEMORY)
                        ? cudaErrorInvalidValue
                        : API_RESULT(available, DEVICE_MEMORY - memory_in_use()));
}

static cudaError_t describe_pointer(struct cudaPointerAttributes *attributes, const void *pointer)
{
    static const enum cudaMemoryType types[] = {[MEMORY_DEVICE] = cudaMemoryTypeDevice,
                                                [MEMORY_PINNED] = cudaMemoryTypeHost,
                                                [MEMORY_MANAGED] = cudaMemoryTypeManaged};
    const struct allocation *allocation = memory_find((uintptr_t)pointer);
    struct cudaPointerAttributes found = {.type = cudaMemoryTypeUnregistered,
                                          .device = cudaInvalidDeviceId,
                                          .hostPointer = (void *)pointer};
    if (allocation && allocation->live)
        found = (struct cudaPointerAttributes){
            .type = types[allocation->kind],
            .devicePointer = (void *)pointer,
            .hostPointer = allocation->kind == MEMORY_DEVICE ? NULL : (void *)pointer};
    return API_RESULT(attributes, found);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer)
{
    return API_CALL(describe_pointer(attributes, pointer));
}

static bool is_pinned(const void *pointer)
{
    const struct allocation *allocation = memory_find((uintptr_t)pointer);
    return allocation && allocation->live && allocation->kind == MEMORY_PINNED;
}

cudaError_t cudaHostGetDevicePointer(void **pointer, void *host, unsigned flags)
{
    return API_CALL(!flags && is_pinned(host) ? API_RESULT(pointer, host) : cudaErrorInvalidValue);
}

// The host's pointer to a range, which is the same for pageable memory. NULL if the range is bad.
static void *resolve(const char *call, const void *pointer, size_t size, bool on_device)
{
    uint64_t address = (uintptr_t)pointer;
    if (!memory_is_global(address))
        return on_device ? NULL : (void *)pointer;
    const struct allocation *allocation = memory_find(address);
    if (allocation && allocation->live && size <= allocation->start + allocation->size - address)
        return allocation->host + (address - allocation->start);
    char where[512];
    enum finding_kind kind = bounds_explain_global(address, size, where, sizeof where);
    report_host_fault(kind, call, "%zu bytes at %#" PRIx64 ", %s", size, address, where);
    return NULL;
}

struct copy {
    const char *call;
    void *to;
    const void *from;
    size_t size;
    enum cudaMemcpyKind kind;
    cudaStream_t stream;
    bool waits;
};

// Pageable memory is read at once, and a copy into it is over when the call returns.
static cudaError_t copy(struct copy request)
{
    cudaStream_t stream = stream_find(request.stream);
    enum cudaMemcpyKind kind = request.kind;
    if (!stream)
        return cudaErrorInvalidResourceHandle;
    if (kind > cudaMemcpyDefault)
        return cudaErrorInvalidMemcpyDirection;
    if (!request.size)
        return cudaSuccess;
    struct work work = {WORK_COPY, .memory.size = request.size};
    work.memory.to = resolve(request.call, request.to, request.size,
                             kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
    work.memory.from = resolve(request.call, request.from, request.size,
                               kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
    if (!work.memory.to || !work.memory.from)
        return cudaErrorInvalidValue;

    bool waits = request.waits || !memory_is_global((uintptr_t)request.to);
    if (!waits && !memory_is_global((uintptr_t)request.from))
        work.memory.from = work.memory.staging = memory_copy(request.from, request.size);
    struct mark end = stream_queue(stream, work);
    return waits ? scheduler_run_to(end) : cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    return API_CALL(copy((struct copy){__func__, to, from, size, kind, NULL, true}));
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return API_CALL(copy((struct copy){__func__, to, from, size, kind, stream, false}));
}

static cudaError_t copy_symbol(struct copy request, const void *symbol, size_t offset,
                               bool to_symbol)
{
    uint64_t address;
    size_t size;
    cudaError_t status = api_find_symbol(symbol, &address, &size);
    if (status != cudaSuccess)
        return status;
    if (request.kind == cudaMemcpyHostToHost ||
        request.kind == (to_symbol ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice))
        return cudaErrorInvalidMemcpyDirection;
    if (to_symbol)
        request.to = (void *)(address + offset);
    else
        request.from = (void *)(address + offset);
    return offset > size ? cudaErrorInvalidValue : copy(request);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               enum cudaMemcpyKind kind)
{
    return API_CALL(copy_symbol((struct copy){__func__, NULL, from, size, kind, NULL, true}, symbol,
                                offset, true));
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return API_CALL(copy_symbol((struct copy){__func__, NULL, from, size, kind, stream, false},
                                symbol, offset, true));
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    return API_CALL(copy_symbol((struct copy){__func__, to, NULL, size, kind, NULL, true}, symbol,
                                offset, false));
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return API_CALL(copy_symbol((struct copy){__func__, to, NULL, size, kind, stream, false},
                                symbol, offset, false));
}

// A plain fill is asynchronous too, unless the host could watch it.
static cudaError_t fill(const char *call, void *pointer, int byte, size_t size, cudaStream_t handle,
                        bool plain)
{
    cudaStream_t stream = stream_find(handle);
    if (!stream || !size)
        return stream ? cudaSuccess : cudaErrorInvalidResourceHandle;
    void *host = resolve(call, pointer, size, true);
    if (!host)
        return cudaErrorInvalidValue;
    struct mark end = stream_queue(
        stream, (struct work){WORK_FILL, .memory = {.to = host, .size = size, .byte = byte}});
    return plain && host == pointer ? scheduler_run_to(end) : cudaSuccess;
}

cudaError_t cudaMemset(void *pointer, int byte, size_t size)
{
    return API_CALL(fill(__func__, pointer, byte, size, NULL, true));
}

cudaError_t cudaMemsetAsync(void *pointer, int byte, size_t size, cudaStream_t stream)
{
    return API_CALL(fill(__func__, pointer, byte, size, stream, false));
}
