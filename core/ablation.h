// Parts of the fuzzer that can be switched off, to measure what each is worth.
#pragma once

#include <stdbool.h>

// Names from the list below, parted by commas.
#define WITHOUT_VARIABLE "QUENCH_WITHOUT"

enum ablation {
    WITHOUT_HEADROOM,    // "headroom": the engines do not hear how full the buffers get
    WITHOUT_ENVIRONMENT, // "environment": schedule, fill, fusing, faults and capacities stay
    WITHOUT_MUTATOR,     // "mutator": the engines mutate a case as they would any bytes
    ABLATION_COUNT
};

bool ablation_is_on(enum ablation ablation);
