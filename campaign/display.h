// A running campaign on standard error: on a terminal one live line, and otherwise a plain line
// now and then.
#pragma once

#include "triage/store.h"

// From now on the plain lines also go to this file, each with its date; NULL ends that.
void display_keep_log(const char *path);

// A log that has grown too long moves to PATH.old. Whoever writes it must do so by appending.
bool display_bound_log(const char *path, struct error *error);

// A line that stays.
void display_line(const char *format, ...) PRINTF_LIKE(1);

// One for the log alone.
void display_log(const char *text);

// Call it about once a second: it decides when to speak.
void display_progress(const struct progress *progress, size_t bucket_count, uint64_t disk_bytes);

// Takes the live line away.
void display_clear(void);
