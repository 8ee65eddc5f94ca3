// Faults in a test's own process.
#pragma once

#include "core/injection.h"
#include "tests/vgpu/api.h"

extern const struct injector quench_injector_1;

// A bit for each fault that has fired since `inject`.
extern _Atomic unsigned fired;

// Resets the device and starts an input with these faults.
void inject(const char *words);
