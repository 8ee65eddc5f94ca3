// What the database remembers of each bucket. Call these within a transaction.
#pragma once

#include "triage/database/database.h"
#include "triage/dossier.h"

// The newest that are kept of one bucket for one target. The best is kept besides.
#define REPRODUCERS_KEPT 8

// Adds what is new in the dossier. `added` gets, by each bucket's id, the sightings that were.
void records_import(struct database *database, const struct dossier *dossier, json_t *added);

// Replaces the dossier's buckets by all in the database that its policy shows, with all their
// reproducers.
void records_recall(struct database *database, struct dossier *dossier, struct policy *policy);

// Gives each bucket its `record`, and the stored reproducers to one that has none.
void records_annotate(struct database *database, struct dossier *dossier, const json_t *added);

// `id` may be any start of one that fits no other. A NULL note or link leaves what is there, and
// "-" removes it.
void records_mark(struct database *database, const char *id, const char *state, const char *note,
                  const char *link);

// Sets the states that follow from each bucket's `verification`, whose result it may make "back".
void records_apply_verification(struct database *database, struct dossier *dossier);
