// What a fuzzing engine learns from the device: the edges taken, the operands compared, and how
// full each buffer got. A listener hears of the first and the last too, as features.
#pragma once

#include "vgpu/device/program.h"

// Both engines fix their maps early, so this must run in a constructor.
void feedback_attach(void);

void feedback_begin_launch(const struct kernel *kernel);
void feedback_end_launch(const struct kernel *kernel);
void feedback_headroom(const struct kernel *kernel, uint32_t site, struct fullness fullness);

// For each piece of work that the host queues, and each of its waits, which have no stream.
void feedback_step(uint64_t identity, const void *stream);

// Takes from the comparison's quota.
void feedback_compare(struct comparison *comparison, uint32_t size, uint64_t left, uint64_t right);
