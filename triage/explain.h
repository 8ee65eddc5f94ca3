// Replays a reproducer across schedules, fills, fusing and the serial build.
#pragma once

#include "triage/explanation.h"
#include "triage/runner.h"

// With a target and nothing else, it is ready, and starts its processes when it must. The caller
// may set the runner's `tend` and `context`.
struct explainer {
    const struct target *target;
    struct target plain; // the same, without faults of its own
    struct runner runner;
};

// An input in the environment in which it has shown a finding. A promoted warning counts as shown
// only where the failure of its proof is.
struct sample {
    const struct input *input;
    const struct finding *finding;
    const struct proof *proof; // or NULL
};

// No run begins after this many seconds, which leave compiling out. If a run fails, what was learnt
// until then stands; free the explanation whatever the result.
bool explain(struct explainer *explainer, const struct sample *sample, double seconds,
             struct explanation *explanation, struct error *error);

void explainer_close(struct explainer *explainer);
