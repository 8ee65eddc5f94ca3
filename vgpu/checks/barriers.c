#include "vgpu/checks/barriers.h"

#include "core/memory.h"

#include <stdio.h>

// Where a value from an absent lane is said to have been read, since nothing else is read there.
#define ABSENT_LANES FUNCTION_WINDOW

enum absence { NOT_IN_MASK, ENDED, NOT_IN_BLOCK, ABSENCE_COUNT };

// Without lines, two barriers may be copies that nvcc made of one.
enum likeness { ALIKE, PERHAPS_APART, APART };

static bool is_checked(const struct resident *resident)
{
    return resident->kernel->checked && check_is_on(device.checks, CHECK_BARRIER);
}

static struct witness witness_of(const struct thread *thread)
{
    return report_witness(thread, report_place(thread, thread->site));
}

// By the source, and through every call, so that inlining and -G change nothing.
static enum likeness compare_ways(const struct thread *a, const struct thread *b)
{
    const struct kernel_image *image = resident_of(a)->kernel->image;
    enum likeness likeness = ALIKE;
    const struct frame *left = a->frame, *right = b->frame;
    for (; left && right; left = left->caller, right = right->caller) {
        uint32_t one = left == a->frame ? a->site : left->site;
        uint32_t other = right == b->frame ? b->site : right->site;
        if (one == other)
            continue;
        uint32_t first = image->places[image->sites[one].place].trail;
        uint32_t second = image->places[image->sites[other].place].trail;
        if (!first || !second)
            likeness = PERHAPS_APART;
        else if (first != second)
            return APART;
    }
    return left || right ? MAX(likeness, PERHAPS_APART) : likeness;
}

// The earlier line comes first, so that the schedule does not decide the signature.
static void report_pair(enum severity severity, struct witness a, struct witness b,
                        const char *message)
{
    bool swap = b.place->line < a.place->line;
    struct finding finding = report_draft(KIND_BARRIER, swap ? &b : &a, swap ? &a : &b);
    finding.severity = severity;
    finding.message = (char *)message;
    if (severity == SEVERITY_ERROR)
        report_failure(finding);
    report_deliver(finding);
}

static void check_together(const struct thread *a, const struct thread *b, const char *whole)
{
    enum likeness likeness = a->meeting.aligned || b->meeting.aligned ? compare_ways(a, b) : ALIKE;
    if (likeness == ALIKE)
        return;
    struct witness first = witness_of(a), second = witness_of(b);
    bool one_line = first.place->line && first.place->line == second.place->line &&
                    first.place->file == second.place->file;
    char message[256];
    snprintf(message, sizeof message,
             "threads of one %s %s, but all must reach an aligned barrier together%s", whole,
             one_line ? "come to this line by different ways" : "are at different barriers",
             likeness == APART ? "" : "; with -lineinfo, copies of one would be told from two");
    report_pair(likeness == APART ? SEVERITY_ERROR : SEVERITY_WARNING, first, second, message);
}

static uint32_t threads_expected(const struct resident *resident, uint32_t extent)
{
    return extent ? extent : resident->warp_count * WARP_SIZE;
}

// Those that only wait and those that only arrive go together. A reduction goes with its like.
static uint32_t family_of(uint32_t kind)
{
    return kind == MEET_BARRIER_ARRIVE ? MEET_BARRIER : kind;
}

static void check_agreement(const struct resident *resident, const struct arrival *earlier,
                            const struct thread *thread)
{
    const struct meeting *meeting = &thread->meeting;
    uint32_t before = threads_expected(resident, earlier->extent);
    uint32_t now = threads_expected(resident, meeting->extent);
    char message[128];
    if (before != now)
        snprintf(message, sizeof message, "barrier %u is used for %u threads and for %u at once",
                 meeting->selector, MIN(before, now), MAX(before, now));
    else if (family_of(earlier->kind) != family_of(meeting->kind))
        snprintf(message, sizeof message,
                 "barrier %u is used for a reduction and for something else at once",
                 meeting->selector);
    else
        return;
    report_pair(SEVERITY_ERROR, report_witness(earlier->thread, earlier->place), witness_of(thread),
                message);
}

static void check_lanes(const struct resident *resident, const struct thread *leader,
                        const struct arrival *arrival)
{
    uint32_t warp = leader->rank / WARP_SIZE;
    if (warp_is_of_one_mind(&resident->warps[warp], leader) && !leader->frame->caller)
        return;
    for (uint32_t lanes = resident->warps[warp].live; lanes;) {
        const struct thread *lane = &resident->threads[warp * WARP_SIZE + take_lowest(&lanes)];
        if (lane->meeting.extent != leader->meeting.extent)
            check_agreement(resident, arrival, lane);
        if (lane->site != leader->site || resident->kernel->image->function_count > 1)
            check_together(leader, lane, "warp");
    }
}

void barriers_check_arrival(struct resident *resident, uint32_t warp)
{
    if (!is_checked(resident))
        return;
    const struct thread *leader =
        &resident->threads[warp * WARP_SIZE + (uint32_t)__builtin_ctz(resident->warps[warp].live)];
    const struct meeting *meeting = &leader->meeting;
    struct barrier *barrier = &resident->barriers[meeting->selector];
    struct arrival arrival = {leader, report_place(leader, leader->site), meeting->kind,
                              meeting->extent};
    if (meeting->kind == MEET_BARRIER_ARRIVE && !meeting->extent)
        report_fault(leader, leader->site, KIND_BARRIER, "an arrival at barrier %u for 0 threads",
                     meeting->selector);
    check_lanes(resident, leader, &arrival);
    if (!barrier->arrivals)
        barrier->first = arrival;
    check_agreement(resident, &barrier->first, leader);
    // With a count, the manual lets different warps use different instructions.
    if (!barrier->first.extent && !meeting->extent)
        check_together(barrier->first.thread, leader, "block");
    if (barrier->arrived >> warp & 1) {
        struct witness witness = witness_of(leader);
        report_suspect(KIND_BARRIER, SEVERITY_WARNING, &witness, NULL,
                       "a warp comes to barrier %u again before its last arrival there has been "
                       "met, and so counts twice",
                       meeting->selector);
    }
    barrier->arrived |= 1U << warp;
}

// The bit of the sequel, as vgpu/codegen/sequels.c finds them, of where the thread waits; or 0.
static uint64_t sequel_of(const struct thread *waiter)
{
    uint32_t site = waiter->site;
    for (const struct frame *frame = waiter->frame->caller; frame; frame = frame->caller)
        site = frame->site;
    uint32_t number = resident_of(waiter)->kernel->image->sites[site].sequel;
    return number ? UINT64_C(1) << (number - 1) : 0;
}

// Of these lanes of a warp, those that have ended by way of the sequel.
static uint32_t lanes_gone_round(const struct resident *resident, uint32_t warp, uint32_t lanes,
                                 uint64_t sequel)
{
    uint32_t gone = 0;
    for (lanes &= ~resident->warps[warp].live; sequel && lanes;) {
        uint32_t lane = take_lowest(&lanes), rank = warp * WARP_SIZE + lane;
        if (rank < resident->thread_count && resident->threads[rank].frame->sequels & sequel)
            gone |= 1U << lane;
    }
    return gone;
}

void barriers_check_release(const struct resident *resident, const struct arrival *first_arrival)
{
    if (!resident->block.has_sequels || !is_checked(resident) || first_arrival->extent)
        return;
    const struct thread *waiter = first_arrival->thread;
    uint64_t sequel = sequel_of(waiter);
    const struct thread *first = NULL;
    int count = 0;
    for (uint32_t warp = 0; warp < resident->warp_count; warp++) {
        uint32_t gone = lanes_gone_round(resident, warp, UINT32_MAX, sequel);
        count += __builtin_popcount(gone);
        if (gone && !first)
            first = &resident->threads[warp * WARP_SIZE + take_lowest(&gone)];
    }
    if (!first)
        return;
    struct witness witness = witness_of(waiter);
    report_suspect(KIND_BARRIER, SEVERITY_WARNING, &witness, NULL,
                   "only part of the block reaches this barrier: %d of its %u threads went round "
                   "it and on to the code after it, the first of them thread (%u,%u,%u)",
                   count, resident->thread_count, first->index[0], first->index[1],
                   first->index[2]);
}

void barriers_check_mask(const struct resident *resident, const struct thread *waiter)
{
    if (!resident->block.has_sequels || waiter->meeting.by_site || !is_checked(resident))
        return;
    uint32_t warp = waiter->rank / WARP_SIZE, mask = waiter->meeting.mask;
    uint32_t gone = lanes_gone_round(resident, warp, mask, sequel_of(waiter));
    if (!gone)
        return;
    const struct thread *other =
        &resident->threads[warp * WARP_SIZE + (uint32_t)__builtin_ctz(gone)];
    struct witness witness = witness_of(waiter);
    if (other->site == waiter->site && other->meeting.mask && other->meeting.mask != mask)
        report_suspect(KIND_BARRIER, SEVERITY_WARNING, &witness, NULL,
                       "the masks disagree: %#010x names lane %u, which gave %#010x here", mask,
                       other->rank % WARP_SIZE, other->meeting.mask);
    else
        report_suspect(KIND_BARRIER, SEVERITY_WARNING, &witness, NULL,
                       "the mask %#010x names the lanes %#010x, which went round this operation "
                       "and on to the code after it",
                       mask, gone);
}

void barriers_note_absence(struct thread *reader, uint32_t source)
{
    const struct resident *resident = resident_of(reader);
    if (reader->meeting.by_site || !is_checked(resident))
        return;
    uint32_t rank = reader->rank - reader->rank % WARP_SIZE + source;
    enum absence absence = rank >= resident->thread_count       ? NOT_IN_BLOCK
                           : reader->meeting.mask >> source & 1 ? ENDED
                                                                : NOT_IN_MASK;
    uint32_t place =
        (uint32_t)(report_place(reader, reader->site) - resident->kernel->image->places);
    uint64_t address = ABSENT_LANES + absence * WARP_SIZE + source;
    reader->unset_received =
        (struct unset_value){UINT32_MAX, ORIGIN(place, address) | ORIGIN_COMPUTED};
}

bool barriers_report_absence(uint64_t address, const struct witness *first,
                             const struct witness *second, const char *use)
{
    static const char *const causes[ABSENCE_COUNT] = {
        [NOT_IN_MASK] = "is not in its mask",
        [ENDED] = "has ended",
        [NOT_IN_BLOCK] = "lies beyond the block's last thread",
    };
    uint64_t absence = (address - ABSENT_LANES) / WARP_SIZE;
    if (absence < ABSENCE_COUNT)
        report_suspect(KIND_BARRIER, SEVERITY_WARNING, first, second,
                       "a shuffle reads an undefined value from lane %u, which %s; %s",
                       (uint32_t)(address % WARP_SIZE), causes[absence], use);
    return absence < ABSENCE_COUNT;
}

void barriers_blame_masks(const struct resident *resident, struct buffer *message)
{
    for (uint32_t rank = 0; rank < resident->thread_count; rank++) {
        const struct meeting *own = &resident->threads[rank].meeting;
        uint32_t lane = rank % WARP_SIZE, waiting = resident->warps[rank / WARP_SIZE].meeting;
        for (uint32_t named = waiting >> lane & 1 ? waiting & own->mask : 0; named;) {
            uint32_t other = take_lowest(&named);
            const struct meeting *theirs = &resident->threads[rank - lane + other].meeting;
            if (theirs->kind != own->kind || theirs->mask == own->mask)
                continue;
            buffer_print(message,
                         "; the masks disagree: lane %u gives %#010x, and lane %u gives %#010x",
                         lane, own->mask, other, theirs->mask);
            return;
        }
    }
}
