// A campaign's experiments (triage/experiment.h) on its warnings and with the oracle, within a
// share of its time.
#pragma once

#include "campaign/ration.h"
#include "triage/runner.h"

struct laboratory {
    struct account account;
    struct runner runner;
    struct ration ration;
    bool warned; // of a target that does not repeat itself

    struct oracle oracle;
    json_t *compared; // the names of the cases that it has had in this run
    bool oracle_is_next;
};

// `tend` is as in triage/runner.h. Nothing is started or written before the first experiment.
void laboratory_open(struct laboratory *laboratory, struct ledger *ledger,
                     bool (*tend)(void *context, struct error *error), void *context);
void laboratory_close(struct laboratory *laboratory);

// Makes one experiment, if an input waits for it and the share allows. What it has found is kept
// even if it is cut short.
bool laboratory_work(struct laboratory *laboratory, struct error *error);
