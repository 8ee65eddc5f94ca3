// Fills in a sighting: the run and the event, the module, the release, the host and the time.
#pragma once

#include "triage/logs/match.h"
#include "triage/sighting.h"

// Takes whatever the match has, in place of what was known.
void context_take(struct sighting *sighting, const struct match *match);

// Takes the last match of each pattern of the role, in the order in which they stand.
void context_read(struct sighting *sighting, const struct patterns *patterns, enum role role,
                  struct span text);

// Takes what holds for a whole log, where it is not known yet, and frees `other`.
void context_complete(struct sighting *sighting, struct sighting *other);
