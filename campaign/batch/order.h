// A submission while it is being made, and what differs between the batch systems.
#pragma once

#include "campaign/campaign.h"
#include "triage/submission.h"

#define TASK_SCRIPT "task.sh"
#define MERGE_SCRIPT "merge.sh"

// An option of fuzz or triage that is handed on. The strings are lent.
struct relayed_option {
    const char *name;
    const char *value; // NULL for a flag
    bool is_path;
    bool for_merge; // triage takes it too
};

struct order {
    // The caller sets these; and in the submission `tasks` and `transfer`.
    const struct batch_system *system;
    const struct campaign_settings *settings;
    struct relayed_option *options; // but for those that differ between tasks, and the target
    size_t option_count;
    struct path_list site; // the site's own options
    struct path_list sent; // more files for nodes with no shared folder
    struct submission submission;

    unsigned cores; // of each task, like the next
    uint64_t mebibytes;
    struct path_list files; // the scripts and submit files so far
    char *merge_job;
};

enum batch_job { JOB_TASKS, JOB_MERGE };

struct batch_system {
    const char *name;
    const char *program; // which submits; it prints the job's number first

    // Refuses, by name, what cannot be told to it. The campaign's path is absolute by now.
    bool (*check)(const struct order *order, struct error *error);

    bool (*write_files)(struct order *order, struct error *error);

    // Appends what follows the program, which runs in the folder that it gives, or with NULL in
    // ours. For the merge, `tasks` is the number of the other job.
    const char *(*command)(const struct order *order, enum batch_job job, const char *tasks,
                           struct path_list *words);
};

extern const struct batch_system slurm_system;
extern const struct batch_system htcondor_system;

// Frees the lists too.
void order_free(struct order *order);

// Writes a file into the submission's folder, and frees the text. A script becomes executable.
bool order_add_file(struct order *order, const char *name, struct buffer *text,
                    struct error *error);

// Each appends the end of a shell script. `index` is the shell's text for the task's number.
bool order_print_task(const struct order *order, const char *index, struct buffer *script,
                      struct error *error);
bool order_print_merge(const struct order *order, struct buffer *script, struct error *error);
