// What differs between the engines. Each has a scratch folder that is made afresh for every start,
// and finds the cases to start from in ENGINE_INPUTS there.
#pragma once

#include "triage/target.h"

#define ENGINE_INPUTS "inputs"

// With a number from 000000 on, the name of a case in an inbox.
#define ENGINE_OFFER "id:"

struct engine_launch {
    const struct target *target;
    struct path_list command; // the target's, for this engine
    const char *channel;      // its folder
    const char *scratch;      // an absolute path
    unsigned detectors;       // enum detector_set; 0 if the target takes bytes
    uint32_t seed;

    // For the engine to append to. The environment holds what the target needs.
    struct path_list arguments;
    struct path_list environment;
};

struct engine {
    const char *name;

    // Within the scratch folder: the cases that it keeps, and the crashes, which the channel has
    // reported too. The list ends with NULL.
    const char *queue;
    const char *const *crash_folders;

    bool forgets_queue; // it never reads a case there again

    // Also within the scratch folder: where it takes the cases of others while it runs, and a file
    // without which it would not look there. Either may be NULL.
    const char *inbox, *inbox_mark;

    // How many it has taken from there. If this is NULL, it must look every second or so.
    uint64_t (*count_taken)(const char *scratch);

    // In the name of a case in the queue that is a copy of an input, or of an offer; or NULL.
    const char *copy_mark, *offer_mark;

    // Touches no file. Fails as unsupported if the engine is not installed.
    bool (*prepare)(struct engine_launch *launch, struct error *error);

    // 0 if it has not said yet. NULL if the target counts them, in its channel.
    uint64_t (*count_edges)(const char *log);
};

extern const struct engine libfuzzer_engine;
extern const struct engine afl_engine;
extern const struct engine frd_engine;

// An engine's own time limit only stands behind the target's, which also gives a stack.
static inline double engine_seconds(const struct target *target)
{
    return MOST_STRETCH * target->input_seconds + 60;
}
