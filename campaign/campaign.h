// Runs engines on a target until the time is up, and keeps what they find in a campaign's folder.
#pragma once

#include "triage/store.h"

#define DEFAULT_STALL_SECONDS 60
#define DEFAULT_MEMORY_LIMIT (UINT64_C(2) << 30)
#define DEFAULT_DISK_LIMIT (UINT64_C(4) << 30)

// A framework job takes the last, and no other target does.
enum engine_choice { USE_LIBFUZZER, USE_AFL, USE_BOTH, USE_FRD, ENGINE_CHOICES };

extern const char *const engine_choice_names[ENGINE_CHOICES];

struct campaign_settings {
    const char *folder;
    const char *member; // as in triage/store.h; or NULL
    const struct target *target;
    const struct policy *policy; // what it hides is stored, but neither announced nor tried
    const char *corpus; // a file or folder of seeds; NULL to simulate some if there are none yet
    enum engine_choice engines;
    unsigned jobs; // cores to use; 0 gives one to each engine
    uint64_t seed;
    bool oracle;   // look for mismatches too
    bool thorough; // every input gets every check

    const char *const *hook; // a command for each new bucket, with NULL after it; or NULL

    double stall_seconds;  // a worker that does nothing for so long starts again
    uint64_t memory_limit; // so does one that holds more bytes than this
    uint64_t disk_limit;   // bytes, in this member's home

    // This run ends at the first of these, or when it is interrupted.
    double seconds;
    uint64_t executions;
};

// Finds the mistakes that it can without starting the target or touching the folder.
bool campaign_check(const struct campaign_settings *settings, struct error *error);

// Progress goes to standard error. An interrupt is no failure, and is still pending afterwards.
// `started` says whether the folder is a campaign that this call
// worked on, so that there may be something to report even after a failure.
bool campaign_run(const struct campaign_settings *settings, bool *started, struct error *error);
