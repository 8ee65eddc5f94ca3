// The faults of the run, how far each has counted, and what they make of a call. This holds the
// layer's lock, and never while the library below is called.
#pragma once

#include "core/injection.h"
#include "injectors/faults/slowness.h"

// False if there is nothing to inject or to record.
bool plan_is_active(void);

struct fate {
    int failure; // the error to give, or 0
    bool is_sticky;
    struct holdup holdup;
    struct strike strikes[MAX_FAULTS]; // for the virtual GPU
    size_t strike_count;
};

// Counts the call. Sets its `occurrence`, and its `kernel` if that matters.
void plan_decide(struct invocation *invocation, struct fate *fate);

// After the call has succeeded.
void plan_note_success(const struct invocation *invocation);

// The error that a fault gave this thread's latest failed call of the runtime, until it is fetched.
int *plan_last_error(void);
