// AFL++'s coverage map. Linking this also holds its fork server back until __afl_manual_init, so
// that the map can grow and the kernels can be loaded first.
#pragma once

#include <stdbool.h>

// Call it once, after the code under test is loaded and before the fork server starts.
void afl_map_open(void);

// Around each input. One that is not `wanted` shows no coverage, which keeps it out of the queue.
void afl_map_begin_input(void);
void afl_map_end_input(bool wanted);
