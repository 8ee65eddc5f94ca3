#include "vgpu/checks/bounds.h"

#include "core/memory.h"
#include "vgpu/checks/feedback.h"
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

static struct touch touches[GLOBAL_SLOTS + SHARED_SLOTS];
static size_t touch_count;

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
    while (touch_count) {
        const struct touch *touch = &touches[--touch_count];
        struct fullness *most = &kernel->fullness[touch->site], now = touch->fullness;
        touch->region->reach = 0;
        if ((double)now.reached * (double)most->size >= (double)most->reached * (double)now.size)
            *most = now;
        feedback_headroom(kernel, touch->site, now);
    }
}

// The reach at most doubles, so that little use of a large buffer is measured as well.
static void widen(const struct attempt *attempt, struct region *region, uint64_t size)
{
    uint64_t end = attempt->address - region->start + attempt->kind.size;
    if (end <= region->reach)
        return;
    if (!region->reach)
        region->touch = (uint32_t)touch_count++;
    touches[region->touch] = (struct touch){region, attempt->site, {end, size}};
    region->reach = MIN(size, end + MIN(end, size / HEADROOM_STEPS));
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

static void describe_miss(uint64_t offset, uint64_t size, const char *buffer, char *text,
                          size_t capacity)
{
    if ((int64_t)offset < 0)
        snprintf(text, capacity, "%" PRIu64 " bytes before %s (%" PRIu64 " bytes)", -offset, buffer,
                 size);
    else if (offset >= size)
        snprintf(text, capacity, "%" PRIu64 " bytes past the end of %s (%" PRIu64 " bytes)",
                 offset - size, buffer, size);
    else
        snprintf(text, capacity, "across the end of %s (%" PRIu64 " bytes)", buffer, size);
}

static bool fits(uint64_t offset, uint64_t length, uint64_t size)
{
    return offset <= size && length <= size - offset;
}

static void check_alignment(const struct attempt *attempt, const char *space)
{
    if (attempt->address % attempt->kind.alignment) {
        char where[64];
        snprintf(where, sizeof where, "which is not a multiple of %u", attempt->kind.alignment);
        report(attempt, KIND_MISALIGNED, space, where);
    }
}

// Gives the offset of the access in the buffer.
static uint64_t check(const struct attempt *attempt, const char *space, uint64_t start,
                      uint64_t size, const char *what, const char *name)
{
    uint64_t offset = attempt->address - start;
    if (!fits(offset, attempt->kind.size, size)) {
        char buffer[256], where[512];
        snprintf(buffer, sizeof buffer, "%s%s", what, name);
        describe_miss(offset, size, buffer, where, sizeof where);
        report(attempt, KIND_OUT_OF_BOUNDS, space, where);
    }
    check_alignment(attempt, space);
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
    char buffer[256];
    if (nearest->name)
        snprintf(buffer, sizeof buffer, "the variable %s", nearest->name);
    else
        snprintf(buffer, sizeof buffer, "%sallocation %" PRIu64, nearest->live ? "" : "the freed ",
                 nearest->number);
    uint64_t offset = address - nearest->start;
    if (nearest->live || !fits(offset, size, nearest->size)) {
        describe_miss(offset, nearest->size, buffer, text, capacity);
        return KIND_OUT_OF_BOUNDS;
    }
    snprintf(text, capacity, "%" PRIu64 " bytes into %s (%" PRIu64 " bytes)", offset, buffer,
             nearest->size);
    return KIND_USE_AFTER_FREE;
}

static void *locate_global(const struct attempt *attempt, bool measured)
{
    const struct allocation *allocation = memory_find(attempt->address);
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
    check_alignment(attempt, "global");
    // Registered memory lies outside the table, so each access to it comes here.
    if (measured && allocation->kind != MEMORY_REGISTERED)
        widen(attempt, GLOBAL_REGION(attempt->address), allocation->size);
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
        widen(attempt, &image->shared_regions[slot], size);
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
