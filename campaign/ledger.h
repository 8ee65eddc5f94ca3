// What the workers of a running campaign share: the clock, the corpus and the known signatures.
#pragma once

#include "campaign/campaign.h"

struct ledger {
    const struct campaign_settings *settings;
    unsigned detectors; // those that the target reads; 0 if it takes bytes
    struct store store;
    json_t *cases;      // the corpus: the store_case_name of each case, to its path
    json_t *signatures; // an array, in the order of discovery

    double earlier_seconds; // of all runs before this one
    double start;           // by monotonic_seconds; 0 until the engines start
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
                 struct error *error);
void ledger_close(struct ledger *ledger);

// Close the account whatever the result.
bool account_open(struct account *account, struct ledger *ledger, const char *name,
                  const char *engine, struct error *error);
void account_close(struct account *account);

// `queued` counts the new cases that its engine still holds.
bool account_save(struct account *account, size_t queued, struct error *error);

// Adds a case to the corpus, unless it is there.
bool account_add_case(struct account *account, const struct input *input, struct error *error);

// Stores the crash and announces a new bucket. After an error, no engine starts from the input.
bool account_add_finding(struct account *account, const struct finding *finding,
                         const struct input *input, struct error *error);
