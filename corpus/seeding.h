// From files and folders of raw data to a folder of cases, one for each event.
#pragma once

#include "corpus/case.h"
#include "corpus/walk.h"

struct wanted_event {
    struct event_id id; // a lumisection of 0 stands for any
    bool found;
    struct event_id near; // of an event that has this id only in its FRD header, or {0}
};

struct seeding {
    const char *folder;     // where the cases go; it exists
    const char *collection; // as in reader_options

    // If there are any, all other events are left out. Grown with APPEND, and the caller's.
    struct wanted_event *wanted;
    size_t wanted_count;

    // Without it every event is kept. With it, each is offered as a case of its own, which it may
    // change, or take by leaving the event {0}. It calls seeding_keep, now or later, for whatever
    // it wants kept. The origin's file is lent for the call. False ends the seeding.
    bool (*choose)(void *chooser, struct seeding *seeding, struct fuzz_case *input,
                   const struct origin *origin, struct error *error);
    void *chooser;

    json_t *notices; // as in a walk

    uint64_t file_count;      // of those in a known format
    uint64_t event_count;     // in them
    uint64_t new_count;       // cases written
    uint64_t old_count;       // cases that were there already
    uint64_t unchanged_count; // files that an earlier run took whole, and that were not read again
    uint64_t damaged_count;   // files that could not be read in full
    enum exit_status status;  // as in a walk
};

// Takes files and folders. Bad input is only told of: false means that the output or `choose`
// failed.
bool seeding_add(struct seeding *seeding, const char *const *paths, size_t path_count,
                 struct error *error);

// Writes a case unless it is there. Its name holds its last event's number and a hash of all but
// its origin, so nothing is written twice.
bool seeding_keep(struct seeding *seeding, const struct fuzz_case *input,
                  const struct origin *origin, struct error *error);

// Fails, and names them, if some wanted events were not found.
bool seeding_check_wanted(const struct seeding *seeding, struct error *error);
