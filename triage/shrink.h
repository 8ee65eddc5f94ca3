// The search for a smaller input, apart from how one is judged. It takes runs of parts away, from
// all of a kind down to one, until no cut (corpus/cuts/cuts.h) and no plainer environment will do.
#pragma once

#include "corpus/cuts/cuts.h"

enum trial { TRIAL_LOST, TRIAL_KEPT, TRIAL_STOP };

struct shrink {
    const struct cabling *cabling;
    void *context;

    // Says whether a candidate still shows the fault. None is given twice. `parts` names the cut.
    enum trial (*judge)(void *context, const struct input *candidate, const char *parts);
};

// Replaces `best` by each candidate that is kept. False if the judge stopped it.
bool shrink_input(const struct shrink *shrink, struct input *best);
