// A running member's part in the exchange (campaign/batch/exchange.h): it learns what each case of
// its corpus reaches, within a share of its time, and plays a round now and then.
#pragma once

#include "campaign/batch/exchange.h"
#include "campaign/ration.h"
#include "triage/runner.h"

struct sharing {
    struct ledger *ledger; // NULL in a run that is no member, for which all below does nothing
    struct exchange exchange;
    struct runner runner;
    uint64_t cursor; // in the pool
    uint64_t runs;
    struct ration ration;
    double play_at; // by monotonic_seconds
};

// `build` names the target's, and `tend` is as in triage/runner.h.
void sharing_open(struct sharing *sharing, struct ledger *ledger, const char *build,
                  bool (*tend)(void *context, struct error *error), void *context);

// Publishes what it has not yet, if it can.
void sharing_close(struct sharing *sharing);

// Call it often: it decides what is due.
bool sharing_work(struct sharing *sharing, struct error *error);
