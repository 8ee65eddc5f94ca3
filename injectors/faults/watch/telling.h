// Where what the watch sees goes: to a harness that listens, else to the journal.
#pragma once

#include "core/control.h"

void tell_listener(const struct control_listener *given);

// Takes the finding over, and gives it its device and its signature.
void tell_finding(struct finding finding);

// Why the run cannot count. A harness ends the process.
void tell_refusal(const char *format, ...) PRINTF_LIKE(1);

// Call it for one launch at a time.
void tell_launch(const char *kernel, uint32_t feature);

// At exit, with the number of things that were never given back.
void tell_end(uint64_t loans);
