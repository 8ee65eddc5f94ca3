// All findings with one signature.
#pragma once

#include "core/file.h"
#include "triage/explanation.h"
#include "triage/policy.h"
#include "triage/proof.h"
#include "triage/reproducers.h"
#include "triage/sighting.h"

// Why two buckets may be one fault: the symbol, the name in JSON, and the words of a report.
#define LINK_REASONS(X)                                                                     \
    X(SAME_INPUT, "same-input", "the same input gave")                                      \
    X(SAME_PROCESS, "same-process", "one process's log and the replay of its file differ:") \
    X(PROOF, "proof", "cause and effect, by experiment, with")                              \
    X(OTHER_ENVIRONMENT, "other-environment", "the same input in another environment gave") \
    X(SHRINKING, "shrinking", "one's input, as it shrank, gave the other:")                 \
    X(SUSPECT, "suspect", "one log has both this and")                                      \
    X(SAME_RUN, "same-run", "the same run has")                                             \
    X(SAME_FUNCTION, "same-function", "the same function has")                              \
    X(SAME_MESSAGE, "same-message", "the same message comes from")

#define X(symbol, name, words) LINK_##symbol,
enum link_reason { LINK_REASONS(X) LINK_REASON_COUNT };
#undef X

extern const char *const link_reason_names[LINK_REASON_COUNT];

struct link {
    char *signature; // of the other bucket, which has a link back
    enum link_reason reason;
};

// Owns its strings.
struct bucket {
    struct finding finding;   // as seen on the best reproducer, which is its `input`
    size_t reproducer_size;   // of that input
    char *replay_command;     // for that input
    uint64_t count;           // inputs and logs that showed it; one process counts once
    struct path_list sources; // every reproducer that was kept, and every log

    enum reproduction reproduction; // of the reproducer
    char *untried; // the smallest that has yet to be replayed, in the reader's own home; or NULL

    struct explanation explanation; // of the reproducer
    json_t *minimal;                // if that was minimised: as minimization_to_json gives it

    // Of a warning. With a proof it is an error, and the reproducer is the proof's.
    uint64_t trials; // runs of the experiments on it
    struct proof proof;
    double promoted_after; // as `found_after`

    // Of logs.
    struct sighting *sightings;
    size_t sighting_count;
    struct stack stack; // of the first that has one
    bool unlocated;     // they show only where an error surfaced or a process waited

    // Of the reports of replays.
    bool replayed;
    json_t *guilty; // array, as in triage/guilty.h; or NULL

    struct link *links; // to related buckets, which are never merged
    size_t link_count;
    json_t *leads; // for triage/leads.h

    // When a campaign first found it. The strings are NULL if none did.
    char *engine;
    char *found_at;     // UTC, in ISO 8601
    double found_after; // seconds of fuzzing, over all resumptions of its campaign

    char *seen_at; // when a campaign last saw it; NULL if none did or says so
};

// {0} is empty. The buckets stand in the order in which they were found.
struct bucket_list {
    struct bucket *buckets;
    size_t count;
    struct path_list damaged; // members' records of buckets that could not be read
};

// What every report says of REPRODUCTION_FAILED.
#define NO_INPUT_REPLAYS \
    "none of its inputs shows it in a new process; it may need earlier ones, or luck"

// Whether it is known where the fault is.
bool bucket_is_located(const struct bucket *bucket);

// The label of the module that most of its logs blame, or NULL.
const char *bucket_module(const struct bucket *bucket);

// Lines for a person: the finding, its proof and how to replay it.
void bucket_describe(const struct bucket *bucket, struct buffer *text);

// Lines that name the related buckets by their numbers in the list.
void bucket_describe_links(const struct bucket_list *list, const struct bucket *bucket,
                           struct buffer *text);

void bucket_free(struct bucket *bucket);

// Or NULL.
struct bucket *bucket_list_find(const struct bucket_list *list, const char *signature);

// For those of campaigns. Takes the bucket over, and merges it with any that has its signature.
void bucket_list_add(struct bucket_list *list, struct bucket *bucket);

// Drops the buckets that the policy hides. True if any of the others calls for EXIT_FINDINGS.
bool bucket_list_sift(struct bucket_list *list, struct policy *policy);

json_t *bucket_list_to_json(const struct bucket_list *list);

// A table, and then each bucket's finding and the command that replays it.
void bucket_list_print(const struct bucket_list *list, FILE *stream);

void bucket_list_free(struct bucket_list *list);
