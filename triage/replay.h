// Runs every event of some files through a target, whatever it finds on the way.
#pragma once

#include "triage/experiment.h"
#include "triage/firings.h"
#include "triage/target.h"

struct replay {
    // Set these, and leave the rest zero.
    const struct policy *policy;
    uint64_t schedules;    // as in triage/experiment.h, for each input
    struct oracle *oracle; // likewise
    bool explains;         // the first input that shows each signature
    void *context;

    // May change the environment of each input.
    bool (*adjust)(void *context, struct environment *environment, struct error *error);

    // Gets what each input showed, with `input` set. True if that calls for EXIT_FINDINGS.
    bool (*tell)(void *context, const struct experiment *experiment);

    json_t *unreadable; // array, as in triage/inputs.h
    bool takes_bytes;   // so that each file counts as one event
    uint64_t events;    // like the launches, of each input's first run
    uint64_t launches;
    struct firings firings;
    enum exit_status status; // the worst that the findings and the bad files call for
};

// False if it could not go through all files. What it found until then stands. The caller takes
// over the array and the firings whatever the result.
bool replay_run(struct replay *replay, const struct target *target, const char *const *paths,
                size_t path_count, struct error *error);
