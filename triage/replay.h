// Runs every event of some files through a target, whatever it finds on the way. A case is an input
// by itself. The events of raw data run as a job would run them (triage/sequence.h), and so do all
// the files that one process has left in a folder.
#pragma once

#include "triage/experiment.h"
#include "triage/firings.h"
#include "triage/target.h"

struct replay {
    // Set these, and leave the rest zero.
    const struct policy *policy;
    uint64_t schedules;     // as in triage/experiment.h, for each input
    struct oracle *oracle;  // likewise; only with one job
    bool explains;          // the first input of each job that shows each signature
    unsigned jobs;          // at least 1
    const char *folder;     // gets a reproducer of each guilty event; or NULL
    const char *collection; // as in corpus/reader.h
    void *context;

    // May change the environment of each input. Several threads call it at once.
    bool (*adjust)(void *context, struct environment *environment, struct error *error);

    // Gets what each input showed, with `input` set, in the order of the files however many jobs
    // there are. True if that calls for EXIT_FINDINGS.
    bool (*tell)(void *context, const struct experiment *experiment, bool of_raw_data);

    json_t *unreadable; // array, as in triage/inputs.h
    json_t *notices;    // as in corpus/notices.h
    json_t *guilty;   // array, as in triage/guilty.h; `finding` counts those that the policy shows
    json_t *silent;   // array of the files of an error stream in which no event failed
    bool takes_bytes; // so that each file counts as one event
    uint64_t events;  // like the launches, of each input's first run
    uint64_t launches;
    struct firings firings;
    enum exit_status status; // the worst that the findings and the bad files call for
};

// False if it could not go through all files. What it found until then stands. Free the replay
// whatever the result.
bool replay_run(struct replay *replay, const struct target *target, const char *const *paths,
                size_t path_count, struct error *error);
void replay_free(struct replay *replay);
