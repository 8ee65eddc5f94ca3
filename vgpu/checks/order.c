#include "vgpu/checks/order.h"

#include "core/memory.h"
#include "vgpu/checks/report.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define RANK_BITS (2 * KNOWLEDGE_LEVEL_BITS)

// A compare-and-swap that succeeds takes a lock, if the thread later puts the old value back. The
// next holder could as well have come first, so the lock releases no further than it acquired.
struct lock {
    const void *at;
    uint64_t free_value;
    bool shared;
    enum strength fenced;  // the widest fence since
    enum strength guarded; // the narrowest that this was at an access
};

struct flag {
    const void *at;
    struct knowledge *released;
};

static int compare_flags(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct flag *)left)->at;
    uintptr_t b = (uintptr_t)((const struct flag *)right)->at;
    return (a > b) - (a < b);
}

static struct flag *find_flag(void *const *flags, const void *at)
{
    struct flag **found = tfind(&(struct flag){.at = at}, flags, compare_flags);
    return found ? *found : NULL;
}

static void release_through(void **flags, const void *at, struct knowledge *news)
{
    if (!news)
        return;
    struct flag *flag = find_flag(flags, at);
    if (!flag) {
        flag = memory_copy(&(struct flag){.at = at}, sizeof *flag);
        tsearch(flag, flags, compare_flags);
    }
    knowledge_join(&flag->released, news);
}

static void free_flag(void *flag)
{
    knowledge_clear(&((struct flag *)flag)->released);
    free(flag);
}

static void view_join(struct view *view, const struct view *news)
{
    for (enum part part = 0; part < PARTS; part++)
        knowledge_join(&view->parts[part], news->parts[part]);
}

static void view_clear(struct view *view)
{
    for (enum part part = 0; part < PARTS; part++)
        knowledge_clear(&view->parts[part]);
}

void order_open_grid(struct grid_order *grid, uint64_t block_count)
{
    *grid = (struct grid_order){.levels = SPREAD_BLOCK};
    for (uint64_t last = block_count - 1; last; last >>= KNOWLEDGE_LEVEL_BITS)
        grid->levels++;
    *APPEND(grid->blocks, grid->batch_count) = UINT32_MAX; // for the era 0
}

void order_close_grid(struct grid_order *grid)
{
    tdestroy(grid->released, free_flag);
    free(grid->blocks);
}

static void take_batch(struct block_order *order)
{
    struct grid_order *grid = order->grid;
    if (grid->batch_count == RECORD_ERAS / ERA_BATCH)
        report_limit("a grid has more blocks and barriers than the check for races can count");
    order->era = (uint32_t)grid->batch_count * ERA_BATCH;
    *APPEND(grid->blocks, grid->batch_count) = order->number;
}

// All that the block has done lies before the era that this gives.
static uint32_t next_era(struct block_order *order)
{
    if (++order->era % ERA_BATCH == 0)
        take_batch(order);
    return order->era;
}

static struct view *own_view(struct block_order *order, uint32_t rank)
{
    if (!order->views)
        order->views = memory_allocate(MAX_THREADS, sizeof *order->views);
    order->informed = true;
    order->informed_warps |= 1U << rank / WARP_SIZE;
    order->agreeing[rank / WARP_SIZE] &= ~(1U << rank % WARP_SIZE);
    return &order->views[rank];
}

// NULL unless the thread holds one.
static struct lock *lock_of(const struct block_order *order, uint32_t rank)
{
    bool may_hold = order->locking_warps >> rank / WARP_SIZE & 1;
    return may_hold && order->locks[rank].at ? &order->locks[rank] : NULL;
}

static void forget_clocks(struct block_order *order)
{
    FOR_EACH_BIT (warp, order->informed_warps)
        FOR_EACH_BIT (lane, UINT32_MAX)
            view_clear(&order->views[warp * WARP_SIZE + lane]);
    for (size_t barrier = 0; barrier < BARRIER_COUNT; barrier++)
        view_clear(&order->barriers[barrier]);
    view_clear(&order->view);
    tdestroy(order->released, free_flag);
    *order = (struct block_order){.views = order->views, .locks = order->locks};
}

static void forget_block(struct block_order *order)
{
    while (order->locking_warps)
        memset(&order->locks[take_lowest(&order->locking_warps) * WARP_SIZE], 0,
               WARP_SIZE * sizeof *order->locks);
    if (order->informed)
        forget_clocks(order);
}

// The eras of the warps are older than the new block's, so they may stay.
void order_start_block(struct block_order *order, struct grid_order *grid, uint64_t number)
{
    forget_block(order);
    order->grid = grid;
    order->number = (uint32_t)number;
    take_batch(order);
    order->first_era = order->barrier_era = order->era;
}

void order_close_block(struct block_order *order)
{
    forget_block(order);
    free(order->views);
    free(order->locks);
}

static uint64_t name_of(const struct block_order *order, uint32_t rank)
{
    return (uint64_t)order->number << RANK_BITS | rank;
}

static void add_news(const struct block_order *order, struct knowledge **known, uint32_t rank,
                     enum spread spread, uint32_t era)
{
    knowledge_add(known, order->grid->levels, name_of(order, rank), spread, era);
}

static void gather(const struct block_order *order, uint32_t warp, uint32_t lanes,
                   struct view *view)
{
    uint32_t agreeing = lanes & order->agreeing[warp];
    if (order->informed_warps >> warp & 1)
        FOR_EACH_BIT (lane, lanes & ~(agreeing & (agreeing - 1)))
            view_join(view, &order->views[warp * WARP_SIZE + lane]);
}

// The view holds all that these lanes know, so they can share its clocks.
static void spread_to(struct block_order *order, uint32_t warp, uint32_t lanes,
                      const struct view *view)
{
    FOR_EACH_BIT (lane, lanes) {
        struct view *own = own_view(order, warp * WARP_SIZE + lane);
        view_clear(own);
        view_join(own, view);
    }
    order->agreeing[warp] = lanes;
}

// A shuffle or a vote does not order the lanes' own accesses. But they share a cache, so what one
// has acquired holds for those to whom it passes the word; cooperative groups count on that.
void order_lanes_exchange(struct resident *resident, uint32_t warp, uint32_t lanes)
{
    struct block_order *order = resident->order;
    if (!order || !(order->informed_warps >> warp & 1) || !(lanes & ~order->agreeing[warp]))
        return;
    struct view view = {0};
    gather(order, warp, lanes, &view);
    spread_to(order, warp, lanes, &view);
    view_clear(&view);
}

void order_lanes_meet(struct resident *resident, uint32_t warp, uint32_t lanes)
{
    struct block_order *order = resident->order;
    if (!order)
        return;
    uint32_t size = MIN(WARP_SIZE, resident->thread_count - warp * WARP_SIZE);
    if ((uint32_t)__builtin_popcount(lanes) == size) {
        order->warp_eras[warp] = next_era(order);
        order_lanes_exchange(resident, warp, lanes);
        return;
    }
    struct view view = {0};
    gather(order, warp, lanes, &view);
    knowledge_add_lanes(&view.parts[ACQUIRED], order->grid->levels,
                        name_of(order, warp * WARP_SIZE), lanes, next_era(order));
    spread_to(order, warp, lanes, &view);
    view_clear(&view);
}

void order_warp_arrives(struct resident *resident, uint32_t barrier, uint32_t warp)
{
    struct block_order *order = resident->order;
    if (!order || !resident->barriers[barrier].expected)
        return;
    struct view *view = &order->barriers[barrier];
    order->informed = true;
    gather(order, warp, UINT32_MAX, view);
    add_news(order, &view->parts[ACQUIRED], warp * WARP_SIZE, SPREAD_WARP, next_era(order));
}

// Threads that have ended count as having come to the barrier, which they do not hold up.
static void pass_together(struct block_order *order)
{
    order->barrier_era = next_era(order);
    FOR_EACH_BIT (warp, order->informed_warps) {
        gather(order, warp, UINT32_MAX, &order->view);
        FOR_EACH_BIT (lane, UINT32_MAX)
            view_clear(&order->views[warp * WARP_SIZE + lane]);
    }
    order->informed_warps = 0;
}

void order_warps_leave(struct resident *resident, uint32_t barrier, uint32_t warps)
{
    struct block_order *order = resident->order;
    if (!order)
        return;
    if ((uint32_t)__builtin_popcount(warps) == resident->live_warps)
        pass_together(order);
    else
        FOR_EACH_BIT (warp, warps)
            spread_to(order, warp, resident->warps[warp].live, &order->barriers[barrier]);
    if (order->informed)
        view_clear(&order->barriers[barrier]);
}

static void acquire(struct block_order *order, struct view *view, enum strength scope)
{
    enum part last = scope == STRENGTH_BLOCK ? SEEN_IN_BLOCK : SEEN_IN_DEVICE;
    for (enum part part = SEEN_IN_BLOCK; part <= last; part++) {
        knowledge_join(&view->parts[ACQUIRED], view->parts[part]);
        knowledge_join(&view->parts[ACQUIRED], order->view.parts[part]);
    }
}

// Adds all that has happened before this thread's present, as a fence of this scope does.
static void add_past(struct block_order *order, uint32_t rank, enum strength scope,
                     struct view *view)
{
    struct knowledge *past = NULL;
    uint32_t warp_era = order->warp_eras[rank / WARP_SIZE];
    add_news(order, &past, rank, SPREAD_THREAD, next_era(order));
    if (warp_era > order->barrier_era)
        add_news(order, &past, rank, SPREAD_WARP, warp_era);
    if (order->barrier_era > order->first_era)
        add_news(order, &past, rank, SPREAD_BLOCK, order->barrier_era);
    knowledge_join(&past, own_view(order, rank)->parts[ACQUIRED]);
    knowledge_join(&past, order->view.parts[ACQUIRED]);
    knowledge_join(&view->parts[FENCED_FOR_BLOCK], past);
    if (scope != STRENGTH_BLOCK)
        knowledge_join(&view->parts[FENCED_FOR_DEVICE], past);
    knowledge_clear(&past);
}

void order_fence(struct thread *thread, uint32_t site)
{
    struct block_order *order = resident_of(thread)->order;
    const struct site *fence = &resident_of(thread)->kernel->image->sites[site];
    struct view *own = own_view(order, thread->rank);
    struct lock *lock = lock_of(order, thread->rank);
    if (fence->acquires)
        acquire(order, own, fence->strength);
    if (fence->acquires && lock)
        lock->fenced = MAX(lock->fenced, (enum strength)fence->strength);
    if (fence->releases)
        add_past(order, thread->rank, fence->strength, own);
}

static void see(struct block_order *order, uint32_t rank, const struct site *site,
                const struct flag *flag, enum part part)
{
    if (flag)
        knowledge_join(&own_view(order, rank)->parts[site->acquires ? ACQUIRED : part],
                       flag->released);
}

void order_read_flag(const struct thread *thread, const struct site *site, const void *at)
{
    struct block_order *order = resident_of(thread)->order;
    if (order->released)
        see(order, thread->rank, site, find_flag(&order->released, at), SEEN_IN_BLOCK);
    if (order->grid->released && site->strength != STRENGTH_BLOCK)
        see(order, thread->rank, site, find_flag(&order->grid->released, at), SEEN_IN_DEVICE);
}

static uint64_t value_at(const void *at, const struct site *site)
{
    uint64_t value = 0;
    memcpy(&value, at, MIN(site->size, sizeof value));
    return value;
}

// Gives the scope as far as which this store may release.
static enum strength turn_lock(struct block_order *order, uint32_t rank, const struct site *site,
                               const void *at, const void *before, bool shared)
{
    struct lock *held = lock_of(order, rank);
    if (held && held->at == at && held->free_value == value_at(at, site)) {
        held->at = NULL;
        return held->guarded;
    }
    if (site->swaps && value_at(before, site) != value_at(at, site)) {
        if (!order->locks)
            order->locks = memory_allocate(MAX_THREADS, sizeof *order->locks);
        order->locking_warps |= 1U << rank / WARP_SIZE;
        order->locks[rank] =
            (struct lock){.at = at,
                          .free_value = value_at(before, site),
                          .shared = shared,
                          .fenced = site->acquires ? site->strength : STRENGTH_PLAIN,
                          .guarded = STRENGTH_DEVICE};
    }
    return STRENGTH_DEVICE;
}

void order_write_flag(const struct thread *thread, const struct site *site, const void *at,
                      const void *before, bool shared)
{
    struct block_order *order = resident_of(thread)->order;
    if (site->swaps && value_at(before, site) == value_at(at, site))
        return;
    enum strength limit = turn_lock(order, thread->rank, site, at, before, shared);
    if (limit == STRENGTH_PLAIN || !(order->informed || site->releases))
        return;
    struct view now = {0};
    if (site->releases)
        add_past(order, thread->rank, site->strength, &now);
    const struct view views[] = {now, *own_view(order, thread->rank), order->view};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        release_through(&order->released, at, views[i].parts[FENCED_FOR_BLOCK]);
        if (!shared && site->strength != STRENGTH_BLOCK && limit == STRENGTH_DEVICE)
            release_through(&order->grid->released, at, views[i].parts[FENCED_FOR_DEVICE]);
    }
    view_clear(&now);
}

void order_use_lock(const struct thread *thread, const void *at, bool shared)
{
    struct lock *lock = lock_of(resident_of(thread)->order, thread->rank);
    if (lock && lock->at != at && (lock->shared || !shared))
        lock->guarded = MIN(lock->guarded, lock->fenced);
}

bool order_lock_is_unfenced(const struct block_order *order, uint32_t rank, struct record record)
{
    const struct lock *lock = lock_of(order, rank);
    return lock &&
           lock->fenced <
               (order_block_of(order, record) == order->number ? STRENGTH_BLOCK : STRENGTH_DEVICE);
}

bool order_knows(const struct block_order *order, uint32_t rank, struct record record, bool seen)
{
    uint64_t thread = (uint64_t)order_block_of(order, record) << RANK_BITS | record.rank;
    uint32_t levels = order->grid->levels;
    for (enum part part = ACQUIRED; part <= (seen ? SEEN_IN_DEVICE : ACQUIRED); part++)
        if (knowledge_has(order->view.parts[part], levels, thread, record.era) ||
            (order->views &&
             knowledge_has(order->views[rank].parts[part], levels, thread, record.era)))
            return true;
    return false;
}
