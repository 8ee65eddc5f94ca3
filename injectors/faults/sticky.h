// An error that the device has met, and that the host learns of later. From then on it ends every
// call in every thread.
#pragma once

#include "injectors/faults/invocation.h"

// These three need the layer's lock. The second comes before any faults of the call, and gives the
// error that the call must return, or 0.
void sticky_inject(const struct fault *fault);
int sticky_follow(const struct invocation *invocation);
void sticky_restart(void);

// Without the lock, for a call that gives the error. The program will take its work for ended and
// release what that uses, so it really must have ended.
void sticky_end_work(const struct invocation *invocation);

// Passes on a call that queues a host function, which may lie behind the error in its stream.
int sticky_queue_callback(struct invocation *invocation);
