// Where kernels run. Anywhere but on the virtual GPU, the watch (injectors/faults/watch) stands
// above the runtime and tells of what a chip shows: a sticky error, and an assertion's line.
#pragma once

#include <stdbool.h>

// In a rehearsal the virtual GPU plays a bare device beneath the watch, and reports nothing itself.
enum venue { VENUE_VIRTUAL, VENUE_GPU, VENUE_REHEARSAL, VENUE_COUNT };

// As the `device` of a finding or a document has them.
extern const char *const venue_names[VENUE_COUNT];

// What the command sets for a target: one of those names, and the milliseconds after which a kernel
// counts as hung.
#define VENUE_VARIABLE "QUENCH_VENUE"
#define WATCHDOG_VARIABLE "QUENCH_WATCHDOG"

// The layer of faults exports a `struct control` (core/control.h) under this name. It has no
// `set_checks`, `follow` or `begin_event`.
#define WATCH_SYMBOL "quench_watch_1"

// NULL, and any other name, is the virtual GPU.
enum venue venue_named(const char *name);

// By VENUE_VARIABLE.
enum venue venue_of_process(void);

// For a person, after "on".
const char *venue_words(enum venue venue);

// Whether a handle of dlopen is for one of the virtual GPU's libraries.
bool venue_library_is_virtual(void *library);
