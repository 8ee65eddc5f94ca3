// Blocks that do not end. Steps are counted, never seconds, so a hang repeats on any machine.
#pragma once

#include "vgpu/device/block.h"

// No thread can run.
_Noreturn void progress_report_deadlock(const struct resident *resident);

// The block has used up its budget. It runs on for a little, yielding at every step, and is then
// reported at the outermost loop that still turns: that is the one which does not end, and unlike
// the place where the budget ran out, it is the same for every input.
void progress_over_budget(struct resident *resident);
void progress_watch(struct resident *resident, const struct thread *thread);

// Of the place where a thread has yielded: the lower, the further out its loop.
uint64_t progress_rank(const struct thread *thread);

// Fails the device, and frees the message and the groups of waits.h.
_Noreturn void progress_report(const struct thread *thread, const struct place *place,
                               enum finding_kind kind, struct buffer *message, json_t *waits);
