#include "vgpu/checks/unset.h"

#include "core/memory.h"
#include "core/random.h"
#include "vgpu/checks/report.h"
#include "vgpu/device/backing.h"
#include "vgpu/device/block.h"
#include "vgpu/device/memory.h"

#include <string.h>

// Bytes that share an origin.
#define GRAIN 4

// Shared and local memory keep the origin of an unset value that is stored in them. Its place means
// nothing to a later kernel, so global memory keeps its source instead, which is below any origin.
#define SOURCE_LIMIT (UINT64_C(1) << ORIGIN_ADDRESS_BITS)

// Most programs never store an unset value, and then there are no origins to clear.
static bool origins_are_kept;

static bool is_on(void)
{
    return check_is_on(device.checks, CHECK_UNINITIALIZED);
}

static bool is_watched(const void *host)
{
    return is_on() && backing_holds(host);
}

static uint64_t *origin_of(const void *host)
{
    return (uint64_t *)UNSET_ORIGINS_START + ((uintptr_t)host - BACKING_START) / GRAIN;
}

// The bytes that the origins of a range take.
static size_t origins_size(const void *host, size_t size)
{
    return ((uintptr_t)host % GRAIN + size + GRAIN - 1) / GRAIN * sizeof(uint64_t);
}

void unset_forget(const void *host, size_t size)
{
    if (!is_watched(host))
        return;
    backing_fill(backing_unset_bits(host), UINT8_MAX, size);
    if (origins_are_kept)
        backing_fill(origin_of(host), 0, origins_size(host, size));
}

void unset_define(const void *host, size_t size)
{
    if (is_watched(host))
        backing_fill(backing_unset_bits(host), 0, size);
}

void unset_define_all(void)
{
    unset_define((const void *)BACKING_START, backing_extent());
}

static bool holds_only(const uint8_t *bytes, uint8_t byte, size_t size)
{
    return size == 0 || (*bytes == byte && memcmp(bytes, bytes + 1, size - 1) == 0);
}

void unset_copy(const void *to, const void *from, size_t size)
{
    if (!is_watched(to))
        return;
    if (!backing_holds(from) || holds_only(backing_unset_bits(from), 0, size)) {
        unset_define(to, size);
        return;
    }
    memmove(backing_unset_bits(to), backing_unset_bits(from), size);
    if (origins_are_kept)
        memmove(origin_of(to), origin_of(from), origins_size(to, size));
}

bool unset_is_whole(const void *host, size_t size)
{
    return is_watched(host) && holds_only(backing_unset_bits(host), UINT8_MAX, size);
}

// A compiler stores no parameter that is undefined, such as padding.
void unset_open_frame(const struct thread *thread)
{
    const struct function *function = thread->frame->function;
    const uint8_t *frame = (const uint8_t *)thread->frame;
    if (function->area_size[AREA_LOCALS])
        unset_forget(frame + function->area_offset[AREA_LOCALS], function->area_size[AREA_LOCALS]);
    if (resident_of(thread)->kernel->image->function_count > 1)
        unset_define(frame + function->area_offset[AREA_CALLS], function->area_size[AREA_CALLS]);
}

// One lane whose vote is set can settle the outcome.
static bool is_settled(const struct thread *lanes, uint32_t set_lanes, enum meeting_kind kind)
{
    while (set_lanes && (kind == MEET_VOTE_ALL || kind == MEET_VOTE_ANY))
        if (lanes[take_lowest(&set_lanes)].meeting.value == (kind == MEET_VOTE_ANY))
            return true;
    return false;
}

void unset_combine(struct thread *lanes, uint32_t group, enum meeting_kind kind)
{
    if (!is_on())
        return;
    uint32_t unset_lanes = 0;
    struct unset_value result = {0};
    for (uint32_t rest = group; rest;) {
        uint32_t lane = take_lowest(&rest);
        if (lanes[lane].unset_offered.mask) {
            unset_lanes |= 1U << lane;
            result.origin = lanes[lane].unset_offered.origin | ORIGIN_COMPUTED;
        }
    }
    if (unset_lanes && !is_settled(lanes, group & ~unset_lanes, kind))
        result.mask = kind == MEET_BALLOT || kind == MEET_MATCH_ANY ? unset_lanes : UINT32_MAX;
    for (uint32_t rest = group; rest;) {
        struct thread *lane = &lanes[take_lowest(&rest)];
        lane->unset_received = result;
        if (kind == MEET_MATCH_ANY && lane->unset_offered.mask)
            lane->unset_received.mask = UINT32_MAX;
    }
}

static uint64_t find_origin(const struct thread *thread, uint32_t site, const uint8_t *at,
                            uint32_t size, uint64_t address)
{
    uint64_t origin = 0;
    for (uint32_t i = 0; address >= SHARED_WINDOW && i < size; i++)
        if (*backing_unset_bits(at + i))
            origin = MAX(origin, *origin_of(at + i));
    if (origin >= SOURCE_LIMIT)
        return origin;
    const struct place *places = resident_of(thread)->kernel->image->places;
    uint64_t place = (uint64_t)(report_place(thread, site) - places);
    return ORIGIN(place, address);
}

static uint32_t size_at(const struct thread *thread, uint32_t site)
{
    return resident_of(thread)->kernel->image->sites[site].size;
}

uint64_t unset_find_origin(struct thread *thread, uint32_t site, const uint8_t *at,
                           uint64_t address)
{
    return find_origin(thread, site, at, size_at(thread, site), address);
}

void unset_use_memory(struct thread *thread, uint32_t site, enum unset_use use, const void *host,
                      uint32_t size, uint64_t address)
{
    if (is_watched(host) && !holds_only(backing_unset_bits(host), 0, size))
        unset_use(thread, site, use, find_origin(thread, site, host, size, address));
}

struct unset_load unset_load_of(const struct thread *thread, uint32_t site, uint64_t origin)
{
    uint64_t place = ((origin & ~ORIGIN_COMPUTED) >> ORIGIN_ADDRESS_BITS) - 1;
    struct unset_load load = {
        .place = place < ORIGIN_LAST_PLACE ? &resident_of(thread)->kernel->image->places[place]
                                           : report_place(thread, site),
        .address = GLOBAL_START + origin % (UINT64_C(1) << ORIGIN_ADDRESS_BITS)};
    const struct allocation *allocation = memory_find(load.address);
    if (allocation && allocation->live && backing_holds(allocation->host))
        load.source = *origin_of(allocation->host + (load.address - allocation->start));
    load.is_of_copy = load.source && load.source < SOURCE_LIMIT;
    if (!load.is_of_copy) {
        struct random hash = {allocation ? allocation->start : load.address >> SHARED_SLOT_BITS};
        hash.state = random_next(&hash) ^ load.place->identity;
        load.source = 1 + random_next(&hash) % (SOURCE_LIMIT - 1);
    }
    return load;
}

// What has been reported counts as set, so that one fault gives one finding.
void unset_store(struct thread *thread, uint32_t site, uint8_t *at, bool global,
                 struct unset_value value)
{
    if (global && value.origin & ORIGIN_COMPUTED) {
        unset_use(thread, site, USE_STORE, value.origin);
        return;
    }
    if (!backing_holds(at))
        return;
    uint32_t size = size_at(thread, site);
    memcpy(backing_unset_bits(at), &value.mask, size);
    uint64_t kept = global ? unset_load_of(thread, site, value.origin).source : value.origin;
    for (uint32_t i = 0; i < size; i += GRAIN)
        *origin_of(at + i) = kept;
    origins_are_kept = true;
}
