// What the harness needs of the code under test. A binary holds one target.
#pragma once

#include "core/error.h"

#include <quench/event.h>

// The detectors whose FEDs it reads (enum detector_set): mutators leave the others alone.
extern const unsigned target_detectors;

// Once, before any input. `defects` is a list parted by commas, or "all"; either may be NULL.
bool target_open(const char *defects, const char *conditions_folder, struct error *error);

// After each input, also one that ended in a device fault: forgets it.
void target_reset(void);

// Runs one event and waits for it. False if a CUDA call failed.
bool target_run(const struct quench_event *event, struct error *error);
