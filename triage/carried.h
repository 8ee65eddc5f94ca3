// The libraries that a target or program has brought along into a bundle.
#pragma once

#include "core/file.h"

// Theirs is a folder beside the file, with this after its name. The bundle's own is in lib/quench.
#define CARRIED_ENDING ".libraries"
#define SHARED_LIBRARIES "libraries"

// If `file` has such a folder, makes the changes to the environment (core/process.h) lead the
// loader there.
bool carried_environment(const char *file, struct path_list *changes, struct error *error);
