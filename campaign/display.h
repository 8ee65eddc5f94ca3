// A running campaign on standard error: on a terminal one live line, and otherwise a plain line
// now and then.
#pragma once

#include "triage/store.h"

// A line that stays.
void display_line(const char *format, ...) PRINTF_LIKE(1);

// Call it often: it decides when to speak.
void display_progress(const struct progress *progress, size_t bucket_count);

// Takes the live line away.
void display_clear(void);
