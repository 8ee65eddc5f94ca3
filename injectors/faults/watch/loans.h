// Counts the allocations, streams and events that the program holds.
#pragma once

#include "injectors/faults/invocation.h"

// After a call has succeeded.
void loans_note(const struct invocation *invocation);

uint64_t loans_count(void);
