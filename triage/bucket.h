// All findings with one signature.
#pragma once

#include "core/file.h"
#include "triage/explanation.h"
#include "triage/policy.h"
#include "triage/proof.h"

// Owns its strings.
struct bucket {
    struct finding finding;   // as seen on the best reproducer, which is its `input`
    size_t reproducer_size;   // of that input
    char *replay_command;     // for that input
    uint64_t count;           // inputs that showed it
    struct path_list sources; // every reproducer that was kept

    struct explanation explanation; // of the reproducer

    // Of a warning. With a proof it is an error, and the reproducer is the proof's.
    uint64_t trials; // runs of the experiments on it
    struct proof proof;
    double promoted_after; // as `found_after`

    // The first sighting.
    char *engine;
    char *found_at;     // UTC, in ISO 8601
    double found_after; // seconds of fuzzing, over all resumptions of its campaign
};

// {0} is empty. The buckets stand in the order in which they were found.
struct bucket_list {
    struct bucket *buckets;
    size_t count;
};

// Takes the bucket over, and merges it with any that has its signature.
void bucket_list_add(struct bucket_list *list, struct bucket *bucket);

// Drops the buckets that the policy hides. True if any of the others calls for EXIT_FINDINGS.
bool bucket_list_sift(struct bucket_list *list, struct policy *policy);

json_t *bucket_list_to_json(const struct bucket_list *list);

// A table, and then each bucket's finding and the command that replays it.
void bucket_list_print(const struct bucket_list *list, FILE *stream);

void bucket_list_free(struct bucket_list *list);

// "0:07", "12:07" or "8:00:00".
struct clock_text {
    char text[32];
};
struct clock_text clock_text(double seconds);
