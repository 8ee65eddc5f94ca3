// The latest trial of each bucket on a GPU, and in a rehearsal (triage/gpu/confirm.h). Call these
// within a transaction.
#pragma once

#include "triage/database/database.h"
#include "triage/dossier.h"

// Those that could not be tried are left out.
void gpu_trials_store(struct database *database, enum venue venue, json_t *trials);

// For a sighting on a GPU, which confirms a bucket as a trial would.
void gpu_trials_note_sighting(struct database *database, const char *id);

// Sets the marks of the dossier's buckets, which have been started.
void gpu_trials_recall(struct database *database, struct dossier *dossier);
