// Replays the stored reproducers against the present build.
#pragma once

#include "triage/dossier.h"

// Other schedules that a reproducer must pass too: if its fault may depend on them, and if not.
#define VERIFY_SEARCH 100
#define VERIFY_GLANCE 4

// The target that takes the place of a stored one.
struct replacement {
    char *stored; // its name, or the last part of its path; NULL if all reproducers have one target
    const char *name;
};

struct verify_settings {
    struct replacement *replacements;
    size_t replacement_count;
    const char *defects; // in place of the stored ones, with "" for none; or NULL
    uint64_t schedules;  // in place of both numbers above; or 0
    double seconds;      // the limit for one input; or 0
};

// Gives each bucket a `verification`: the `result` ("present", "fixed" or "unverified"), a `detail`
// and the number of `runs`. False only for bad settings or an interruption.
bool verify_dossier(struct dossier *dossier, const struct verify_settings *settings,
                    struct error *error);
