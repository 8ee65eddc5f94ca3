#include "vgpu/api/transfer.h"

#include "core/memory.h"
#include "vgpu/api/injected.h"
#include "vgpu/checks/birth_shadow.h"
#include "vgpu/checks/bounds.h"
#include "vgpu/checks/piece_bounds.h"
#include "vgpu/checks/pooling.h"
#include "vgpu/checks/report.h"
#include "vgpu/checks/unset.h"
#include "vgpu/device/backing.h"
#include "vgpu/device/memory.h"
#include "vgpu/device/strikes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define STAGING_LIMIT ((size_t)256 << 20)

// The memory at one end of a transfer.
struct side {
    uint64_t start, pitch, slice_pitch;
    uint64_t span; // from the first byte to the last
};

static size_t staged_size;

struct transfer transfer_of_box(const char *call, struct cudaMemcpy3DParms box)
{
    return (struct transfer){
        .call = call, .box = box, .to_device = current_device, .from_device = current_device};
}

struct transfer transfer_of_range(const char *call, void *to, const void *from, size_t size,
                                  enum cudaMemcpyKind kind)
{
    return transfer_of_box(call, (struct cudaMemcpy3DParms){.srcPtr = {(void *)from, size, size, 1},
                                                            .dstPtr = {to, size, size, 1},
                                                            .extent = {size, 1, 1},
                                                            .kind = kind});
}

struct transfer transfer_of_fill(const char *call, struct cudaPitchedPtr to,
                                 struct cudaExtent extent, uint32_t pattern, uint32_t pattern_size)
{
    struct transfer fill = transfer_of_box(
        call,
        (struct cudaMemcpy3DParms){.dstPtr = to, .extent = extent, .kind = cudaMemcpyHostToDevice});
    fill.pattern = pattern;
    fill.pattern_size = pattern_size;
    return fill;
}

cudaError_t transfer_aim_at_symbol(struct transfer *transfer, const void *symbol, size_t offset,
                                   bool to_symbol)
{
    struct cudaMemcpy3DParms *box = &transfer->box;
    uint64_t address;
    size_t size;
    TRY(api_find_symbol(symbol, &address, &size));
    if (box->kind == cudaMemcpyHostToHost ||
        box->kind == (to_symbol ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice))
        return cudaErrorInvalidMemcpyDirection;
    (to_symbol ? &box->dstPtr : &box->srcPtr)->ptr = (void *)(address + offset);
    if (offset <= size)
        return cudaSuccess;
    report_host_fault(KIND_OUT_OF_BOUNDS, transfer->call,
                      "the offset %zu lies beyond the symbol's %zu bytes", offset, size);
    return cudaErrorInvalidValue;
}

bool transfer_is_empty(const struct transfer *transfer)
{
    const struct cudaExtent *extent = &transfer->box.extent;
    return !extent->width || !extent->height || !extent->depth;
}

// a * b + c, or the largest number, which fits no allocation.
static uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t result;
    return __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result)
               ? UINT64_MAX
               : result;
}

static struct side side_of(struct cudaPitchedPtr memory, struct cudaPos position,
                           struct cudaExtent extent)
{
    uint64_t pitch = memory.pitch, slice = multiply_add(pitch, memory.ysize, 0);
    uint64_t offset = multiply_add(position.z, slice, multiply_add(position.y, pitch, position.x));
    return (struct side){multiply_add(1, offset, (uintptr_t)memory.ptr), pitch, slice,
                         multiply_add(extent.depth - 1, slice,
                                      multiply_add(extent.height - 1, pitch, extent.width))};
}

static uint8_t *row_of(struct side side, size_t y, size_t z)
{
    return (uint8_t *)(side.start + z * side.slice_pitch + y * side.pitch);
}

static cudaError_t explain_miss(const struct transfer *transfer, struct side side,
                                bool fails_device)
{
    char where[512];
    enum finding_kind kind = bounds_explain_global(side.start, side.span, where, sizeof where);
    report_host_fault(kind, transfer->call, "%" PRIu64 " bytes at %#" PRIx64 ", %s", side.span,
                      side.start, where);
    if (fails_device)
        device_fail(kind);
    return cudaErrorInvalidValue;
}

static bool holds(const struct allocation *allocation, struct side side)
{
    return allocation && side.span <= allocation->start + allocation->size - side.start;
}

// Each row is judged by itself, since one copy may take the same rows of several columns.
static cudaError_t check_pieces(const struct transfer *transfer, struct side side, uint64_t ticket)
{
    const struct allocation *allocation = memory_find(side.start);
    struct cudaExtent extent = transfer->box.extent;
    struct ruling ruling;
    for (size_t z = 0; allocation && allocation->piece && z < extent.depth; z++) {
        for (size_t y = 0; y < extent.height; y++) {
            struct claim row = {(uintptr_t)row_of(side, y, z), extent.width, ticket, ACCESS_NONE};
            if (piece_bounds_admit(allocation, row, &ruling))
                continue;
            report_host_fault(ruling.kind, transfer->call, "%" PRIu64 " bytes at %#" PRIx64 ", %s",
                              row.size, row.address, ruling.where);
            if (ticket != PIECES_PRESENT)
                device_fail(ruling.kind);
            return cudaErrorInvalidValue;
        }
    }
    return cudaSuccess;
}

static cudaError_t check_side(const struct transfer *transfer, struct cudaPitchedPtr memory,
                              struct cudaPos position, bool on_device)
{
    struct cudaExtent extent = transfer->box.extent;
    bool has_rows = extent.height > 1 || extent.depth > 1;
    if (has_rows && (extent.width > memory.pitch || memory.pitch > MAX_PITCH))
        return transfer->pattern_size ? cudaErrorInvalidValue : cudaErrorInvalidPitchValue;
    if ((has_rows && position.x > memory.pitch - extent.width) ||
        (extent.depth > 1 && multiply_add(1, position.y, extent.height) > memory.ysize))
        return cudaErrorInvalidValue;

    struct side side = side_of(memory, position, extent);
    const struct allocation *allocation = memory_find(side.start);
    if (!allocation && !memory_is_global(side.start))
        return on_device || !memory.ptr || side.span > UINT64_MAX - side.start
                   ? explain_miss(transfer, side, false)
                   : cudaSuccess;
    pooling_see_transfer(side.start, side.span);
    // A graph's allocation may well be live by the time that this runs.
    return holds(allocation, side) && (allocation->live || allocation->holders)
               ? check_pieces(transfer, side, PIECES_PRESENT)
               : explain_miss(transfer, side, false);
}

cudaError_t transfer_check(const struct transfer *transfer)
{
    const struct cudaMemcpy3DParms *box = &transfer->box;
    enum cudaMemcpyKind kind = box->kind;
    if (kind > cudaMemcpyDefault)
        return cudaErrorInvalidMemcpyDirection;
    if (box->srcArray || box->dstArray)
        return api_refuse("cudaMemcpy3D with CUDA arrays");
    if (transfer_is_empty(transfer))
        return cudaSuccess;
    TRY(check_side(transfer, box->dstPtr, box->dstPos,
                   kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice));
    return transfer->pattern_size
               ? cudaSuccess
               : check_side(transfer, box->srcPtr, box->srcPos,
                            kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
}

static void copy_rows(struct side to, struct side from, struct cudaExtent extent)
{
    for (size_t z = 0; z < extent.depth; z++)
        for (size_t y = 0; y < extent.height; y++) {
            memmove(row_of(to, y, z), row_of(from, y, z), extent.width);
            birth_shadow_copy(row_of(to, y, z), row_of(from, y, z), extent.width);
            unset_copy(row_of(to, y, z), row_of(from, y, z), extent.width);
        }
}

// The host may well download more than it will use, but hardly nothing but what is unset.
static void check_download(const struct transfer *transfer, struct side from)
{
    const struct cudaMemcpy3DParms *box = &transfer->box;
    struct cudaExtent extent = box->extent;
    for (size_t z = 0; z < extent.depth; z++)
        for (size_t y = 0; y < extent.height; y++)
            if (!unset_is_whole(row_of(from, y, z), extent.width))
                return;
    const struct allocation *target = memory_find(side_of(box->dstPtr, box->dstPos, extent).start);
    if (!target || target->kind != MEMORY_DEVICE)
        unset_report_download(transfer->call, side_of(box->srcPtr, box->srcPos, extent).start,
                              extent.width * extent.height * extent.depth);
}

static void fill_row(uint8_t *row, const struct transfer *fill)
{
    birth_shadow_set(row, fill->box.extent.width, 0);
    unset_define(row, fill->box.extent.width);
    if (fill->pattern_size == 1 || !fill->pattern)
        backing_fill(row, (uint8_t)fill->pattern, fill->box.extent.width);
    else
        for (size_t x = 0; x < fill->box.extent.width; x += fill->pattern_size)
            memcpy(row + x, &fill->pattern, fill->pattern_size);
}

static struct side staged_side(const struct transfer *transfer)
{
    struct cudaExtent extent = transfer->box.extent;
    return side_of(
        (struct cudaPitchedPtr){transfer->staging, extent.width, extent.width, extent.height},
        (struct cudaPos){0}, extent);
}

bool transfer_stage(struct transfer *transfer)
{
    const struct cudaMemcpy3DParms *box = &transfer->box;
    size_t size = staged_side(transfer).span;
    if (size > STAGING_LIMIT - staged_size)
        return false;
    staged_size += size;
    transfer->staging = memory_resize(NULL, size, 1);
    copy_rows(staged_side(transfer), side_of(box->srcPtr, box->srcPos, box->extent), box->extent);
    return true;
}

void transfer_unstage(struct transfer *transfer)
{
    staged_size -= transfer->staging ? staged_side(transfer).span : 0;
    free(transfer->staging);
}

static uint8_t *backing_at(const struct allocation *allocation, uint64_t address, int index)
{
    return (allocation->instances ? allocation->instances[index] : allocation->host) +
           (address - allocation->start);
}

bool transfer_find_rows(const struct transfer *transfer, bool of_source, struct rows *rows)
{
    const struct cudaMemcpy3DParms *box = &transfer->box;
    struct cudaExtent extent = box->extent;
    struct side side = of_source ? side_of(box->srcPtr, box->srcPos, extent)
                                 : side_of(box->dstPtr, box->dstPos, extent);
    const struct allocation *allocation = memory_find(side.start);
    if (transfer_is_empty(transfer) || (of_source && transfer->staging) ||
        !holds(allocation, side) || !allocation->live)
        return false;
    int index = of_source ? transfer->from_device : transfer->to_device;
    *rows = (struct rows){.address = side.start,
                          .host = backing_at(allocation, side.start, index),
                          .width = extent.width,
                          .height = extent.height,
                          .depth = extent.depth,
                          .pitch = side.pitch,
                          .slice_pitch = side.slice_pitch};
    return true;
}

// Turns the side's start into the host's pointer.
static bool resolve(const struct transfer *transfer, struct side *side, int index)
{
    if (!memory_is_global(side->start))
        return true;
    const struct allocation *allocation = memory_find(side->start);
    if (!holds(allocation, *side) || !allocation->live)
        return explain_miss(transfer, *side, true) == cudaSuccess;
    if (check_pieces(transfer, *side, device.ticket) != cudaSuccess)
        return false;
    side->start = (uintptr_t)backing_at(allocation, side->start, index);
    return true;
}

static void corrupt(struct side to, struct cudaExtent extent)
{
    struct strike strike;
    if (!strikes_land(FAULT_CORRUPT, &strike))
        return;
    struct random random = {strike.lot};
    size_t y = random_next(&random) % extent.height, z = random_next(&random) % extent.depth;
    uint8_t change = (uint8_t)random_between(&random, 1, UINT8_MAX);
    row_of(to, y, z)[random_next(&random) % extent.width] ^= change;
}

void transfer_perform(const struct transfer *whole)
{
    const struct transfer part = injected_cut(whole), *transfer = &part;
    const struct cudaMemcpy3DParms *box = &transfer->box;
    struct side to = side_of(box->dstPtr, box->dstPos, box->extent);
    struct side from =
        transfer->staging ? staged_side(transfer) : side_of(box->srcPtr, box->srcPos, box->extent);
    if (transfer_is_empty(transfer) || !resolve(transfer, &to, transfer->to_device) ||
        !resolve(transfer, &from, transfer->from_device))
        return;
    if (!transfer->pattern_size) {
        check_download(transfer, from);
        copy_rows(to, from, box->extent);
    }
    for (size_t z = 0; transfer->pattern_size && z < box->extent.depth; z++)
        for (size_t y = 0; y < box->extent.height; y++)
            fill_row(row_of(to, y, z), transfer);
    corrupt(to, box->extent);
}
