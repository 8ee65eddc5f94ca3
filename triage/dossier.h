// All that a database or a report needs of a triage. Its core is the JSON document of the command,
// so that every format says the same, and a bucket from the database is like any other.
#pragma once

#include "core/input.h"
#include "triage/target.h"
#include "triage/triage.h"

struct reproducer {
    struct target target;
    struct input input;
    char *seen_at; // when its campaign last saw the bucket; or NULL
};

// One bucket.
struct entry {
    json_t *json; // the document's
    struct finding finding;
    const char *id;

    // One for each campaign or replayed input: its `origin`, `source`, `count`, `first_seen` and
    // `last_seen`.
    json_t *shares;
    const char *replayed_at; // when its guilty events were; or NULL

    struct reproducer *reproducers; // the best comes first
    size_t reproducer_count;
    bool found_on_gpu; // by a campaign or a replay of this triage
    bool back_in_logs; // since it was fixed, logs have shown it and no reproducer has
};

// {0} is empty.
struct dossier {
    json_t *document;
    struct entry *entries;
    size_t count;
    const struct policy *policy;
};

// Takes the document of a finished triage over. Reads its campaigns' reproducers and histories, and
// the source around their findings. Free the dossier whatever the result.
bool dossier_make(struct dossier *dossier, json_t *document, const struct triage *triage,
                  const struct policy *policy, struct error *error);

// Takes a bucket's JSON over, and adds it to the document. NULL if it is not a bucket's.
struct entry *dossier_add(struct dossier *dossier, json_t *bucket, struct error *error);

// Or NULL.
struct entry *dossier_find(const struct dossier *dossier, const char *id);

// Writes each best reproducer into the folder. Buckets with no replay command get one.
bool dossier_write_reproducers(struct dossier *dossier, const char *folder, struct error *error);

void dossier_clear_entries(struct dossier *dossier);
void dossier_free(struct dossier *dossier);

// The file's name, for a bucket that has a reproducer.
struct reproducer_name {
    char text[32];
};
struct reproducer_name entry_reproducer_name(const struct entry *entry);

// A text in the bucket's `record`, `verification` or the like; or NULL.
const char *entry_text(const struct entry *entry, const char *part, const char *key);

// What a bucket means for the exit status, and so for a CI job.
enum standing {
    STANDING_GONE,       // it is fixed
    STANDING_TOLERATED,  // it is there, but known, ignored, or below --fail-on
    STANDING_UNVERIFIED, // its reproducers could not be replayed
    STANDING_FAILS,
};
enum standing entry_standing(const struct entry *entry, const struct policy *policy);
