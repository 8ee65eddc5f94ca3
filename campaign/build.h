// Which build of its target a campaign runs, and what becomes of its knowledge when that changes.
#pragma once

#include "campaign/ledger.h"
#include "triage/runner.h"

#include <sys/stat.h>

struct build {
    char *path; // of the target's library or program
    struct stat status;
    char hash[17];
};

// Free the build whatever the result.
bool build_read(struct build *build, const struct target *target, struct error *error);
void build_free(struct build *build);

// Whether the file has been touched since. It is cheap to ask.
bool build_has_changed(const struct build *build);

// Returns once the file has been left alone for a moment, or has stayed away for long.
void build_wait_for_rest(const struct build *build);

// For a new build: forgets the home's coverage and explanations, and replays its buckets. What no
// longer shows moves to retired/RUN there, and such signatures join the array `retired`. If this is
// cut short, it can be done again.
bool build_start_afresh(struct ledger *ledger, struct runner *runner, uint64_t run, json_t *retired,
                        struct error *error);
