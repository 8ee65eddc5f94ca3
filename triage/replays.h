// The reports of `quench replay` within a triage: their findings become buckets, which hold the
// guilty events.
#pragma once

#include "triage/bucket.h"

// The members `format` and `version` open every report.
#define REPLAY_FORMAT "quench-replay"
#define REPLAY_VERSION 1

// What `replay -o DIR` leaves there.
#define REPLAY_REPORT "replay.json"
#define REPLAY_REPRODUCERS "reproducers"

// {0} has read none.
struct replays {
    struct bucket_list buckets; // until replays_merge; their guilty events are not counted yet
    size_t count;               // of reports
    json_t *guilty;             // array of all guilty events, in the order of the reports
    json_t *seen;               // so that nothing counts twice

    // By signature: the `time` of the latest report, the `inputs` that showed it and have no guilty
    // event, its `reproducer` and, if that is an input to run as it is, its `target`; and whether
    // any report of it was made `on_gpu`.
    json_t *details;
};

// Whether this file is a report; or the folder of reproducers beside one.
bool replays_recognise(const char *path);
bool replays_recognise_reproducers(const char *path);

// The report, to release; NULL on failure.
json_t *replays_add(struct replays *replays, const char *path, struct error *error);

// Moves the buckets into a list that may hold those of campaigns.
void replays_merge(struct replays *replays, struct bucket_list *list);

void replays_free(struct replays *replays);
