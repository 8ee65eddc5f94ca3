// What warp operations and barriers give, once all who take part have arrived.
#include "vgpu/device/block.h"

#include "core/memory.h"
#include "vgpu/checks/barriers.h"
#include "vgpu/checks/order.h"
#include "vgpu/checks/report.h"
#include "vgpu/checks/unset.h"

static bool same_meeting(const struct thread *a, const struct thread *b)
{
    if (a->meeting.kind != b->meeting.kind || a->meeting.mask != b->meeting.mask)
        return false;
    if (a->meeting.by_site || b->meeting.by_site)
        return a->site == b->site;
    return a->meeting.kind < MEET_BARRIER || a->meeting.selector == b->meeting.selector;
}

// Nearly always that is all of them, which takes no branch to find out.
static uint32_t lanes_meeting_with(const struct thread *lanes, uint32_t pending,
                                   const struct thread *leader)
{
    const struct meeting *own = &leader->meeting;
    uint32_t differences = 0, group = 0;
    FOR_EACH_BIT (lane, pending)
        differences |= (lanes[lane].site ^ leader->site) | (lanes[lane].meeting.mask ^ own->mask) |
                       (lanes[lane].meeting.selector ^ own->selector);
    if (!differences)
        return pending;
    FOR_EACH_BIT (lane, pending)
        group |= (uint32_t)same_meeting(leader, &lanes[lane]) << lane;
    return group;
}

// What a lane outside the group holds is unpredictable on a chip; here the reader keeps its own.
static void shuffle(struct thread *lanes, uint32_t group, uint32_t lane)
{
    struct meeting *meeting = &lanes[lane].meeting;
    uint32_t operand = meeting->selector % WARP_SIZE, segment = meeting->extent >> 8 & 31;
    uint32_t first = lane & segment, bound = first | (meeting->extent & 31 & ~segment);
    uint32_t source = meeting->kind == MEET_SHUFFLE_UP          ? lane - operand
                      : meeting->kind == MEET_SHUFFLE_DOWN      ? lane + operand
                      : meeting->kind == MEET_SHUFFLE_BUTTERFLY ? lane ^ operand
                                                                : first | (operand & ~segment);
    meeting->flag =
        meeting->kind == MEET_SHUFFLE_UP ? (int32_t)source >= (int32_t)bound : source <= bound;
    const struct thread *giver = &lanes[meeting->flag && group >> source & 1 ? source : lane];
    meeting->result = (uint32_t)giver->meeting.value;
    lanes[lane].unset_received = giver->unset_offered;
    lanes[lane].births.received = giver->births.offered;
    if (meeting->flag && !(group >> source & 1))
        barriers_note_absence(&lanes[lane], source);
}

static uint32_t lanes_holding(const struct thread *lanes, uint32_t group, uint64_t value)
{
    uint32_t holding = 0;
    FOR_EACH_BIT (lane, group)
        holding |= (uint32_t)(lanes[lane].meeting.value == value) << lane;
    return holding;
}

static int64_t combine(enum meeting_kind kind, int64_t a, int64_t b)
{
    switch (kind) {
    case MEET_ADD:
        return a + b;
    case MEET_MIN:
        return MIN(a, b);
    case MEET_MAX:
        return MAX(a, b);
    case MEET_AND:
        return a & b;
    case MEET_OR:
        return a | b;
    default:
        return a ^ b;
    }
}

// For the operations that give every lane the same.
static uint32_t common_result(const struct thread *lanes, uint32_t group)
{
    uint32_t others = group;
    const struct meeting *first = &lanes[take_lowest(&others)].meeting;
    switch (first->kind) {
    case MEET_SYNC:
        return group;
    case MEET_ELECT:
        return take_lowest(&group);
    case MEET_VOTE_ALL:
        return lanes_holding(lanes, group, true) == group;
    case MEET_VOTE_ANY:
        return lanes_holding(lanes, group, true) != 0;
    case MEET_VOTE_UNIFORM:
        return lanes_holding(lanes, group, first->value) == group;
    case MEET_BALLOT:
        return lanes_holding(lanes, group, true);
    case MEET_MATCH_ALL:
        return lanes_holding(lanes, group, first->value) == group ? first->mask : 0;
    default: {
        int64_t total = (int64_t)first->value;
        FOR_EACH_BIT (lane, others)
            total = combine(first->kind, total, (int64_t)lanes[lane].meeting.value);
        return (uint32_t)total;
    }
    }
}

static void give_results(struct thread *lanes, uint32_t group, enum meeting_kind kind)
{
    if (kind > MEET_SHUFFLE_INDEX)
        unset_combine(lanes, group, kind);
    if (kind >= MEET_SHUFFLE_UP && kind <= MEET_SHUFFLE_INDEX) {
        FOR_EACH_BIT (lane, group)
            shuffle(lanes, group, lane);
    } else if (kind == MEET_MATCH_ANY) {
        FOR_EACH_BIT (lane, group)
            lanes[lane].meeting.result = lanes_holding(lanes, group, lanes[lane].meeting.value);
    } else {
        uint32_t result = common_result(lanes, group);
        FOR_EACH_BIT (lane, group) {
            lanes[lane].meeting.result = result;
            lanes[lane].meeting.flag = kind == MEET_ELECT ? lane == result : result;
        }
    }
}

static void arrive_at_barrier(struct resident *resident, uint32_t warp, const struct thread *leader)
{
    const struct meeting *meeting = &leader->meeting;
    if (meeting->selector >= BARRIER_COUNT || meeting->extent % WARP_SIZE)
        report_fault(leader, leader->site, KIND_BARRIER,
                     "barrier %u for %u threads: there are %d barriers, for whole warps",
                     meeting->selector, meeting->extent, BARRIER_COUNT);
    barriers_check_arrival(resident, warp);
    struct barrier *barrier = &resident->barriers[meeting->selector];
    resident->busy_barriers |= 1U << meeting->selector;
    barrier->expected = meeting->extent / WARP_SIZE;
    barrier->arrivals++;
    order_warp_arrives(resident, meeting->selector, warp);
    if (meeting->kind == MEET_BARRIER_ARRIVE)
        resident->warps[warp].runnable = resident->warps[warp].live;
    else
        barrier->waiting |= 1U << warp;
    if (barrier->expected)
        barriers_settle(resident);
}

void warp_settle(struct resident *resident, uint32_t index)
{
    struct warp *warp = &resident->warps[index];
    struct thread *lanes = &resident->threads[index * WARP_SIZE];
    for (uint32_t pending = warp->meeting, group; pending; pending &= ~group) {
        const struct thread *leader = &lanes[__builtin_ctz(pending)];
        enum meeting_kind kind = leader->meeting.kind;
        group = warp_is_of_one_mind(warp, leader) ? pending
                                                  : lanes_meeting_with(lanes, pending, leader);
        uint32_t strays = group & ~leader->meeting.mask;
        if (strays) {
            const struct thread *stray = &lanes[take_lowest(&strays)];
            report_fault(stray, stray->site, KIND_BARRIER,
                         "lane %u is not in the mask %#010x that it gave", stray->rank % WARP_SIZE,
                         stray->meeting.mask);
        }
        if (!leader->meeting.by_site && group != (leader->meeting.mask & warp->live))
            continue;
        warp->meeting &= ~group;
        if (kind >= MEET_BARRIER) {
            arrive_at_barrier(resident, index, leader);
        } else {
            barriers_check_mask(resident, leader);
            give_results(lanes, group, kind);
            warp->runnable |= group;
            if (kind == MEET_SYNC && !leader->meeting.by_site)
                order_lanes_meet(resident, index, group);
            else if (kind != MEET_SYNC)
                order_lanes_exchange(resident, index, group);
        }
    }
}

static void reduce_over_barrier(struct resident *resident, uint32_t warps)
{
    uint32_t threads = 0, agreeing = 0;
    FOR_EACH_BIT (warp, warps) {
        uint32_t live = resident->warps[warp].live;
        threads += (uint32_t)__builtin_popcount(live);
        agreeing += (uint32_t)__builtin_popcount(
            lanes_holding(&resident->threads[warp * WARP_SIZE], live, true));
    }
    FOR_EACH_BIT (warp, warps)
        FOR_EACH_BIT (lane, resident->warps[warp].live) {
            struct meeting *meeting = &resident->threads[warp * WARP_SIZE + lane].meeting;
            meeting->result = meeting->kind == MEET_BARRIER_ALL ? agreeing == threads : agreeing;
        }
}

// Threads that have ended hold up no barrier.
void barriers_settle(struct resident *resident)
{
    FOR_EACH_BIT (number, resident->busy_barriers) {
        struct barrier *barrier = &resident->barriers[number];
        bool all_wait = (uint32_t)__builtin_popcount(barrier->waiting) == resident->live_warps;
        bool for_all = !barrier->expected || barrier->expected == resident->warp_count;
        if (!(for_all && all_wait) &&
            !(barrier->expected && barrier->arrivals >= barrier->expected))
            continue;
        barriers_check_release(resident, &barrier->first);
        bool reduces = false;
        FOR_EACH_BIT (index, barrier->waiting) {
            struct warp *warp = &resident->warps[index];
            warp->runnable = warp->live;
            reduces |= resident->threads[index * WARP_SIZE + (uint32_t)__builtin_ctz(warp->live)]
                           .meeting.kind > MEET_BARRIER;
        }
        if (reduces)
            reduce_over_barrier(resident, barrier->waiting);
        order_warps_leave(resident, number, barrier->waiting);
        *barrier = (struct barrier){0};
        resident->busy_barriers &= ~(1U << number);
    }
}
