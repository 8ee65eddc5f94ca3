#include "vgpu/checks/progress.h"

#include "core/memory.h"
#include "vgpu/checks/barriers.h"
#include "vgpu/checks/report.h"
#include "vgpu/checks/waits.h"
#include "vgpu/device/grid.h"

#include <inttypes.h>

#define WATCHED_STEPS (UINT64_C(1) << 19)

void progress_report(const struct thread *thread, const struct place *place, enum finding_kind kind,
                     struct buffer *message, json_t *waits)
{
    struct witness witness = report_witness(thread, place);
    struct finding finding = report_draft(kind, &witness, NULL);
    finding.message = (char *)buffer_text(message);
    finding.waits = waits;
    report_deliver(finding);
    json_decref(waits);
    buffer_free(message);
    device_fail(kind);
    grid_abandon();
}

static json_t *waits_of(const struct resident *resident)
{
    json_t *waits = json_array();
    waits_add(waits, resident, NULL);
    return waits;
}

void progress_report_deadlock(const struct resident *resident)
{
    const struct thread *first = resident->threads;
    while (!block_has_live(resident, first->rank))
        first++;
    struct buffer message = {0};
    buffer_print(&message,
                 "deadlock: each thread of the block that has not ended waits for others");
    barriers_blame_masks(resident, &message);
    progress_report(first, report_place(first, first->site), KIND_BARRIER, &message,
                    waits_of(resident));
}

uint64_t progress_rank(const struct thread *thread)
{
    uint32_t loop = resident_of(thread)->kernel->image->sites[thread->site].loop;
    return (uint64_t)!loop << 63 | (uint64_t)thread->frame->depth << 32 | loop;
}

void progress_watch(struct resident *resident, const struct thread *thread)
{
    uint64_t rank = progress_rank(thread);
    if (!resident->suspect.thread || rank < resident->suspect.rank)
        resident->suspect = (struct suspect){thread, report_place(thread, thread->site), rank};
}

void progress_over_budget(struct resident *resident)
{
    if (resident->quantum) {
        resident->quantum = 0;
        resident->steps = device.step_budget;
        resident->suspect = (struct suspect){0};
    }
    if (resident->steps - device.step_budget < MIN(WATCHED_STEPS, device.step_budget) ||
        !resident->suspect.thread)
        return;
    struct buffer message = {0};
    buffer_print(&message, "the block has not ended within its budget of %" PRIu64 " steps",
                 device.step_budget);
    progress_report(resident->suspect.thread, resident->suspect.place, KIND_HANG, &message,
                    waits_of(resident));
}
