// Gathers the buckets of logs, campaigns and replays.
#pragma once

#include "core/checks.h"
#include "triage/bucket.h"
#include "triage/logs/reader.h"
#include "triage/progress.h"
#include "triage/replays.h"

// Give `reader` its patterns, and leave the rest 0.
struct triage {
    struct log_reader reader;
    bool quiet; // it names nothing on standard error
    struct bucket_list buckets;
    struct path_list campaigns; // that were read
    size_t logs;                // likewise
    struct replays replays;
    struct path_list unmatched;   // logs with no crash in them, and campaigns that found nothing
    struct path_list strays;      // what folders hold that is not text
    struct path_list passed_over; // what may hide a crash; each is named on standard error
    check_set unchecked;          // those that any of the campaigns did not make
    struct progress progress;     // of the campaigns together

    struct bucket_list gathered; // those of logs, until triage_finish
    json_t *seen;                // what was read, so that nothing counts twice
};

// Takes a log, a campaign, a replay's report, a folder with any of them at any depth, or "-" for
// standard input.
bool triage_add(struct triage *triage, const char *path, struct error *error);

// Once all is added: joins the logs' buckets to the others, drops those that the policy hides,
// and links the rest.
void triage_finish(struct triage *triage, struct policy *policy);

json_t *triage_to_json(const struct triage *triage);
void triage_free(struct triage *triage);
