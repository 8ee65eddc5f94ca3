// Where the threads of blocks that do not end are, as the groups of a finding's `waits`.
#pragma once

#include "vgpu/device/block.h"

// Adds the block's live threads to the array `waits`. `loops` has, by rank, the loop in which a
// thread is known to spin, or NULL; it may be NULL itself.
void waits_add(json_t *waits, const struct resident *resident, const struct place *const *loops);
