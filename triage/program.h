// Runs any CUDA program on the virtual GPU, and gathers what was seen there.
#pragma once

#include "core/journal.h"

struct program_settings {
    const char *const *arguments; // ends with NULL
    uint64_t schedule_seed;
    uint64_t step_budget; // 0 for the default
};

struct program_run {
    struct journal journal; // with a finding for a crash of the host that nothing else explains
    int status;             // as a shell gives it
};

// The program shares our standard streams. Free the journal whatever the result.
bool program_run(const struct program_settings *settings, struct program_run *run,
                 struct error *error);
