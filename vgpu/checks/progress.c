#include "vgpu/checks/progress.h"

#include "core/memory.h"
#include "vgpu/checks/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define WATCHED_STEPS (UINT64_C(1) << 19)

void progress_report_deadlock(const struct resident *resident)
{
    const struct thread *first = NULL;
    uint32_t live = 0, alike = 0;
    for (uint32_t rank = 0; rank < resident->thread_count; rank++) {
        const struct thread *thread = &resident->threads[rank];
        if (!(resident->warps[rank / WARP_SIZE].live >> rank % WARP_SIZE & 1))
            continue;
        first = first ? first : thread;
        live++;
        alike += thread->site == first->site;
    }
    if (!first)
        abort();
    report_fault(
        first, first->site, KIND_BARRIER,
        "deadlock: %u of the block's %u remaining threads wait here for others that cannot come",
        alike, live);
}

void progress_watch(struct resident *resident, const struct thread *thread)
{
    uint32_t loop = resident->kernel->image->sites[thread->site].loop;
    uint64_t rank = (uint64_t)!loop << 63 | (uint64_t)thread->frame->depth << 32 | loop;
    if (!resident->suspect.thread || rank < resident->suspect.rank)
        resident->suspect = (struct suspect){thread, report_place(thread, thread->site), rank};
}

void progress_over_budget(struct resident *resident)
{
    if (resident->quantum) {
        resident->quantum = 0;
        resident->steps = device.step_budget;
    }
    if (resident->steps - device.step_budget < MIN(WATCHED_STEPS, device.step_budget) ||
        !resident->suspect.thread)
        return;
    char message[128];
    snprintf(message, sizeof message,
             "the block has not ended within its budget of %" PRIu64 " steps", device.step_budget);
    report_fault_at(resident->suspect.thread, resident->suspect.place, KIND_HANG, message);
}
