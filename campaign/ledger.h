// What the workers of a running campaign share: the clock, the corpus and the known signatures.
#pragma once

#include "campaign/campaign.h"
#include "campaign/pool.h"
#include "triage/needs.h"

// A warning or a note that the campaign has seen.
struct suspect {
    struct finding finding; // never promoted
    enum strength strength; // of its best proof
    uint64_t trials;
    bool is_open;            // an experiment could still teach something
    struct input *candidate; // an input that shows it and has yet to be tried; or NULL
};

struct ledger {
    const struct campaign_settings *settings;
    unsigned detectors; // those that the target reads; 0 if it takes bytes
    struct store store;
    struct pool pool;
    json_t *signatures; // of the errors: an array, in the order of discovery
    size_t announced;   // buckets that the policy shows

    struct suspect *suspects;
    size_t suspect_count;

    // The first input of each new error, which one of the suspects may explain.
    struct input **failures;
    size_t failure_count;

    uint64_t pruned; // cases, in this run
    char *refusal;   // why the virtual GPU could not run an input on this build; or NULL

    struct needs needs;
    uint32_t given_fired; // as in the channel, over all workers

    double earlier_seconds; // of all runs before this one
    double start;           // by monotonic_seconds; 0 until the engines start
    double tending;         // seconds spent on the workers in the middle of other work
};

// One worker's part of the campaign's folder.
struct account {
    struct ledger *ledger;
    const char *engine;
    char *folder;
    struct progress progress;
};

// Claims the folder and reads what it holds. Close the ledger whatever the result.
bool ledger_open(struct ledger *ledger, const struct campaign_settings *settings,
                 unsigned detectors, struct error *error);
void ledger_close(struct ledger *ledger);

// Reads the buckets again, and forgets all that it knew of them.
bool ledger_recall(struct ledger *ledger, struct error *error);

// Keeps the error's message if that tells of a refusal, and says whether it does.
bool ledger_note_refusal(struct ledger *ledger, const struct error *error);

// The campaign's clock.
double ledger_seconds(const struct ledger *ledger);

// Takes a case from elsewhere into the corpus, unless it is there, empty or too large. The running
// engines get it soon.
bool ledger_import_case(struct ledger *ledger, const struct input *input, struct error *error);

bool ledger_knows_error(const struct ledger *ledger, const char *signature);

// With this signature and severity, or NULL. It moves when another is added.
struct suspect *ledger_find_suspect(const struct ledger *ledger, const struct finding *finding);

// Reads a stored input as the target takes it. Free its bytes whatever the result.
bool ledger_read_input(const struct ledger *ledger, const char *path, struct input *input,
                       struct error *error);

// For a candidate or a failure that was taken from the ledger.
void ledger_free_input(struct input *input);

// Close the account whatever the result.
bool account_open(struct account *account, struct ledger *ledger, const char *name,
                  const char *engine, struct error *error);
void account_close(struct account *account);

bool account_save(struct account *account, struct error *error);

// Adds a case to the corpus, unless it is there.
bool account_add_case(struct account *account, const struct input *input, struct error *error);

// Stores the finding and announces a new bucket. After an error, no engine starts from the input.
bool account_add_finding(struct account *account, const struct finding *finding,
                         const struct input *input, struct error *error);
