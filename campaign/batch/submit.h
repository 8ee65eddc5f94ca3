// Hands a campaign to a batch system.
#pragma once

#include "campaign/batch/order.h"

// Checks all that can be checked here, makes the campaign, and writes the submission's folder. On
// failure it leaves no such folder.
bool submit_prepare(struct order *order, bool dry_run, struct error *error);

// Submits the tasks, and then the merge.
bool submit_jobs(struct order *order, struct error *error);

// Prints the files, and the commands that would submit them.
bool submit_show(const struct order *order, FILE *stream, struct error *error);
