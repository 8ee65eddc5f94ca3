// Where a campaign stands, running or not.
#pragma once

#include "triage/store.h"
#include "triage/submission.h"

struct status {
    struct store store;
    bool running;
    struct task_counts tasks;
    struct progress progress;
    json_t *lines;              // the summary of its device coverage, or NULL
    json_t *workers;            // an array, as in the JSON
    uint64_t disk;              // bytes
    char *refusal;              // as in triage/runs.h
    struct bucket_list buckets; // those that the policy shows
    bool fails;                 // they call for EXIT_FINDINGS
};

// Of one member, or with NULL of all. Free the status whatever the result.
bool status_read(struct status *status, const char *folder, const char *member,
                 struct policy *policy, struct error *error);
void status_free(struct status *status);

// `buckets` is their number.
json_t *status_to_json(const struct status *status);
void status_print(const struct status *status, FILE *stream);
