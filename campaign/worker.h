// One engine, kept running: fed from the corpus, emptied of its reports and cases, and started
// again when it ends, stalls or grows too large.
#pragma once

#include "campaign/feed.h"
#include "campaign/vitals.h"
#include "triage/history.h"

// Set by a batch task: a folder on its node, for the scratch folders of this run alone.
#define SCRATCH_VARIABLE "QUENCH_TASK_SCRATCH"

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
    struct feed feed;
    struct vitals vitals;
    double stop_by;         // once it has been asked to; else 0
    bool refused;           // the virtual GPU has refused an input
    bool crashed;           // it has reported an error
    size_t signatures_told; // how many of the ledger's its channel knows
    uint64_t inputs, launches, repeats,
        glances; // of the channel's counts, those in the account already

    double first_started;      // in this run, like the next; or 0
    double rated;              // when the rate was last taken
    uint64_t rated_executions; // by then
    unsigned failures;         // short runs in a row that ended for no reason we know
};

// Fails as unsupported if the engine, or the target's program for it, is missing.
bool worker_check(const struct engine *engine, const struct target *target, struct error *error);

// Takes in whatever a killed command left in this worker's scratch folder. The worker must not
// move afterwards. Close it whatever the result.
bool worker_open(struct worker *worker, struct ledger *ledger, const struct engine *engine,
                 const char *name, struct error *error);

// Call it several times a second. It starts the engine whenever none runs.
bool worker_tend(struct worker *worker, struct error *error);

// Exchanges cases, saves the account, and bounds what the engine has written. Call it about once a
// second.
bool worker_save(struct worker *worker, struct error *error);

// Ends the engine, if it runs, and keeps what it found. The first only asks, so that many can end
// at once.
void worker_ask_to_stop(struct worker *worker);
bool worker_stop(struct worker *worker, struct error *error);

void worker_close(struct worker *worker);
