// The check `barrier`: barriers and warp operations that complete, but not as the PTX manual asks.
#pragma once

#include "vgpu/checks/report.h"
#include "vgpu/device/block.h"

// All live lanes of the warp have come to a barrier, which has not counted them yet.
void barriers_check_arrival(struct resident *resident, uint32_t warp);

// A barrier completes; and so does a warp operation, in which `waiter` took part.
void barriers_check_release(const struct resident *resident, const struct arrival *first_arrival);
void barriers_check_mask(const struct resident *resident, const struct thread *waiter);

// A shuffle reads from a lane that takes no part. Libraries do so and drop the value, so it only
// counts as unset. The second is for a use of an unset value from that address; it is false if the
// value came from memory instead.
void barriers_note_absence(struct thread *reader, uint32_t source);
bool barriers_report_absence(uint64_t address, const struct witness *first,
                             const struct witness *second, const char *use);

// In a deadlock: appends to the message if masks that disagree are to blame.
void barriers_blame_masks(const struct resident *resident, struct buffer *message);
