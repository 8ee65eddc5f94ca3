// A campaign's folder. Each file is replaced atomically and belongs to one worker, so a live
// campaign can be read. docs/campaigns.md describes the layout.
//
// Several members may run one campaign at once. Each writes only within its home, members/NAME,
// which has the layout of the campaign's folder; that is itself the home of a run with no name.
#pragma once

#include "triage/bucket.h"
#include "triage/progress.h"
#include "triage/target.h"

#define STORE_VERSION 1

#define MEMBERS_FOLDER "members"
#define WORKERS_FOLDER "workers"
#define BUCKETS_FOLDER "buckets"

struct store {
    char *folder;
    char *member; // if it has a name, the store sees that member alone; else all
    char *home;   // where it writes
    char *id;     // stays the same when the folder is moved or copied; NULL in an old campaign
    struct target target;
    int lock; // a descriptor, or 0
};

// Whether this folder holds a campaign.
bool store_recognise(const char *folder);

// Opens a campaign to read. Close the store whatever the result.
bool store_open(struct store *store, const char *folder, struct error *error);

// The same, to read one member alone; NULL is as above.
bool store_open_member(struct store *store, const char *folder, const char *member,
                       struct error *error);

// Opens a campaign to run, and makes it if the folder is missing or empty. Refuses one that is
// running, or was made for another target or program, other defects, conditions or checks.
bool store_claim(struct store *store, const char *folder, const struct target *target,
                 struct error *error);

// The same as the member of this name, or of none. Only that member must not be running.
bool store_claim_member(struct store *store, const char *folder, const char *member,
                        const struct target *target, struct error *error);

// Makes or checks the campaign in the same way, for others to run.
bool store_make(const char *folder, const struct target *target, struct error *error);

// For one who knows by other means that the lock's holder is gone.
bool store_break_lock(const char *home, struct error *error);

// Up to 64 letters, digits, '-', '_' and '.', of which the first is a letter or a digit.
bool store_check_member_name(const char *name, struct error *error);

void store_close(struct store *store);

// Whether another store has claimed any of the homes that it sees; or that one.
bool store_is_running(const struct store *store);
bool store_home_is_running(const char *home);

// Appends those that it sees, its own first.
bool store_list_homes(const struct store *store, struct path_list *homes, struct error *error);

// Whether a path that the store gave lies in the folder of one of its home's workers.
bool store_owns(const struct store *store, const char *path);

// The folder of a worker in its home, to free(); and those of all workers that it sees.
char *store_worker_folder(const struct store *store, const char *name);
bool store_list_workers(const struct store *store, struct path_list *folders, struct error *error);

// A worker's name as a JSON string, after that of its member: "afl-0" or "node7/afl-0".
json_t *store_worker_title(const struct store *store, const char *worker_folder);

// Sums over the workers. The buckets join those already in `list`.
bool store_read_progress(const struct store *store, struct progress *total, struct error *error);
bool store_read_buckets(const struct store *store, struct bucket_list *list, struct error *error);

// The same for one folder within a worker's BUCKETS_FOLDER.
bool store_read_bucket(const struct store *store, const char *folder, struct bucket_list *list,
                       struct error *error);

// Counts a finding in the worker's bucket for it, and keeps the input if it is among the best.
// An input that is kept already is not counted again. `seconds` is the campaign's clock.
bool store_add_crash(const char *worker_folder, const struct finding *finding,
                     const struct input *input, const char *engine, double seconds,
                     struct error *error);

// Whether that would make the input the first reproducer of its bucket in this worker's folder.
bool store_would_lead(const char *worker_folder, const struct finding *finding,
                      const struct input *input);

// Counts inputs that showed a finding but were not kept; and runs of experiments on a warning.
bool store_add_counts(const char *worker_folder, const struct finding *finding, uint64_t inputs,
                      uint64_t trials, const char *engine, double seconds, struct error *error);

// Keeps the explanation of a bucket's present reproducer, in place of any other.
bool store_add_explanation(const struct store *store, const struct bucket *bucket,
                           const struct explanation *explanation, struct error *error);

// Keeps the proof of a warning, with the input in its environment. It replaces one of its strength.
bool store_add_proof(const char *worker_folder, const struct finding *finding,
                     const struct proof *proof, const struct input *input, const char *engine,
                     double seconds, struct error *error);

// Keeps a minimised input in place of this worker's others, with the bucket's `finding`, `proof`
// and `minimal`; and with its `engine` and `found_after` if the worker has none yet.
bool store_add_minimal(const char *worker_folder, const struct bucket *bucket,
                       const struct input *input, struct error *error);

// Notes what the reproducer at `path` showed in a new process: its bucket's finding, or NULL. If it
// showed that, it leads its folder from now on.
bool store_add_replay(const char *path, const struct input *input, const struct finding *seen,
                      struct error *error);

// For a new build. The first moves a bucket's folder, or with a name one reproducer in it, to
// ATTIC/WORKER/.
bool store_retire(const char *attic, const char *folder, const char *name, struct error *error);
bool store_forget_explanations(const struct store *store, struct error *error);
