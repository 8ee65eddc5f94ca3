// How a translated kernel reaches memory and the device. The common case of each check is inline.
#pragma once

#include "vgpu/codegen/prelude/small_floats.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// A call that clobbers no register costs the code around it nothing. It cannot return a value.
#define RARELY_CALLED static __attribute__((noinline, cold, preserve_all, unused))

extern const struct kernel_image kernel_image;
static struct services services;
static void *located;

RARELY_CALLED void locate(struct thread *thread, u32 site, u64 address)
{
    located = services.locate(thread, site, address);
}

RARELY_CALLED void report_comparison(struct comparison *comparison, u32 size, u64 left, u64 right)
{
    services.compare(comparison, size, left, right);
}

// `size` is at most `alignment`, a power of two, so an aligned access cannot straddle the start.
// Rotating makes a misaligned offset huge, and so one comparison does for both.
INLINE bool within(u64 offset, u64 reach, u32 size, u32 alignment)
{
    u32 bits = __builtin_ctz(alignment);
    return __builtin_rotateright64(offset, bits) < (reach + (alignment - size)) >> bits;
}

// Memory that is not backing has no unset bits of its own.
INLINE u8 *unset_bits(const u8 *at, bool backed)
{
    u64 offset = (u64)at - BACKING_START;
    return (u8 *)(UNSET_BITS_START + (backed || offset < BACKING_SIZE ? offset : BACKING_SIZE));
}

// Where the host has the bytes of an access, and their unset bits.
struct found {
    u8 *at, *unset;
};

INLINE struct found found_at(u8 *at, bool backed)
{
    return (struct found){at, unset_bits(at, backed)};
}

INLINE bool reaches(const struct region *region, u64 address, const struct site *access)
{
    return within(address - region->start, region->reach, access->size, access->alignment);
}

INLINE void open_way(struct way *way, struct region region, u64 displacement,
                     const struct site *access)
{
    way->start = region.start - displacement;
    way->count =
        (region.reach + (access->alignment - access->size)) >> __builtin_ctz(access->alignment);
    way->to_host = region.to_host + displacement;
    way->to_unset = (u64)unset_bits((u8 *)(region.start + region.to_host), false) - way->start;
}

// Of memory that is not backing, a way covers no more than the spare bits can stand for.
INLINE struct region coverable(struct region region, u64 address)
{
    if (address + region.to_host - BACKING_START >= BACKING_SIZE) {
        u64 low = address & -SPARE_BITS_SIZE, high = low + SPARE_BITS_SIZE;
        u64 end = region.start + region.reach;
        region.start = region.start > low ? region.start : low;
        region.reach = (end < high ? end : high) - region.start;
    }
    return region;
}

INLINE bool is_on_way(const struct way *way, u64 base, u32 alignment)
{
    return __builtin_rotateright64(base - way->start, __builtin_ctz(alignment)) < way->count;
}

RARELY_CALLED void find_shared_way(struct thread *thread, u32 site, u32 base, u64 displacement,
                                   struct way *way)
{
    u32 address = base + displacement;
    const struct site *access = &kernel_image.sites[site];
    u32 slot = address >> SHARED_SLOT_BITS;
    const struct region *region =
        &kernel_image.shared_regions[slot < kernel_image.shared_count ? slot : 0];
    if (!reaches(region, address, access)) {
        locate(thread, site, address);
        return;
    }
    located = thread->block->shared + (address + region->to_host);
    open_way(way, *region, (u64)address - base, access);
}

INLINE struct found in_shared(struct thread *thread, u32 site, u32 base, u64 displacement,
                              u32 alignment, struct way *way, u8 *shared)
{
    if (LIKELY(is_on_way(way, base, alignment)))
        return found_at(shared + (base + way->to_host), true);
    find_shared_way(thread, site, base, displacement, way);
    return found_at(located, true);
}

// Inline for the running function's own locals.
INLINE struct found in_local(struct thread *thread, u32 site, u64 address, u32 size, u32 alignment,
                             u64 start, u8 *locals, u32 locals_size)
{
    if (LIKELY(within(address - start, locals_size, size, alignment)))
        return found_at(locals + (address - start), true);
    locate(thread, site, address);
    return found_at(located, true);
}

INLINE bool in_window(u64 address, u64 window)
{
    return address - window < WINDOW_SIZE;
}

// For a generic address that is within no global region's reach.
INLINE u8 *in_windows(struct thread *thread, u32 site, u64 address, u32 size, u32 alignment)
{
    u32 inner = (u32)address, slot = inner >> SHARED_SLOT_BITS;
    if (in_window(address, SHARED_WINDOW) && slot < kernel_image.shared_count) {
        const struct region *region = &kernel_image.shared_regions[slot];
        if (LIKELY(within(inner - region->start, region->reach, size, alignment)))
            return thread->block->shared + (inner + region->to_host);
    } else if (in_window(address, LOCAL_WINDOW)) {
        struct frame *frame = thread->frame;
        while (frame->depth > inner >> LOCAL_DEPTH_SHIFT)
            frame = frame->caller;
        u64 offset = (u64)inner - LOCAL_ADDRESS(frame->depth, AREA_LOCALS);
        if (LIKELY(within(offset, frame->function->area_size[AREA_LOCALS], size, alignment)))
            return (u8 *)frame + frame->function->area_offset[AREA_LOCALS] + offset;
    }
    return services.locate(thread, site, address);
}

RARELY_CALLED void locate_generic(struct thread *thread, u32 site, u64 address)
{
    const struct site *access = &kernel_image.sites[site];
    located = in_windows(thread, site, address, access->size, access->alignment);
}

enum lookup { LOOK_GLOBAL, LOOK_CONSTANT, LOOK_GENERIC };

static u8 *located_unset;

RARELY_CALLED void find_way(struct thread *thread, u32 site, u64 base, u64 displacement,
                            struct way *way, enum lookup lookup)
{
    u64 address = base + displacement;
    const struct site *access = &kernel_image.sites[site];
    const struct region *region =
        lookup == LOOK_CONSTANT ? CONSTANT_REGION(address) : GLOBAL_REGION(address);
    if (reaches(region, address, access)) {
        located = (u8 *)(address + region->to_host);
        open_way(way, coverable(*region, address), displacement, access);
    } else if (lookup == LOOK_GENERIC) {
        locate_generic(thread, site, address);
    } else {
        locate(thread, site, address);
    }
    located_unset = unset_bits(located, false);
}

INLINE struct found in_global(struct thread *thread, u32 site, u64 base, u64 displacement,
                              u32 alignment, struct way *way, enum lookup lookup)
{
    if (LIKELY(is_on_way(way, base, alignment)))
        return (struct found){(u8 *)(base + way->to_host), (u8 *)(base + way->to_unset)};
    find_way(thread, site, base, displacement, way, lookup);
    return (struct found){located, located_unset};
}

// For -G builds, where nearly every access is generic, and inline checks would swamp the compiler.
static __attribute__((noinline, unused)) u8 *
in_generic_by_call(struct thread *thread, u32 site, u64 address, u32 size, u32 alignment)
{
    const struct region *region = GLOBAL_REGION(address);
    if (LIKELY(within(address - region->start, region->reach, size, alignment)))
        return (u8 *)(address + region->to_host);
    return in_windows(thread, site, address, size, alignment);
}

INLINE void trace_comparison(struct comparison *comparison, u32 size, u64 left, u64 right)
{
    if (UNLIKELY(comparison->quota) && comparison->last != (left ^ right))
        report_comparison(comparison, size, left, right);
}

INLINE u8 *call_area(struct frame *frame)
{
    return (u8 *)(frame + 1);
}

INLINE const struct function *function_at(const struct function *functions, u32 count, u64 address)
{
    for (u32 i = 1; i < count; i++)
        if (functions[i].address == address)
            return &functions[i];
    return 0;
}

INLINE bool is_global(u64 address)
{
    return !in_window(address, SHARED_WINDOW) && !in_window(address, LOCAL_WINDOW);
}

// Time passes only by being looked at: runs repeat, and a wait for the clock ends.
INLINE u64 read_clock(struct thread *thread)
{
    return thread->block->clock += 1000;
}

// Floating-point atomics flush subnormal numbers in global memory, but not in shared memory.
INLINE f32 atomic_sum_f32(f32 a, f32 b, bool global)
{
    return global ? flush_f32(flush_f32(a) + flush_f32(b)) : a + b;
}
