// Runs every event of some files through a target, whatever it finds on the way.
#pragma once

#include "triage/firings.h"
#include "triage/target.h"

// {0} is ready for replay_run.
struct replay {
    FILE *text; // gets each finding as it is made; or NULL

    json_t *findings;   // array of finding_to_json
    json_t *unreadable; // array, as in triage/inputs.h
    bool takes_bytes;   // so that each file counts as one event
    uint64_t events;
    uint64_t launches;
    struct firings firings;
    enum exit_status status; // the worst that the findings and the bad files call for
};

// False if it could not go through all files. What it found until then stands. The caller takes
// over the two arrays and the firings whatever the result.
bool replay_run(struct replay *replay, const struct target *target, const char *const *paths,
                size_t path_count, struct error *error);
