// Keeps the corpus small. It runs each case once for its features, on host and device, and removes
// those that campaign/cover.h finds spare. What it knows lasts one run, so it is never stale.
#pragma once

#include "campaign/cover.h"
#include "campaign/ration.h"
#include "triage/runner.h"

// Then its process starts afresh, so a target that leaks does no harm.
#define RUNS_PER_PROCESS 1000

struct pruner {
    struct ledger *ledger;
    struct runner runner;
    struct cover cover;
    uint64_t cursor; // in the pool
    uint64_t runs;
    struct ration ration;
};

// `tend` is as in triage/runner.h. Nothing is started while the corpus is small.
void pruner_open(struct pruner *pruner, struct ledger *ledger,
                 bool (*tend)(void *context, struct error *error), void *context);
void pruner_close(struct pruner *pruner);

// Appends what the host has reached since the last call, from FEATURE_LIMIT on.
void pruner_add_host_features(struct channel_state *state, struct feature_list *features);

// Works for a moment, if cases wait and its share of the time allows.
bool pruner_work(struct pruner *pruner, struct error *error);
