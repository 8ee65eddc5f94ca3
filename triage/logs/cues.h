// Looks for the cues of all patterns at once, at about the speed of grep. Regular expressions
// then run only near a cue, which is a small part of a large log.
#pragma once

#include "triage/logs/match.h"

#define CUE_SHORTEST 7
#define CUE_LONGEST 64

// The patterns must outlast them.
struct cues *cues_make(const struct patterns *patterns);
void cues_free(struct cues *cues);

// Calls `visit` for each cue that lies in `text` and starts in `part`, give or take three bytes, in
// their order. Parts that adjoin miss none between them. `pattern` is an index.
void cues_scan(const struct cues *cues, struct span text, struct span part,
               void (*visit)(void *context, size_t pattern, const char *place), void *context);
