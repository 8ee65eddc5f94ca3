// Finds the faults of a device that reports none itself (core/venue.h). It waits for each launch,
// one at a time, so an error that surfaces there is that launch's.
#pragma once

#include "injectors/faults/invocation.h"

bool watch_is_on(void);

// Makes the call, and gives its status. A launch that faults has still succeeded.
int watch_pass_on(const struct invocation *invocation);
