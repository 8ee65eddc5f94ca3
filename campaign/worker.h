// One engine, kept running: started from the whole corpus, emptied of its reports, and started
// again when it ends.
#pragma once

#include "campaign/engine.h"
#include "campaign/ledger.h"
#include "core/process.h"
#include "triage/history.h"

struct worker {
    const struct engine *engine;
    struct account account;
    struct history history;
    char *scratch;
    char *log;
    struct channel channel;
    struct process process;

    // Of the present start.
    double started;
    bool crashed;              // it has reported an error
    size_t signatures_told;    // how many of the ledger's its channel knows
    uint64_t inputs, launches; // of the channel's counts, those in the account already

    unsigned failures; // short runs in a row that ended for no reason we know
};

// Fails as unsupported if the engine, or the target's program for it, is missing.
bool worker_check(const struct engine *engine, const struct target *target, struct error *error);

// Takes in whatever a killed command left in this worker's scratch folder. Close the worker
// whatever the result.
bool worker_open(struct worker *worker, struct ledger *ledger, const struct engine *engine,
                 const char *name, struct error *error);

// Call it several times a second. It starts the engine whenever none runs.
bool worker_tend(struct worker *worker, struct error *error);

// Saves the account, and bounds what the engine has written. Call it about once a second.
bool worker_save(struct worker *worker, struct error *error);

// Ends the engine, if it runs, and keeps what it found.
bool worker_stop(struct worker *worker, struct error *error);

void worker_close(struct worker *worker);
