#include "vgpu/checks/race.h"

#include "core/memory.h"
#include "core/random.h"
#include "vgpu/checks/order.h"
#include "vgpu/checks/race_report.h"
#include "vgpu/checks/report.h"

#include <stdlib.h>
#include <string.h>

// A race in a loop comes up millions of times, and wording it is slow.
#define REMEMBERED_PAIRS 251

#define HOT static inline __attribute__((always_inline))

struct watch {
    const struct kernel *kernel;
    bool reports;
    struct shadow shadow;
    struct grid_order order;
    uint64_t told[REMEMBERED_PAIRS];
};

// The access in hand.
struct visit {
    struct watch *watch;
    struct block_order *order;
    const struct thread *thread;
    struct record record;
    uint32_t dead_before; // in shared memory, no access can race with those before a barrier
    bool writes;
    bool by_barriers; // known to be all that orders this block
    uintptr_t host;   // where the page starts
    struct page *page;
    size_t cell;
};

struct watch *watch_create(const struct kernel *kernel, uint64_t block_count)
{
    if (!(kernel->options.checks & WATCHING_CHECKS))
        return NULL;
    struct watch *watch = memory_allocate(1, sizeof *watch);
    watch->kernel = kernel;
    watch->reports = kernel->checked && check_is_on(kernel->options.checks, CHECK_RACE);
    shadow_open(&watch->shadow);
    order_open_grid(&watch->order, block_count);
    return watch;
}

void watch_destroy(struct watch *watch)
{
    if (!watch)
        return;
    shadow_close(&watch->shadow);
    order_close_grid(&watch->order);
    free(watch);
}

void watch_start_block(struct watch *watch, struct resident *resident, uint64_t number)
{
    if (!watch)
        return;
    if (watch->kernel->image->site_count > RECORD_SITES)
        report_limit("a kernel has more accesses than the check for races can count");
    if (!resident->order)
        resident->order = memory_allocate(1, sizeof *resident->order);
    resident->watch = watch;
    order_start_block(resident->order, &watch->order, number);
}

void watch_leave_resident(struct resident *resident)
{
    if (resident->order)
        order_close_block(resident->order);
    free(resident->order);
}

void watch_forget(const struct thread *thread, const void *host, size_t size)
{
    if (resident_of(thread)->watch)
        shadow_forget(&resident_of(thread)->watch->shadow, host, size);
}

struct footprint watch_take_footprint(struct watch *watch)
{
    return watch ? footprint_outline(&watch->shadow, watch->kernel->image) : (struct footprint){0};
}

HOT struct record record_in(const struct visit *visit, enum plane plane)
{
    const struct record *records = visit->page->planes[plane];
    return records ? records[visit->cell] : (struct record){0};
}

HOT void put(struct visit *visit, enum plane plane, struct record record)
{
    struct record *records = visit->page->planes[plane];
    if (!records)
        records = shadow_add_plane(&visit->watch->shadow, visit->page, plane);
    records[visit->cell] = record;
}

HOT bool is_before(const struct visit *visit, struct record earlier)
{
    return earlier.era < visit->dead_before ||
           (visit->by_barriers ? order_follows_barrier(visit->order, earlier, visit->record)
                               : order_precedes(visit->order, earlier, visit->record));
}

// The model takes any volatile access for a relaxed atomic one. That is how a flag is meant, which
// someone polls; data that is merely declared volatile races like any other.
static bool is_volatile_data(struct record store, struct record other)
{
    return store.strength == STRENGTH_VOLATILE && !other.polls;
}

HOT bool are_atomic_together(const struct visit *visit, struct record earlier, bool wrote)
{
    struct record now = visit->record;
    if (earlier.strength == STRENGTH_PLAIN || now.strength == STRENGTH_PLAIN ||
        (wrote && is_volatile_data(earlier, now)) ||
        (visit->writes && is_volatile_data(now, earlier)))
        return false;
    return (earlier.strength != STRENGTH_BLOCK && now.strength != STRENGTH_BLOCK) ||
           order_block_of(visit->order, earlier) == visit->order->number;
}

// Where many threads store one value and each then reads it, each has its own store to go by.
static bool is_harmless(const struct visit *visit, struct record earlier)
{
    struct record latest = record_in(visit, PLANE_UPDATE + 1);
    if (visit->writes)
        return visit->record.silent;
    return earlier.silent || (latest.silent && latest.era >= visit->dead_before &&
                              latest.era >= earlier.era && is_before(visit, latest));
}

// It takes a copy, so that the visit can otherwise stay in registers.
static __attribute__((noinline)) void conflict(struct visit copy, enum plane plane)
{
    const struct visit *visit = &copy;
    struct record earlier = record_in(visit, plane);
    bool wrote = plane < PLANE_READ;
    bool harmless = is_harmless(visit, earlier);
    uint64_t pair = ((uint64_t)earlier.site * RECORD_SITES + visit->record.site) * 2 + harmless + 1;
    if (visit->watch->told[pair % REMEMBERED_PAIRS] == pair)
        return;
    visit->watch->told[pair % REMEMBERED_PAIRS] = pair;
    size_t offset = visit->cell << visit->page->shift;
    race_report(
        &(struct race){.thread = visit->thread,
                       .now = visit->record,
                       .earlier = earlier,
                       .writes = visit->writes,
                       .wrote = wrote,
                       .harmless = harmless,
                       .at = (const uint8_t *)visit->host + offset,
                       .address = visit->page->address ? visit->page->address + offset : 0});
}

enum { ONE_THREAD, TWO_LANES, TWO_WARPS, TWO_BLOCKS };

HOT int distance(const struct visit *visit, struct record a, struct record b)
{
    if (order_block_of(visit->order, a) != order_block_of(visit->order, b))
        return TWO_BLOCKS;
    return (a.rank != b.rank) + (a.rank / WARP_SIZE != b.rank / WARP_SIZE);
}

// An earlier access can go if whatever would race with it also races with this one.
HOT void keep_in_pair(struct visit *visit, enum plane pair)
{
    struct record now = visit->record, first = record_in(visit, pair);
    if (first.era < visit->dead_before ||
        (now.strength <= first.strength && is_before(visit, first))) {
        put(visit, pair, now);
        return;
    }
    struct record second = record_in(visit, pair + 1);
    int apart = distance(visit, first, now);
    if (now.strength < second.strength || second.era < visit->dead_before ||
        (now.strength == second.strength && apart >= distance(visit, first, second)) ||
        is_before(visit, second))
        put(visit, pair + 1, now);
    if (pair == PLANE_READ && apart >= TWO_WARPS && first.strength == STRENGTH_PLAIN &&
        now.strength == STRENGTH_PLAIN && (apart == TWO_BLOCKS || first.era == now.era)) {
        first.company = apart == TWO_BLOCKS ? COMPANY_OF_BLOCKS : COMPANY_OF_WARPS;
        put(visit, pair, first);
    }
}

// Shared memory holds nothing until it is stored to, whatever its bytes happen to be.
HOT bool has_no_value(const struct visit *visit)
{
    for (enum plane plane = PLANE_STORE; plane < PLANE_READ; plane++)
        if (record_in(visit, plane).era >= visit->order->first_era)
            return false;
    return !visit->page->address;
}

HOT uint32_t planes_to_compare(const struct visit *visit)
{
    return visit->writes ? visit->page->used : visit->page->used & WRITE_PLANES;
}

HOT bool races_with(const struct visit *visit, enum plane plane)
{
    struct record earlier = visit->page->planes[plane][visit->cell];
    return !is_before(visit, earlier) && !are_atomic_together(visit, earlier, plane < PLANE_READ);
}

HOT void keep(struct visit *visit)
{
    struct page *page = visit->page;
    if (!visit->writes) {
        keep_in_pair(visit, PLANE_READ);
    } else if (visit->record.silent) {
        put(visit, PLANE_UPDATE + 1, visit->record);
    } else if (visit->record.strength != STRENGTH_PLAIN) {
        keep_in_pair(visit, PLANE_UPDATE);
    } else {
        FOR_EACH_BIT (plane, page->used)
            page->planes[plane][visit->cell] = (struct record){0};
        put(visit, PLANE_STORE, visit->record);
    }
}

HOT void visit_cell(struct visit *visit)
{
    if (visit->record.silent && has_no_value(visit))
        visit->record.silent = false;
    FOR_EACH_BIT (plane, planes_to_compare(visit))
        if (races_with(visit, plane) && visit->watch->reports)
            conflict(*visit, plane);
    keep(visit);
}

// For bytes within one page. An access is one whole, so any change is a change in each cell.
HOT void visit_page(struct visit *visit, uintptr_t at, uint64_t address, uint32_t size)
{
    struct shadow *shadow = &visit->watch->shadow;
    uint32_t offset = at % SHADOW_PAGE_SIZE;
    uint8_t shift = (uint8_t)__builtin_ctz(offset | size);
    struct page *page = shadow_page(shadow, at);
    if (!page->used || page->shift > shift)
        shadow_split(shadow, page, shift);
    visit->host = at - offset;
    page->address = address ? address - offset : 0;
    visit->page = page;
    size_t end = (offset + size) >> page->shift;
    for (visit->cell = offset >> page->shift; visit->cell < end; visit->cell++)
        visit_cell(visit);
}

HOT bool are_equal(const uint8_t *a, const uint8_t *b, uint32_t size)
{
    return size == 4   ? memcmp(a, b, 4) == 0
           : size == 8 ? memcmp(a, b, 8) == 0
                       : !memcmp(a, b, size);
}

HOT void observe(struct thread *thread, uint32_t site, uint64_t address, const uint8_t *at,
                 const uint8_t *before, bool was_unset, bool plain)
{
    struct resident *resident = resident_of(thread);
    struct block_order *order = resident->order;
    const struct site *access = &resident->kernel->image->sites[site];
    enum strength strength = plain ? STRENGTH_PLAIN : access->strength;
    bool shared = access->space == SPACE_SHARED || address - SHARED_WINDOW < WINDOW_SIZE;
    if (address - LOCAL_WINDOW < 2 * WINDOW_SIZE) // or among the parameters
        return;

    // An atomic that changes nothing, as when a lock is found taken, only reads.
    bool silent = before && !was_unset && are_equal(at, before, access->size);
    bool writes = before && !(silent && access->access == ACCESS_ATOMIC);
    struct visit visit = {
        .watch = resident->watch,
        .order = order,
        .thread = thread,
        .record = {.era = order->era % RECORD_ERAS,
                   .rank = thread->rank & (MAX_THREADS - 1),
                   .site =
                       (thread->frame->caller ? report_site(thread, site) : site) % RECORD_SITES,
                   .strength = strength & 3,
                   .polls = !plain && access->polls,
                   .silent = silent && writes},
        .dead_before = shared ? order->barrier_era : 1,
        .writes = writes};
    if (order->locking_warps)
        order_use_lock(thread, at, shared);
    if (strength != STRENGTH_PLAIN && access->access != ACCESS_WRITE)
        order_read_flag(thread, access, at);
    for (uint32_t done = 0, part; done < access->size; done += part) {
        uintptr_t next = (uintptr_t)at + done;
        part = MIN(access->size - done, SHADOW_PAGE_SIZE - (uint32_t)(next % SHADOW_PAGE_SIZE));
        visit_page(&visit, next, shared ? 0 : address + done, part);
    }
    if (strength != STRENGTH_PLAIN && before)
        order_write_flag(thread, access, at, before, shared);
}

static __attribute__((noinline)) void observe_any(struct thread *thread, uint32_t site,
                                                  uint64_t address, const uint8_t *at,
                                                  const uint8_t *before, bool was_unset)
{
    observe(thread, site, address, at, before, was_unset, false);
}

static __attribute__((noinline)) void observe_load(struct thread *thread, uint32_t site,
                                                   uint64_t address, const uint8_t *at)
{
    observe(thread, site, address, at, NULL, false, true);
}

// Nearly every access is to just one cell of a page that is in use, comes from the kernel's own
// body in a block that only barriers order, and races with nothing. What follows does for those
// what `observe` would, in a fraction of the instructions, and hands it all others.

// NULL if the page is not in use, or more than barriers order the block.
HOT struct page *page_if_orderly(const struct thread *thread, const uint8_t *at)
{
    const struct resident *resident = resident_of(thread);
    struct page *pages = shadow_slot(&resident->watch->shadow, (uintptr_t)at)->pages;
    if (!pages || resident->order->informed || resident->watch->order.released)
        return NULL;
    struct page *page = &pages[(uintptr_t)at % SHEET_SIZE / SHADOW_PAGE_SIZE];
    return page->used ? page : NULL;
}

HOT struct page *page_if_usual(const struct thread *thread, const uint8_t *at, uint32_t size)
{
    struct page *page = page_if_orderly(thread, at);
    return page && size == 1U << page->shift && !((uintptr_t)at & (size - 1)) ? page : NULL;
}

// `kind` has all of the record but who and when. False, with nothing kept, if it is not so usual.
HOT bool visit_usual(const struct thread *thread, uint32_t site, struct page *page,
                     const uint8_t *at, struct record kind, bool writes)
{
    const struct resident *resident = resident_of(thread);
    struct block_order *order = resident->order;
    if (thread->frame->caller)
        return false;
    if (order->locking_warps)
        order_use_lock(thread, at, !page->address);
    kind.era = order->era % RECORD_ERAS;
    kind.rank = thread->rank & (MAX_THREADS - 1);
    kind.site = site % RECORD_SITES;
    struct visit visit = {.watch = resident->watch,
                          .order = order,
                          .record = kind,
                          .dead_before = page->address ? 1 : order->barrier_era,
                          .writes = writes,
                          .by_barriers = true,
                          .page = page,
                          .cell = (uintptr_t)at % SHADOW_PAGE_SIZE >> page->shift};
    if (kind.silent && has_no_value(&visit))
        visit.record.silent = false;
    FOR_EACH_BIT (plane, planes_to_compare(&visit))
        if (races_with(&visit, plane))
            return false;
    keep(&visit);
    return true;
}

void race_observe(struct thread *thread, uint32_t site, uint64_t address, const uint8_t *at,
                  const uint8_t *before, bool was_unset)
{
    const struct site *access = &resident_of(thread)->kernel->image->sites[site];
    struct page *page = before ? page_if_usual(thread, at, access->size) : NULL;
    bool may_turn_lock = access->swaps || (resident_of(thread)->order->locking_warps &&
                                           access->strength != STRENGTH_PLAIN);
    if (page && !access->releases && !may_turn_lock) {
        bool silent = !was_unset && are_equal(at, before, access->size);
        bool writes = !silent || access->access != ACCESS_ATOMIC;
        struct record kind = {
            .strength = access->strength & 3, .polls = access->polls, .silent = silent && writes};
        if (access->strength == STRENGTH_PLAIN
                ? visit_usual(thread, site, page, at, (struct record){.silent = silent}, true)
                : visit_usual(thread, site, page, at, kind, writes))
            return;
    }
    observe_any(thread, site, address, at, before, was_unset);
}

// Most loads are of cells that this thread, or several others, have just read. Where only barriers
// order, whatever races with such a load races with one of those too. A lock must hear of it
// anyway.
HOT bool is_nothing_new(const struct thread *thread, struct record first)
{
    const struct block_order *order = resident_of(thread)->order;
    return !order->locking_warps &&
           (first.company == COMPANY_OF_BLOCKS ||
            (first.era == order->era && first.strength == STRENGTH_PLAIN &&
             (first.company != COMPANY_NONE || first.rank == thread->rank)));
}

static __attribute__((noinline)) void observe_usual_load(struct thread *thread, uint32_t site,
                                                         uint64_t address, const uint8_t *at,
                                                         struct page *page)
{
    if (!visit_usual(thread, site, page, at, (struct record){0}, false))
        observe_load(thread, site, address, at);
}

// One that spans several cells, as a vector's does.
static __attribute__((noinline)) void observe_wide_load(struct thread *thread, uint32_t site,
                                                        uint64_t address, const uint8_t *at,
                                                        uint32_t size)
{
    const struct page *page = page_if_orderly(thread, at);
    uint32_t offset = (uintptr_t)at % SHADOW_PAGE_SIZE, end = offset + size;
    if (page && page->planes[PLANE_READ] && end <= SHADOW_PAGE_SIZE)
        while (offset < end &&
               is_nothing_new(thread, page->planes[PLANE_READ][offset >> page->shift]))
            offset += 1U << page->shift;
    if (offset < end)
        observe_load(thread, site, address, at);
}

void race_observe_load(struct thread *thread, uint32_t site, uint64_t address, const uint8_t *at,
                       uint32_t size)
{
    struct page *page = page_if_usual(thread, at, size);
    if (!page)
        observe_wide_load(thread, site, address, at, size);
    else if (!page->planes[PLANE_READ] ||
             !is_nothing_new(
                 thread, page->planes[PLANE_READ][(uintptr_t)at % SHADOW_PAGE_SIZE >> page->shift]))
        observe_usual_load(thread, site, address, at, page);
}
