// Injected faults inside the device. The layer of faults (core/injection.h) says at which call one
// is due; it then goes with whatever work that call queues, and lands when the work is done.
#pragma once

#include "core/injection.h"
#include "vgpu/codegen/prelude/abi.h"

// One for each action, with no fault where there is none.
struct strikes {
    struct strike of[FAULT_ACTION_COUNT];
    uint64_t results_left; // until one is flipped; 0 before the count has begun
};

// Those of this thread's call, or NULL. The API sets it.
extern _Thread_local struct strikes *offered_strikes;

// Around the work, for which `strikes` may be NULL.
void strikes_begin_work(struct strikes *strikes);
void strikes_end_work(void);

// If the work in hand, or else the call, has a strike of this action, it lands now and is used up.
bool strikes_land(enum fault_action action, struct strike *strike);

// What memory that is taken now is to hold.
enum fill strikes_fill(void);

// Whether any launch of this kernel may have a result flipped.
bool strikes_may_flip(const char *kernel);

// The service for kernels that may: the bits to flip in a result of this width, nearly always none.
uint64_t strikes_flip_result(struct thread *thread, uint32_t width);
