// The cases that pass between the corpus and one start of an engine, in both directions.
#pragma once

#include "campaign/engine.h"
#include "campaign/ledger.h"

struct feed {
    // Set these, and leave the rest zero.
    const struct engine *engine;
    struct account *account;
    const char *scratch;

    json_t *queue; // each name in the engine's queue: true once it is taken, else its last size

    size_t first_count;      // of the cases that it started from
    uint64_t first_arrivals; // of the pool by then
    uint64_t cursor;         // in the pool
    uint64_t offered, taken; // the numbers of the files in the inbox lie between these
    double offered_at;       // the latest, by monotonic_seconds
    uint64_t inputs_then;
};

// Lays out the cases to start from. The last start ran `last_inputs`; if that was few for this
// corpus, the engine gets a sample now and the rest as it goes.
bool feed_begin(struct feed *feed, uint64_t last_inputs, uint32_t seed, struct error *error);

// Hands the engine what has arrived from others, as far as its `inputs` so far can afford that.
bool feed_offer(struct feed *feed, uint64_t inputs, struct error *error);

// Takes the engine's new cases into the corpus; while it runs, those that have stopped growing.
bool feed_harvest(struct feed *feed, bool running, struct error *error);

// Whether the engine's queue has so outgrown the corpus that it should start afresh.
bool feed_is_bloated(const struct feed *feed);

// It can begin again afterwards.
void feed_end(struct feed *feed);
