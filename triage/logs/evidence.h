// What one match in a log says about a crash, and which of several is the first cause.
#pragma once

#include "triage/logs/excerpt.h"
#include "triage/logs/frames.h"
#include "triage/logs/reader.h"

// {0} is none.
struct evidence {
    const struct pattern *pattern;
    uint64_t position; // orders the evidence of a log
    struct finding finding;
    char *values; // the end of an assertion that differs from one failure to the next
    char *text;   // all that an exception says
    struct frames frames;
    struct sighting sighting;
};

// Adds to `evidence->sighting`, which has what the log said before the excerpt.
void evidence_read(struct evidence *evidence, const struct patterns *patterns,
                   const struct excerpt *excerpt, const struct match *match);

// `first` has the first evidence of each role up to ROLE_BLAME, and may lose parts to the crash.
// False if there is no crash.
bool evidence_conclude(struct evidence *first, const struct patterns *patterns, bool trusts_stack,
                       struct crash *crash);

void evidence_free(struct evidence *evidence);
