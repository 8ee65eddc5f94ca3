// A chip has no coverage counters. There the engines are guided by counts instead: the width of
// each launch, and what each stage of the result holds (core/features.h).
#pragma once

#include <stdint.h>

// Hands the engine a window of counters, before any fork server starts.
void count_map_attach(void);

void count_map_raise(uint32_t feature);
