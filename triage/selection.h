// Seeds a corpus with the events that matter to a target: those that crash it, and those that reach
// an edge, a level of headroom or a warning that no case there does.
#pragma once

#include "corpus/seeding.h"
#include "triage/target.h"

// {0} is ready.
struct selection {
    uint64_t covering; // events kept for what they add
    uint64_t copies;   // cut down
    json_t *crashes;   // array of the `file`, `event` and `signature` of each event that fails
};

// As seeding_add. It first runs the cases that the folder has. Release the array whatever the
// result.
bool selection_run(struct selection *selection, const struct target *target,
                   struct seeding *seeding, const char *const *paths, size_t path_count,
                   struct error *error);
