// The device lines of a running campaign. All its processes add to one set of counters, which the
// supervisor joins to those of earlier runs and saves (triage/coverage/stored.h).
#pragma once

#include "triage/coverage/counting.h"
#include "triage/store.h"

struct lines {
    struct counting counting;  // open it before any target starts
    const struct store *store; // once it is open
    json_t *heading, *earlier;
    double due; // the next save, by monotonic_seconds
};

// `build` names the target's. Close it whatever the result.
bool lines_open(struct lines *lines, const struct store *store, const char *build,
                struct error *error);

// Saves if that is due. Call it often.
bool lines_tend(struct lines *lines, struct error *error);

// With the targets gone, saves and writes the lcov file. It does nothing unless it was opened.
bool lines_finish(struct lines *lines, struct error *error);

void lines_close(struct lines *lines);
