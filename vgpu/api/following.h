// For a harness that follows events through a program which knows nothing of it (core/control.h).
#pragma once

#include "core/control.h"
#include "vgpu/api/work.h"

void following_set(const struct control_follower *follower);
void following_begin_event(const struct environment *environment);

// The tag for work that is being queued.
uint32_t following_tag(const struct work *work);

// As work_perform.
bool following_perform(struct work *work);
