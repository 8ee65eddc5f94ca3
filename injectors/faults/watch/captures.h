// Streams that are being captured into graphs. Their launches do not run, and a wait in any thread
// can spoil a capture.
#pragma once

#include "injectors/faults/invocation.h"

// After each call but a launch, with its status.
void captures_note(const struct invocation *invocation, int status);

bool captures_begin_with(const struct invocation *invocation);

// It also holds after a stream was destroyed in the middle of one.
bool captures_may_be_open(void);

// Whether this launch, which has succeeded, only went into a graph.
bool captures_hold(const struct invocation *launch);

// Waits for the stream of any other launch, and gives the status. No capture may begin meanwhile.
int captures_wait_beside(const struct invocation *launch);

// Whether the status only tells of a capture that went wrong.
bool captures_explain(int status);
