// The driver's functions by name. One name stands for several revisions, as CUDA has changed it.
#pragma once

#include <stdbool.h>

bool revision_exists(const char *name);

// The latest that CUDA had by `version`; its form for the per-thread stream if that is wanted and
// there is one. NULL if there is none.
void *revision_find(const char *name, unsigned version, bool per_thread);
