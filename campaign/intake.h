// The findings that pass through a worker's channel, into its account and the ledger.
#pragma once

#include "campaign/worker.h"

// Takes the reports of a running engine, and tells it which errors are known and which warnings
// want an input.
bool intake_receive(struct worker *worker, struct error *error);

// The same for the channel of an engine that is gone, which may be that of an earlier run. The
// input that was in flight counts if it had crashed or passed a limit by then.
bool intake_receive_last(struct worker *worker, const char *folder, struct error *error);

bool intake_tell_signatures(struct worker *worker, struct error *error);

// Moves the sightings that the target only counted into their buckets.
bool intake_empty_tallies(struct worker *worker, struct error *error);
