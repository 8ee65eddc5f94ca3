// A target that asks again and again whether work is done, and takes an error for "not yet", would
// cost each such input its whole time limit. It is ended as hung long before that.
#pragma once

#include "injectors/faults/invocation.h"

// Until this is first called, nothing is counted. Each call starts the count afresh.
void polling_watch(void);

// After a call has given `status`.
void polling_note(const struct invocation *invocation, int status);
