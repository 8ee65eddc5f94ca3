#include "vgpu/checks/livelock.h"

#include "core/text.h"
#include "vgpu/checks/bounds.h"
#include "vgpu/checks/progress.h"
#include "vgpu/checks/report.h"
#include "vgpu/checks/waits.h"
#include "vgpu/device/memory.h"
#include "vgpu/device/services.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

// How often each thread must be back where it was.
#define LAPS 3

// The steps that a lap may take. Looks grow rarer and more patient, so their share of time is
// small.
#define LEAST_PATIENCE 64
#define PATIENCE_PER_TURN 4

// Turns that stuck grids give up before the others are taken not to be coming.
#define TURNS_GIVEN_UP 256

// Of the block that is being looked at.
static struct {
    bool disturbed; // memory changed, or some that the host can change was read
    const void *written;
    uint32_t size;
    uint8_t before[UINT8_MAX];
    struct track {
        uint64_t anchor, rank; // a hash of the state to come back to; progress_rank of its loop
        uint32_t laps;
    } tracks[MAX_THREADS];
    const struct place *loops[MAX_THREADS];
} probe;

// Open from when one grid is found stuck until all are, or one moves.
static struct {
    uint64_t number;
    uint32_t grids, stuck, turns;
    json_t *waits; // NULL unless it is open
} inquiry;

static void check_last_write(void)
{
    probe.disturbed |= probe.written && memcmp(probe.written, probe.before, probe.size) != 0;
    probe.written = NULL;
}

// With every reach at zero, each access that has an address to check comes here first.
static void *locate_watching(struct thread *thread, uint32_t site, uint64_t address)
{
    struct kernel *kernel = resident_of(thread)->kernel;
    const struct site *access = &kernel->image->sites[site];
    check_last_write();
    void *host = device_services.locate(thread, site, address);
    bounds_close(kernel);
    const struct allocation *allocation = memory_find(address);
    probe.disturbed |=
        allocation && allocation->kind != MEMORY_DEVICE && access->access != ACCESS_WRITE;
    if (access->access != ACCESS_READ) {
        probe.written = host;
        probe.size = access->size;
        memcpy(probe.before, host, access->size);
    }
    return host;
}

// The clock is in it, so a wait for the clock never repeats.
static uint64_t hash_block(const struct resident *resident)
{
    const struct kernel_image *image = resident->kernel->image;
    return XXH3_64bits_withSeed(resident->block.shared,
                                image->reserved_size + image->shared_size +
                                    resident->block.launch->dynamic_shared_size,
                                resident->block.clock);
}

static uint64_t hash_thread(const struct thread *thread)
{
    uint64_t hash = thread->carry;
    for (const struct frame *frame = thread->frame; frame; frame = frame->caller)
        hash = XXH3_64bits_withSeed(frame + 1, frame->function->frame_size - sizeof *frame,
                                    hash + frame->function->address + frame->resume);
    return hash;
}

// Counts a lap for a thread that waits, or has just taken a step, with the state that it had then.
static void sample(struct resident *resident, uint32_t rank, uint32_t lap)
{
    struct thread *thread = &resident->threads[rank];
    struct track *track = &probe.tracks[rank];
    bool stepped = thread->fuel < 0;
    thread->fuel = 0;
    if (stepped && (!probe.loops[rank] || progress_rank(thread) < track->rank)) {
        probe.loops[rank] = report_place(thread, thread->site);
        track->rank = progress_rank(thread);
    }
    if (track->laps > lap || (!stepped && !block_has_waiting(resident, rank)))
        return;
    uint64_t hash = hash_thread(thread);
    track->anchor = lap ? track->anchor : hash;
    track->laps += hash == track->anchor;
}

static bool runs_in_circles(struct resident *resident, uint64_t patience)
{
    uint64_t before = hash_block(resident);
    for (uint32_t lap = 0, tries = 0; lap <= LAPS;) {
        bool ended = block_run(resident, 1), all_are_back = true;
        check_last_write();
        if (ended || probe.disturbed || hash_block(resident) != before || tries++ > patience)
            return false;
        for (uint32_t rank = 0; rank < resident->thread_count; rank++) {
            if (!block_has_live(resident, rank))
                continue;
            sample(resident, rank, lap);
            all_are_back &= probe.tracks[rank].laps > lap;
        }
        lap += all_are_back;
        tries = all_are_back ? 0 : tries;
    }
    return true;
}

// While no memory changes, blocks cannot tell each other anything, so each is judged alone.
static bool block_is_stuck(struct resident *resident, uint64_t patience)
{
    uint32_t quantum = resident->quantum;
    if (!quantum) // It is past its budget, and about to be reported for that.
        return false;
    memset(&probe, 0, sizeof probe);
    for (uint32_t rank = 0; rank < resident->thread_count; rank++)
        resident->threads[rank].fuel = 0;
    resident->suspect = (struct suspect){0};
    resident->quantum = 0;
    bounds_close(resident->kernel);
    resident->kernel->image->services->locate = locate_watching;
    bool stuck = runs_in_circles(resident, patience) && resident->suspect.thread;
    resident->kernel->image->services->locate = device_services.locate;
    resident->quantum = quantum;
    if (stuck)
        waits_add(inquiry.waits, resident, probe.loops);
    return stuck;
}

static bool close_inquiry(void)
{
    json_decref(inquiry.waits);
    inquiry.waits = NULL;
    return false;
}

static _Noreturn void report(struct company company)
{
    struct buffer message = {0};
    buffer_print(&message, "livelock: threads spin, and nothing in memory changes any more");
    if (company.unstarted)
        buffer_print(&message,
                     "; %" PRIu64 " block%s cannot start until one of the %u resident ends",
                     COUNTED(company.unstarted), company.count);
    if (inquiry.grids > 1)
        buffer_print(&message, "; the same holds in %u other stream%s", COUNTED(inquiry.grids - 1));
    const struct suspect *suspect = &company.residents[0]->suspect;
    json_t *waits = json_incref(inquiry.waits);
    close_inquiry();
    progress_report(suspect->thread, suspect->place, KIND_HANG, &message, waits);
}

static bool is_due(struct vigil *vigil, struct company company)
{
    if (company.ended != vigil->ended || !company.count)
        *vigil = (struct vigil){.ended = company.ended};
    else
        vigil->idle_turns++;
    return vigil->idle_turns > vigil->due;
}

bool livelock_watch(struct vigil *vigil, struct company company)
{
    company.kernel->image->services->locate = device_services.locate; // A fault cuts a probe short.
    bool due = is_due(vigil, company) && check_is_on(device.checks, CHECK_HANG);
    if ((!due && !inquiry.waits) || (company.unstarted && company.count < MAX_RESIDENT_BLOCKS))
        return close_inquiry();
    uint32_t grids = device.count_lone_kernels();
    if (!grids || (inquiry.waits && grids != inquiry.grids))
        return close_inquiry();
    if (!inquiry.waits)
        inquiry = (__typeof__(inquiry)){inquiry.number + 1, grids, .waits = json_array()};
    if (vigil->inquiry == inquiry.number)
        return inquiry.turns++ < TURNS_GIVEN_UP || close_inquiry();

    vigil->due = due ? 2 * vigil->idle_turns : vigil->due;
    for (uint32_t i = 0; i < company.count; i++)
        if (!block_is_stuck(company.residents[i],
                            LEAST_PATIENCE + PATIENCE_PER_TURN * vigil->idle_turns))
            return close_inquiry();
    vigil->inquiry = inquiry.number;
    if (++inquiry.stuck == inquiry.grids)
        report(company);
    return true;
}
