// The records of a campaign's runs: runs/N.json in a home (triage/store.h), with N from 1.
// docs/campaigns.md names their members.
#pragma once

#include "triage/store.h"

#define RUN_VERSION 1

// Before the first run, they are NULL and 0.
bool runs_read_latest(const char *home, json_t **record, uint64_t *number, struct error *error);

bool runs_write(const char *home, uint64_t number, const json_t *record, struct error *error);

// What the virtual GPU refused of the build that any home ran last, to free(); or NULL.
bool runs_find_refusal(const struct store *store, char **refusal, struct error *error);
