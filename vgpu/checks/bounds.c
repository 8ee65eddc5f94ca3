#include "vgpu/checks/bounds.h"

#include "core/memory.h"
#include "vgpu/checks/feedback.h"
#include "vgpu/checks/piece_bounds.h"
#include "vgpu/checks/report.h"
#include "vgpu/checks/unset.h"
#include "vgpu/device/backing.h"
#include "vgpu/device/block.h"
#include "vgpu/device/memory.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

struct attempt {
    struct thread *thread;
    uint32_t site;
    uint64_t address;
    struct site kind;
};

// A region that has been widened since bounds_open, and the access that last did it.
struct touch {
    struct region *region;
    uint32_t site;
    struct fullness fullness;
};

static struct touch *touches;
static size_t touch_count;

// The table holds one range for an allocation, whatever the access. Where that will not do, each
// access asks, and the last answer to its site saves the search.
static struct shortcut {
    uint64_t stretch;
    uint32_t site;
    uint64_t start, size, to_host;
} shortcuts[256];
static uint64_t stretch = 1;

static uint32_t size_of_shared(const struct shared_variable *variable, const struct launch *launch)
{
    return variable->dynamic ? launch->dynamic_shared_size : variable->size;
}

void bounds_open(struct kernel *kernel)
{
    const struct kernel_image *image = kernel->image;
    for (uint32_t slot = 0; slot < image->shared_count; slot++)
        image->shared_regions[slot] = (struct region){
            .start = SHARED_ADDRESS(slot),
            .to_host = (uint64_t)image->shared_variables[slot].offset - SHARED_ADDRESS(slot)};
}

void bounds_close(struct kernel *kernel)
{
    stretch++;
    memset(kernel->image->ways, 0, kernel->image->way_count * sizeof(struct way));
    while (touch_count) {
        const struct touch *touch = &touches[--touch_count];
        struct fullness *most = &kernel->fullness[touch->site], now = touch->fullness;
        touch->region->reach = 0;
        if ((double)now.reached * (double)most->size >= (double)most->reached * (double)now.size)
            *most = now;
        feedback_headroom(kernel, touch->site, now);
        report_reach(kernel, touch->site, now);
    }
}

// The reach at most doubles, so that little use of a large buffer is measured as well. A region
// starts a few bytes into a buffer that is not aligned, and accesses to those always ask.
static void widen(const struct attempt *attempt, struct region *region, uint64_t start,
                  uint64_t size)
{
    uint64_t end = attempt->address - start + attempt->kind.size, lead = region->start - start;
    if (end <= lead + region->reach)
        return;
    if (!region->reach) {
        region->touch = (uint32_t)touch_count;
        (void)APPEND(touches, touch_count);
    }
    touches[region->touch] = (struct touch){region, attempt->site, {end, size}};
    region->reach = MIN(size, end + MIN(end, size / HEADROOM_STEPS)) - lead;
}

static jmp_buf *pardon; // during an access by a kernel that is not checked

static _Noreturn void report(const struct attempt *attempt, enum finding_kind kind,
                             const char *space, const char *where)
{
    static const char *const verbs[] = {
        [ACCESS_READ] = "read", [ACCESS_WRITE] = "write", [ACCESS_ATOMIC] = "atomic update"};
    jmp_buf *way_out = pardon;
    pardon = NULL;
    if (way_out && (kind == KIND_OUT_OF_BOUNDS || kind == KIND_USE_AFTER_FREE))
        _longjmp(*way_out, 1);
    report_fault(attempt->thread, attempt->site, kind,
                 "%s of %u byte%s at %s address %#" PRIx64 ", %s", verbs[attempt->kind.access],
                 attempt->kind.size, attempt->kind.size == 1 ? "" : "s", space, attempt->address,
                 where);
}

static bool fits(uint64_t offset, uint64_t length, uint64_t size)
{
    return offset <= size && length <= size - offset;
}

void bounds_describe_place(uint64_t offset, uint64_t length, uint64_t size, const char *buffer,
                           char *text, size_t capacity)
{
    if ((int64_t)offset < 0)
        snprintf(text, capacity, "%" PRIu64 " bytes before %s (%" PRIu64 " bytes)", -offset, buffer,
                 size);
    else if (offset >= size)
        snprintf(text, capacity, "%" PRIu64 " bytes past the end of %s (%" PRIu64 " bytes)",
                 offset - size, buffer, size);
    else if (fits(offset, length, size))
        snprintf(text, capacity, "%" PRIu64 " bytes into %s (%" PRIu64 " bytes)", offset, buffer,
                 size);
    else
        snprintf(text, capacity, "across the end of %s (%" PRIu64 " bytes)", buffer, size);
}

static void check_alignment(const struct attempt *attempt, const char *space)
{
    if (attempt->address % attempt->kind.alignment) {
        char where[64];
        snprintf(where, sizeof where, "which is not a multiple of %u", attempt->kind.alignment);
        report(attempt, KIND_MISALIGNED, space, where);
    }
}

// Gives the offset of the access in the buffer. One that starts inside it but is misaligned is
// blamed for that, even if it also runs past the end.
static uint64_t check(const struct attempt *attempt, const char *space, uint64_t start,
                      uint64_t size, const char *what, const char *name)
{
    uint64_t offset = attempt->address - start;
    if (offset < size)
        check_alignment(attempt, space);
    if (!fits(offset, attempt->kind.size, size)) {
        char buffer[256], where[512];
        snprintf(buffer, sizeof buffer, "%s%s", what, name);
        bounds_describe_place(offset, attempt->kind.size, size, buffer, where, sizeof where);
        report(attempt, KIND_OUT_OF_BOUNDS, space, where);
    }
    return offset;
}

enum finding_kind bounds_explain_global(uint64_t address, uint64_t size, char *text,
                                        size_t capacity)
{
    const struct allocation *nearest = memory_find_nearest(address);
    if (!nearest) {
        snprintf(text, capacity,
                 address < 1 << 20 ? "near a null pointer"
                                   : "which is not device, pinned or managed memory");
        return KIND_ILLEGAL_ADDRESS;
    }
    uint64_t offset = address - nearest->start;
    bounds_describe_place(offset, size, nearest->size, memory_describe(nearest).text, text,
                          capacity);
    return nearest->live || !fits(offset, size, nearest->size) ? KIND_OUT_OF_BOUNDS
                                                               : KIND_USE_AFTER_FREE;
}

static void keep_shortcut(const struct attempt *attempt, const struct allocation *allocation,
                          uint64_t from, uint64_t to)
{
    shortcuts[attempt->site % COUNT_OF(shortcuts)] = (struct shortcut){
        stretch, attempt->site, from, to - from, (uintptr_t)allocation->host - allocation->start};
}

// Lets later accesses pass with less asking. `ruling` is that of the pieces, if there are any.
static void open_way(const struct attempt *attempt, const struct allocation *allocation,
                     const struct ruling *ruling)
{
    uint64_t start = allocation->start, size = allocation->size;
    if (ruling && !ruling->unrestricted) {
        struct region *measure = &ruling->piece->measure;
        measure->start = ruling->start;
        widen(attempt, measure, ruling->start, ruling->piece->size);
        keep_shortcut(attempt, allocation, ruling->from,
                      MIN(ruling->to, ruling->start + measure->reach));
    } else if (allocation->kind == MEMORY_REGISTERED) { // It lies outside the table.
        keep_shortcut(attempt, allocation, start, start + size);
    } else {
        struct region *region =
            allocation->constant ? CONSTANT_REGION(start) : GLOBAL_REGION(attempt->address);
        widen(attempt, region, start, size);
        keep_shortcut(attempt, allocation, start, MIN(start + size, region->start + region->reach));
    }
}

static void *locate_global(const struct attempt *attempt, bool measured)
{
    const struct allocation *allocation = memory_find(attempt->address);
    if (allocation && allocation->live && !allocation->piece &&
        attempt->address - allocation->start < allocation->size)
        check_alignment(attempt, "global");
    if (!allocation || !allocation->live ||
        !fits(attempt->address - allocation->start, attempt->kind.size, allocation->size)) {
        char where[512];
        report(attempt,
               bounds_explain_global(attempt->address, attempt->kind.size, where, sizeof where),
               "global", where);
    }
    if (!memory_is_open_to(allocation, device.active)) {
        char where[128];
        snprintf(where, sizeof where,
                 "in allocation %" PRIu64 " of device %d, to which device %d has no access",
                 allocation->number, allocation->device, device.active);
        report(attempt, KIND_ILLEGAL_ADDRESS, "global", where);
    }
    if (allocation->constant && attempt->kind.access != ACCESS_READ) {
        char where[256];
        snprintf(where, sizeof where, "in %s, which is constant", memory_describe(allocation).text);
        report(attempt, KIND_ILLEGAL_ADDRESS, "global", where);
    }
    struct claim claim = {attempt->address, attempt->kind.size, device.ticket,
                          attempt->kind.access};
    struct ruling ruling;
    if (allocation->piece && !piece_bounds_admit(allocation, claim, &ruling))
        report(attempt, ruling.kind, "global", ruling.where);
    check_alignment(attempt, "global");
    if (measured)
        open_way(attempt, allocation, allocation->piece ? &ruling : NULL);
    return allocation->host + (attempt->address - allocation->start);
}

static void *locate_shared(const struct attempt *attempt, bool measured)
{
    const struct block *block = attempt->thread->block;
    const struct kernel_image *image = resident_of(attempt->thread)->kernel->image;
    uint32_t slot = (uint32_t)(attempt->address >> SHARED_SLOT_BITS);
    if (slot >= image->shared_count)
        report(attempt, KIND_OUT_OF_BOUNDS, "shared", "far from any shared variable");
    const struct shared_variable *variable = &image->shared_variables[slot];
    uint32_t size = size_of_shared(variable, block->launch);
    uint64_t offset = check(
        attempt, "shared", SHARED_ADDRESS(slot), size,
        variable->dynamic ? "the dynamic shared array " : "the shared variable ", variable->name);
    if (measured)
        widen(attempt, &image->shared_regions[slot], SHARED_ADDRESS(slot), size);
    return block->shared + variable->offset + offset;
}

static void *locate_local(const struct attempt *attempt)
{
    struct frame *frame = attempt->thread->frame;
    while (frame && frame->depth != attempt->address >> LOCAL_DEPTH_SHIFT)
        frame = frame->caller;
    if (!frame)
        report(attempt, KIND_OUT_OF_BOUNDS, "local", "outside the frames of the calls in progress");
    enum local_area area = attempt->address >> LOCAL_AREA_SHIFT & 1;
    uint32_t size = frame->function->area_size[area] + (area == AREA_LOCALS ? frame->growth : 0);
    uint64_t offset = check(
        attempt, "local", LOCAL_ADDRESS(frame->depth, area), size,
        area == AREA_LOCALS ? "the function's local arrays" : "the function's parameters", "");
    return (uint8_t *)frame + frame->function->area_offset[area] + offset;
}

static void *locate_parameter(const struct attempt *attempt)
{
    uint32_t size = resident_of(attempt->thread)->kernel->function->parameter_size;
    uint64_t offset = check(attempt, "parameter", 0, size, "the kernel's parameters", "");
    if (attempt->kind.access != ACCESS_READ)
        report(attempt, KIND_ILLEGAL_ADDRESS, "parameter", "which is read-only");
    return (uint8_t *)attempt->thread->block->launch->parameters + offset;
}

static void *locate(struct attempt attempt, bool measured)
{
    enum ptx_space space = attempt.kind.space;
    uint64_t window = attempt.address & -WINDOW_SIZE;
    if (space == SPACE_GENERIC || space == SPACE_PARAM)
        space = window == SHARED_WINDOW                                       ? SPACE_SHARED
                : window == LOCAL_WINDOW || (space == SPACE_PARAM && !window) ? SPACE_LOCAL
                : window == PARAMETER_WINDOW                                  ? SPACE_PARAM
                                                                              : SPACE_GLOBAL;
    if (space == SPACE_GLOBAL || space == SPACE_CONST)
        return locate_global(&attempt, measured);
    attempt.address %= WINDOW_SIZE;
    if (space == SPACE_SHARED)
        return locate_shared(&attempt, measured);
    return space == SPACE_LOCAL ? locate_local(&attempt) : locate_parameter(&attempt);
}

// A chip lets most stray accesses pass. Here they read zeros and write to nothing.
static void *locate_unchecked(struct attempt attempt)
{
    static uint8_t *nowhere; // Kernels take it for granted that shared and local memory is backing.
    static jmp_buf way_out;
    if (_setjmp(way_out)) {
        if (!nowhere && !(nowhere = backing_take(UINT8_MAX, 0)))
            return locate(attempt, true);
        unset_define(nowhere, UINT8_MAX);
        return memset(nowhere, 0, UINT8_MAX);
    }
    pardon = &way_out;
    void *host = locate(attempt, true);
    pardon = NULL;
    return host;
}

void *bounds_locate(struct thread *thread, uint32_t site, uint64_t address)
{
    const struct kernel *kernel = resident_of(thread)->kernel;
    struct attempt attempt = {thread, site, address, kernel->image->sites[site]};
    const struct shortcut *known = &shortcuts[site % COUNT_OF(shortcuts)];
    if (known->stretch == stretch && known->site == site &&
        fits(address - known->start, attempt.kind.size, known->size) &&
        !(address & (attempt.kind.alignment - 1U)))
        return (void *)(address + known->to_host);
    return kernel->checked ? locate(attempt, true) : locate_unchecked(attempt);
}

const void *bounds_read(struct thread *thread, uint32_t site, uint64_t address, uint32_t size)
{
    struct site kind = {.access = ACCESS_READ,
                        .space = SPACE_GENERIC,
                        .size = (uint8_t)size,
                        .alignment = (uint8_t)size};
    return locate((struct attempt){thread, site, address, kind}, false);
}

void bounds_read_string(struct thread *thread, uint32_t site, uint64_t address, char *text,
                        size_t capacity)
{
    size_t length = 0;
    while (length + 1 < capacity &&
           (text[length] = *(const char *)bounds_read(thread, site, address + length, 1)))
        length++;
    text[length] = 0;
}
