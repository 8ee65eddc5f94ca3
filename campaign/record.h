// This run's entry among those of triage/runs.h: its build, settings and seeds, and how it ended.
#pragma once

#include "campaign/build.h"

struct record {
    json_t *json;
    uint64_t number;
};

// Writes it. If the build is not the last run's, it says so and starts afresh (campaign/build.h);
// otherwise the last run's refusal is the ledger's too. Close the record whatever the result.
bool record_open(struct record *record, struct ledger *ledger, const struct build *build,
                 struct runner *runner, struct error *error);

// Once the seeds are in the corpus.
bool record_add_seeds(struct record *record, const struct ledger *ledger, struct error *error);

// `failure` is NULL if there was none.
bool record_end(struct record *record, const struct ledger *ledger, const char *ending,
                const struct error *failure, struct error *error);

void record_close(struct record *record);
