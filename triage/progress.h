// The counts that each worker of a campaign saves in its folder.
#pragma once

#include "core/error.h"

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

// Within a worker's folder.
#define CORPUS_FOLDER "corpus"

// What one worker has done, or all together, over all resumptions.
struct progress {
    uint64_t executions;
    uint64_t unchecked_for_races; // of those
    uint64_t kernel_launches;
    uint64_t corpus;   // cases
    uint64_t edges;    // together: the most that any engine has counted
    double seconds;    // the campaign's clock
    double covered_at; // when `edges` last grew, by that clock
    uint64_t restarts;

    // While it runs.
    double rate;     // executions a second
    uint64_t memory; // bytes
};

// A worker that has saved nothing yet has done nothing.
bool progress_read(const char *worker_folder, struct progress *progress, struct error *error);
bool progress_write(const char *worker_folder, const struct progress *progress,
                    struct error *error);
json_t *progress_to_json(const struct progress *progress);

// Its cases may have been pruned since it saved, so this counts them.
bool progress_read_afresh(const char *worker_folder, struct progress *progress,
                          struct error *error);

// The rate and the memory are left out.
void progress_add(struct progress *total, const struct progress *part);

// The line that belongs after any list of a campaign's checks, if races were looked for only in
// part.
void progress_print_sampling(const struct progress *progress, FILE *stream);
