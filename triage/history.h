// What a report draws of a campaign: each worker's coverage over time, and how full the buffers
// got. A worker keeps both in its history.json, which docs/campaigns.md describes.
#pragma once

#include "core/gauge.h"
#include "triage/store.h"

#define HISTORY_VERSION 1

// Past this many samples, a history is thinned to half.
#define HISTORY_SAMPLES 512

struct history {
    json_t *samples;  // array of [seconds, executions, edges]
    json_t *headroom; // object: a name for an access, to its record
    bool changed;     // since it was written
};

// A missing file is an empty history. Free it whatever the result.
bool history_read(const char *worker_folder, struct history *history, struct error *error);

// Does nothing if it has not changed.
bool history_write(const char *worker_folder, struct history *history, struct error *error);

bool history_remove(const char *worker_folder, struct error *error);

// A sample is kept only if the coverage has grown.
void history_add_sample(struct history *history, const struct progress *progress);
void history_add_gauges(struct history *history, const struct gauge table[GAUGE_SLOTS]);

void history_free(struct history *history);

// Adds to `campaign` the `coverage` of each worker, and the `headroom` over all, fullest first.
bool history_gather(const struct store *store, json_t *campaign, struct error *error);
