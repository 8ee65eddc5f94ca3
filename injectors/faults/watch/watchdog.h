// Nothing but the end of its process stops a kernel on a chip. So a thread tells of a launch that
// outlasts WATCHDOG_VARIABLE as a hang, and kills the process.
#pragma once

#include "injectors/faults/watch/overhear.h"

// Around the wait for one launch at a time. Both are lent until then; `kernel` may be NULL.
void watchdog_arm(const char *kernel, struct overhearing *overhearing);
void watchdog_disarm(void);
