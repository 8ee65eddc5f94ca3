// A framework job behind a runner: inputs go in as batches, and each gets a verdict of its own.
#pragma once

#include "triage/jobs/pass.h"

// Within these, a batch is as large as the caller makes it.
#define BATCH_MAX_EVENTS 262144
#define BATCH_MAX_BYTES ((size_t)512 << 20)

enum rigour {
    // Every error ends the pass, and is confirmed.
    RIGOUR_EXACT,
    // Where a pass is dear, the job is kept from learning of known errors. A finding is confirmed
    // until it has a reproducer. A verdict has only the features that no clean input had before.
    RIGOUR_FUZZING,
    // The same, but nothing is confirmed that a progress line points to.
    RIGOUR_SCREENING,
};

struct job_reproducer {
    char *signature;
    enum severity severity;
    struct input input; // with the predecessors that it needs; empty until it is confirmed
    char *event;        // the guilty one
    uint64_t sightings;
};

struct framework {
    struct job_session session;
    // Lent, or NULL: all that matters is which inputs show this signature, and not on which event.
    const char *sought;

    uint32_t doubt;       // of the last pass
    double event_seconds; // of all batches, without their start-up

    struct job_reproducer *reproducers;
    size_t reproducer_count;
    struct feature_set seen;
    size_t stride; // inputs in the next batch, at most
    bool has_warned;
};

// Sets the runner's `framework`, unless it has one. It starts nothing yet.
bool framework_open(struct runner *runner, struct error *error);
void framework_close(struct framework *framework);

// Runs a batch, and fills in the verdicts of the first `settled` inputs, which is at least one
// unless it fails. The verdicts must be {0}; free them all whatever the result.
bool framework_advance(struct runner *runner, enum rigour rigour, const struct input *inputs,
                       size_t count, struct verdict *verdicts, size_t *settled,
                       struct error *error);

// The same until all are settled.
bool framework_run(struct runner *runner, enum rigour rigour, const struct input *inputs,
                   size_t count, struct verdict *verdicts, struct error *error);

// With the smallest case that was confirmed to show the finding, lent until the next batch; or
// NULL.
const struct job_reproducer *framework_reproducer(const struct framework *framework,
                                                  const struct finding *finding);
