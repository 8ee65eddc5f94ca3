// Keeps the corpus small. It runs each case once for its features, on host and device, and removes
// those that campaign/cover.h finds spare. What it knows lasts one run, so it is never stale.
#pragma once

#include "campaign/cover.h"
#include "campaign/ledger.h"
#include "triage/runner.h"

struct pruner {
    struct ledger *ledger;
    struct runner runner;
    struct cover cover;
    uint64_t cursor; // in the pool
    uint64_t runs;
    double rests_until; // by monotonic_seconds
};

// `tend` is as in triage/runner.h. Nothing is started while the corpus is small.
void pruner_open(struct pruner *pruner, struct ledger *ledger,
                 bool (*tend)(void *context, struct error *error), void *context);
void pruner_close(struct pruner *pruner);

// Works for a moment, if cases wait and its share of the time allows.
bool pruner_work(struct pruner *pruner, struct error *error);
