// The calls that copy and fill.
#include "vgpu/api/capture.h"

#define PLAIN ((struct order){.plain = true})
#define IN(handle) ((struct order){.stream = (handle)})

static bool is_pageable(const void *pointer)
{
    return !memory_is_global((uintptr_t)pointer) && !memory_find((uintptr_t)pointer);
}

static bool host_can_watch(const void *pointer)
{
    const struct allocation *allocation = memory_find((uintptr_t)pointer);
    return allocation && allocation->kind != MEMORY_DEVICE;
}

static bool is_on_host(const void *pointer)
{
    const struct allocation *allocation = memory_find((uintptr_t)pointer);
    return !allocation || allocation->kind == MEMORY_PINNED ||
           allocation->kind == MEMORY_REGISTERED;
}

// -1 for any but device memory. Each device has its own instance of a variable.
static int device_holding(const void *pointer)
{
    const struct allocation *allocation = memory_find((uintptr_t)pointer);
    if (!allocation || allocation->kind != MEMORY_DEVICE)
        return -1;
    return allocation->name ? current_device : allocation->device;
}

// Whether the program may count on a transfer being over when its call returns. A plain fill is
// asynchronous unless the host could watch it, and so is a plain copy within a device.
static bool is_synchronous(const struct transfer *transfer, struct order order)
{
    const void *to = transfer->box.dstPtr.ptr, *from = transfer->box.srcPtr.ptr;
    if (transfer->pattern_size)
        return order.plain && host_can_watch(to);
    if (order.plain)
        return order.between_peers || device_holding(to) < 0 || device_holding(from) < 0;
    return is_pageable(to) || (is_on_host(to) && is_on_host(from));
}

// Pageable memory is read at once. Without a seed, a plain copy waits even where it need not.
static cudaError_t queue_transfer(cudaStream_t stream, struct work work, struct order order)
{
    bool copies = work.type == cudaGraphNodeTypeMemcpy;
    bool synchronous = is_synchronous(&work.transfer, order);
    work.call_waits =
        synchronous ||
        (copies && order.plain && !schedule_shuffles(device.environment.schedule_seed)) ||
        (copies && is_pageable(work.transfer.box.srcPtr.ptr) && !transfer_stage(&work.transfer));
    if (!work.call_waits)
        return stream_submit(stream, work);
    struct mark end = stream_queue(stream, work);
    return synchronous ? scheduler_await_stream(stream, WAIT) : scheduler_run_to(end);
}

cudaError_t transfer_submit(struct transfer transfer, struct order order)
{
    int to = device_holding(transfer.box.dstPtr.ptr),
        from = device_holding(transfer.box.srcPtr.ptr);
    if (order.plain && !order.between_peers && to >= 0 && from >= 0 && to != from)
        return transfer_submit_between(transfer, to, from, order);
    bool fills = transfer.pattern_size;
    cudaStream_t stream;
    TRY((order.plain && !fills ? stream_open_uncaptured : stream_open)(order.stream, &stream));
    TRY(transfer_check(&transfer));
    if (transfer_is_empty(&transfer))
        return cudaSuccess;
    struct work work = {fills ? cudaGraphNodeTypeMemset : cudaGraphNodeTypeMemcpy, stream->device,
                        .transfer = transfer};
    return stream->capture ? stream_submit(stream, work) : queue_transfer(stream, work, order);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    return API_CALL(transfer_submit(transfer_of_range(__func__, to, from, size, kind), PLAIN));
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return API_CALL(transfer_submit(transfer_of_range(__func__, to, from, size, kind), IN(stream)));
}

static cudaError_t copy_rows(struct transfer row, size_t to_pitch, size_t from_pitch, size_t height,
                             struct order order)
{
    struct cudaMemcpy3DParms *box = &row.box;
    if (height && (box->extent.width > to_pitch || box->extent.width > from_pitch))
        return cudaErrorInvalidPitchValue;
    box->dstPtr.pitch = to_pitch;
    box->srcPtr.pitch = from_pitch;
    box->extent.height = box->dstPtr.ysize = box->srcPtr.ysize = height;
    return transfer_submit(row, order);
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return API_CALL(copy_rows(transfer_of_range(__func__, to, from, width, kind), to_pitch,
                              from_pitch, height, PLAIN));
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    return API_CALL(copy_rows(transfer_of_range(__func__, to, from, width, kind), to_pitch,
                              from_pitch, height, IN(stream)));
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *box)
{
    return API_CALL(box ? transfer_submit(transfer_of_box(__func__, *box), PLAIN)
                        : cudaErrorInvalidValue);
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *box, cudaStream_t stream)
{
    return API_CALL(box ? transfer_submit(transfer_of_box(__func__, *box), IN(stream))
                        : cudaErrorInvalidValue);
}

// A plain one comes after all the work of the devices that it involves.
cudaError_t transfer_submit_between(struct transfer transfer, int to_device, int from_device,
                                    struct order order)
{
    if (!api_is_device(to_device) || !api_is_device(from_device))
        return cudaErrorInvalidDevice;
    transfer.to_device = to_device;
    transfer.from_device = from_device;
    order.between_peers = true;
    for (int i = 0; order.plain && i < device.count; i++)
        if (i == to_device || i == from_device || i == current_device)
            TRY(scheduler_drain_device(i));
    return transfer_submit(transfer, order);
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size)
{
    return API_CALL(transfer_submit_between(
        transfer_of_range(__func__, to, from, size, cudaMemcpyDeviceToDevice), to_device,
        from_device, PLAIN));
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t size, cudaStream_t stream)
{
    return API_CALL(transfer_submit_between(
        transfer_of_range(__func__, to, from, size, cudaMemcpyDeviceToDevice), to_device,
        from_device, IN(stream)));
}

static cudaError_t copy_box_between(const char *call, const struct cudaMemcpy3DPeerParms *peer,
                                    struct order order)
{
    if (!peer)
        return cudaErrorInvalidValue;
    struct cudaMemcpy3DParms box = {
        peer->srcArray, peer->srcPos, peer->srcPtr, peer->dstArray,
        peer->dstPos,   peer->dstPtr, peer->extent, cudaMemcpyDeviceToDevice};
    return transfer_submit_between(transfer_of_box(call, box), peer->dstDevice, peer->srcDevice,
                                   order);
}

cudaError_t cudaMemcpy3DPeer(const struct cudaMemcpy3DPeerParms *box)
{
    return API_CALL(copy_box_between(__func__, box, PLAIN));
}

cudaError_t cudaMemcpy3DPeerAsync(const struct cudaMemcpy3DPeerParms *box, cudaStream_t stream)
{
    return API_CALL(copy_box_between(__func__, box, IN(stream)));
}

static cudaError_t copy_symbol(struct transfer transfer, const void *symbol, size_t offset,
                               bool to_symbol, struct order order)
{
    TRY(transfer_aim_at_symbol(&transfer, symbol, offset, to_symbol));
    return transfer_submit(transfer, order);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               enum cudaMemcpyKind kind)
{
    return API_CALL(copy_symbol(transfer_of_range(__func__, NULL, from, size, kind), symbol, offset,
                                true, PLAIN));
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return API_CALL(copy_symbol(transfer_of_range(__func__, NULL, from, size, kind), symbol, offset,
                                true, IN(stream)));
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    return API_CALL(copy_symbol(transfer_of_range(__func__, to, NULL, size, kind), symbol, offset,
                                false, PLAIN));
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return API_CALL(copy_symbol(transfer_of_range(__func__, to, NULL, size, kind), symbol, offset,
                                false, IN(stream)));
}

static cudaError_t fill_box(const char *call, struct cudaPitchedPtr to, int byte,
                            struct cudaExtent extent, struct order order)
{
    return transfer_submit(transfer_of_fill(call, to, extent, (uint8_t)byte, 1), order);
}

static cudaError_t fill_rows(const char *call, void *to, size_t pitch, int byte, size_t width,
                             size_t height, struct order order)
{
    return fill_box(call, (struct cudaPitchedPtr){to, pitch, width, height}, byte,
                    (struct cudaExtent){width, height, 1}, order);
}

cudaError_t cudaMemset(void *to, int byte, size_t size)
{
    return API_CALL(fill_rows(__func__, to, size, byte, size, 1, PLAIN));
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t size, cudaStream_t stream)
{
    return API_CALL(fill_rows(__func__, to, size, byte, size, 1, IN(stream)));
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int byte, size_t width, size_t height)
{
    return API_CALL(fill_rows(__func__, to, pitch, byte, width, height, PLAIN));
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height,
                              cudaStream_t stream)
{
    return API_CALL(fill_rows(__func__, to, pitch, byte, width, height, IN(stream)));
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr to, int byte, struct cudaExtent extent)
{
    return API_CALL(fill_box(__func__, to, byte, extent, PLAIN));
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr to, int byte, struct cudaExtent extent,
                              cudaStream_t stream)
{
    return API_CALL(fill_box(__func__, to, byte, extent, IN(stream)));
}
