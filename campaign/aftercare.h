// The steps that a campaign takes for each of its buckets, in a fixed order and within a share of
// its time.
#pragma once

#include "campaign/ration.h"
#include "triage/explain.h"

struct aftercare {
    struct ledger *ledger;
    bool (*tend)(void *context, struct error *error);
    void *context;
    double deadline; // after which `tend` will end a step, by monotonic_seconds; the caller sets it
    bool stopped;    // by `tend`

    json_t *taken;                // the steps of this run, each with the reproducer that it had
    size_t turns[SEVERITY_COUNT]; // of the buckets
    struct ration ration;

    struct explainer explainer;
};

// `tend` is as in triage/runner.h. Nothing is started or written before the first step.
void aftercare_open(struct aftercare *aftercare, struct ledger *ledger,
                    bool (*tend)(void *context, struct error *error), void *context);
void aftercare_close(struct aftercare *aftercare);

// Takes the steps that are due for one bucket, if the share allows. A step that fails says so on
// standard error; false means that `tend` did, or that the campaign cannot be read.
bool aftercare_work(struct aftercare *aftercare, struct error *error);

// Takes all that are due, until `tend` ends that.
bool aftercare_finish(struct aftercare *aftercare, struct error *error);
