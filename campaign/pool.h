// The corpus of a running campaign, in the order in which its cases arrived. The workers' engines
// get each new case from here. A case may be pruned at any moment, so bear a missing file.
#pragma once

#include "triage/store.h"

enum case_source {
    CASE_FOUND,    // by a worker of this member
    CASE_IMPORTED, // from elsewhere
    CASE_GIVEN,    // a seed, or a file that the user has put there; never removed
    CASE_FOREIGN,  // in another member's folder; never removed
};

struct pool_case {
    uint64_t serial; // rises from 1 with each arrival of this run
    char *path;
    size_t size;
    enum case_source source;
};

struct pool {
    json_t *paths; // the name of each case, to its path
    struct pool_case *cases;
    size_t count;
    uint64_t arrivals;
};

// The names of the workers whose cases are not CASE_FOUND.
#define SEEDS_WORKER "seeds"
#define IMPORTS_WORKER "imported"

// Reads the cases of the store's workers. Close the pool whatever the result.
bool pool_open(struct pool *pool, const struct store *store, struct error *error);
void pool_close(struct pool *pool);

// Writes the case into the worker's folder, unless the pool has it.
bool pool_add(struct pool *pool, const char *worker_folder, const struct input *input,
              struct error *error);

// The first case that arrived after the serial `*cursor`, which moves on to it; or NULL. Start
// from 0. Like the next, it is good until the pool changes.
const struct pool_case *pool_next(const struct pool *pool, uint64_t *cursor);
const struct pool_case *pool_find(const struct pool *pool, uint64_t serial);

bool pool_may_remove(const struct pool_case *item);

// Deletes the file too. The case must be one that may be removed.
bool pool_remove(struct pool *pool, const struct pool_case *item, struct error *error);

// No engine of this run gets the case any more, but its file stays.
void pool_withdraw(struct pool *pool, const char *name);

bool pool_case_is_of(const struct pool_case *item, const char *worker_folder);

// Each gives the file a second name; the second copies only if it must. A file that is gone is no
// error.
bool pool_case_copy(const struct pool_case *item, const char *copy, struct error *error);
bool pool_case_link(const struct pool_case *item, const char *copy, struct error *error);
