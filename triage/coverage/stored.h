// A campaign's coverage. Each home keeps its own, over all its runs of one build.
#pragma once

#include "triage/coverage/coverage.h"
#include "triage/store.h"

// A coverage, with its `version`, the `build` of the target, and `since` when that has been run.
#define COVERAGE_FILE "coverage.json"
#define COVERAGE_VERSION 1
#define COVERAGE_LCOV_FILE "coverage.info"

// Gives true and NULL if the home has none.
bool coverage_read_home(const char *home, json_t **coverage, struct error *error);

// Adds `other`, which may be NULL, unless it is of another build.
void coverage_add_if_same_build(json_t *coverage, const json_t *other);

// Over the homes that the store sees, of the build that was started last; true and NULL if none has
// any.
bool coverage_gather(const struct store *store, json_t **coverage, struct error *error);

// The summary of that, or NULL.
bool coverage_summarise_store(const struct store *store, json_t **summary, struct error *error);

// Writes that as COVERAGE_LCOV_FILE in the store's home; with no line, there is no such file.
bool coverage_publish(const struct store *store, struct error *error);
