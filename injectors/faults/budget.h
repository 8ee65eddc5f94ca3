// Memory that runs out: what the program has taken since its input began, over all devices.
// The layer's lock guards it.
#pragma once

#include "injectors/faults/invocation.h"

// Whether this allocation would go past the limit of a FAULT_MEMORY or FAULT_PINNED.
bool budget_exceeded(const struct invocation *invocation, const struct fault *fault);

// Before a release is passed on, since another thread may then be given the same address.
void budget_note_release(const struct invocation *invocation);
void budget_note_allocation(const struct invocation *invocation);

// If the call has asked how much device memory there is, keeps the answer within the limit.
void budget_bound_answer(const struct invocation *invocation, const struct fault *fault);

void budget_forget(void);
