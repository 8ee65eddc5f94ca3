// Streams, events, callbacks and devices that answer late or never. The work is done as usual; the
// host is kept from learning of it. Times are microseconds on the monotonic clock.
#pragma once

#include "injectors/faults/invocation.h"

// What a call must wait for; 0 or a time past for nothing.
struct holdup {
    uint64_t answer;   // before it is passed on
    uint64_t callback; // before its host function is called
    bool not_ready;    // it only asks, and the answer is no
};

// These three need the layer's lock. The second comes after any faults of the call.
void slowness_inject(const struct invocation *invocation, const struct fault *fault);
struct holdup slowness_follow(const struct invocation *invocation);
void slowness_restart(void);

// Does the waiting, without the lock.
void slowness_serve(const struct invocation *invocation, struct holdup holdup);

// Ends all waits, until the next restart.
void slowness_relent(void);
