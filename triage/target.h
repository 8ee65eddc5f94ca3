// A fuzz target as the command sees it: three programs, and the settings under which they run.
#pragma once

#include "core/channel.h"
#include "core/file.h"

// Hangs on the device are the step budget's job. This limit is for the host, and only has to be
// beyond any honest input on a busy machine.
#define DEFAULT_INPUT_SECONDS 120

// Owns its strings.
struct target {
    char *name;       // a bundled name, or the absolute path of the programs less their endings
    char *defects;    // or NULL
    char *conditions; // an absolute path, or NULL
    double input_seconds;
};

// Checks that the target and the folder of conditions exist. Free the target whatever the result.
bool target_choose(struct target *target, const char *name, const char *defects,
                   const char *conditions, struct error *error);
void target_free(struct target *target);

// The members `target`, `defects` and `conditions`.
json_t *target_to_json(const struct target *target);

// The path, to free(), of its program for "libfuzzer", "afl" or "replay"; NULL if there is none.
char *target_program(const struct target *target, const char *engine, struct error *error);

// Appends the changes to the environment (core/process.h) that its programs need.
void target_environment(const struct target *target, const char *channel_folder,
                        struct path_list *changes);

// Ends the process of an input that has run past the limit of time or memory. Call it often.
void target_watch(const struct target *target, struct channel *channel);

// False, with the target's own reason, if it has said that it cannot go on.
bool target_check(const struct channel *channel, struct error *error);

// The shell command, to free(), that replays `input` as this target runs it.
char *target_replay_command(const struct target *target, const char *input);
