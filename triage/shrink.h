// The search for a smaller input, apart from how one is judged. It takes runs of parts away, from
// all of a kind down to one, until no cut (corpus/cuts/cuts.h) and no plainer environment will do.
#pragma once

#include "corpus/cuts/cuts.h"

enum trial { TRIAL_LOST, TRIAL_KEPT, TRIAL_STOP };

// Many candidates at once, the best first.
struct screening {
    const struct input *candidates;
    size_t count;
    bool is_exact; // else `may_show` can be wrong about any, provided that it is true of some

    // The answer, which starts as zeros.
    size_t tried; // so many of the first; fewer than all only if one of them may show the fault
    bool *may_show;
};

struct shrink {
    const struct cabling *cabling;
    void *context;

    // Says whether a candidate still shows the fault. None is given twice. `parts` names the cut.
    enum trial (*judge)(void *context, const struct input *candidate, const char *parts);

    // For a target whose every call is dear: only what passes this comes before the judge. False
    // stops the search. It may be NULL.
    bool (*screen)(void *context, struct screening *screening);

    // Whether the target can be given a candidate at all. It may be NULL.
    bool (*admits)(const struct input *candidate);
};

// Replaces `best` by each candidate that is kept. False if the judge stopped it.
bool shrink_input(const struct shrink *shrink, struct input *best);
