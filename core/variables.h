// The environment of a process into which we were preloaded.
#pragma once

#include <stdbool.h>

// For use before main. bash has its own setenv, and after a call that early its getenv finds no
// other variable. This one always takes the C library's.
bool variable_set_early(const char *name, const char *value);
