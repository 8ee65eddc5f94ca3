// Puts a race into words: both accesses, the variable or allocation, and what is missing.
#pragma once

#include "vgpu/checks/shadow.h"

struct race {
    const struct thread *thread; // which makes the access `now`
    struct record now, earlier;
    bool writes, wrote;
    bool harmless; // the value is the same in either order
    const uint8_t *at;
    uint64_t address; // 0 in shared memory
};

void race_report(const struct race *race);
