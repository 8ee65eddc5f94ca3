// The workers of one run: which engines they drive, and what is done to all of them at once.
#pragma once

#include "campaign/worker.h"

// {0} has no worker.
struct crew {
    struct worker *workers;
    size_t count;
};

// Whether the chosen engines suit the target and are installed, and the workers fit on the disk.
bool crew_check(const struct campaign_settings *settings, struct error *error);

// Takes in what the workers of a killed run have left behind. They may not be those of this one.
bool crew_recover(struct ledger *ledger, struct error *error);

// Close the crew whatever the result, and stop it before that.
bool crew_open(struct crew *crew, struct ledger *ledger, struct error *error);
void crew_close(struct crew *crew);

// As in campaign/worker.h. The second also brings the edges and rates into `total`.
bool crew_tend(struct crew *crew, struct error *error);
bool crew_save(struct crew *crew, struct progress *total, struct error *error);
bool crew_stop(struct crew *crew, struct error *error);

// Over all runs.
uint64_t crew_executions(const struct crew *crew);

// Whether any has launched a kernel, in any run on this build.
bool crew_has_launched(const struct crew *crew);
