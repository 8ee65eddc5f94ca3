// One handing of a campaign's tasks to a batch system: the folder batch/NUMBER of the campaign.
// docs/batch.md describes it.
#pragma once

#include "core/error.h"

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#define BATCH_FOLDER "batch"

// Within a submission's folder.
#define SUBMISSION_FILE "submission.json"
#define SUBMISSION_SEEDS "seeds"
#define SUBMISSION_LOGS "logs"
#define SUBMISSION_EVENTS SUBMISSION_LOGS "/events" // as HTCondor writes them

#define MAX_TASKS 100000

// Owns its strings.
struct submission {
    char *campaign, *folder;
    uint64_t number; // from 1
    char *system;
    char *job;     // the batch system's name for the tasks; NULL until they are submitted
    bool transfer; // they see no shared folder
    uint64_t tasks;
    uint64_t seed;
    double seconds;      // of each task; 0 for no limit
    uint64_t executions; // likewise
};

// Gives it the next number and makes its folder, for a caller that has set `campaign`.
bool submission_begin(struct submission *submission, struct error *error);

// Free the submission whatever the result.
bool submission_read(struct submission *submission, const char *campaign, uint64_t number,
                     struct error *error);
bool submission_write(const struct submission *submission, struct error *error);
json_t *submission_to_json(const struct submission *submission);
void submission_free(struct submission *submission);

// The member that a task is, to free(). On a shared folder it is the same in every submission.
char *submission_member(const struct submission *submission, uint64_t task);

// A task that is neither of the others is waiting: it is in the queue, or has been removed.
enum task_state { TASK_WAITING, TASK_RUNNING, TASK_FINISHED, TASK_FAILED, TASK_STATES };

extern const char *const task_state_names[TASK_STATES];

struct task_counts {
    uint64_t all, by_state[TASK_STATES];
};

// Of the campaign's latest submission that was more than a dry run; all 0 if it has none.
struct task_counts submission_count_tasks(const char *campaign);

// With no tasks, these give null and print nothing.
json_t *task_counts_to_json(const struct task_counts *counts);
void task_counts_print(const struct task_counts *counts, FILE *stream);
