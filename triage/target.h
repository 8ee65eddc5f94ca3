// A fuzz target as the command sees it: a library or a plain program, and its settings.
#pragma once

#include "core/channel.h"
#include "core/checks.h"
#include "core/file.h"
#include "triage/gpu/chip.h"

// Hangs on the device are the step budget's job. This limit is for the host, and only has to be
// beyond any honest input on a busy machine.
#define DEFAULT_INPUT_SECONDS 120

// In the arguments of a plain program, this stands for the path of its input.
#define INPUT_MARK "@@"

// Owns its strings.
struct target {
    char *name;               // a bundled name, the absolute path of a library, or a plain program
    struct path_list program; // such a program and its arguments, with INPUT_MARK; else empty
    char *progress;           // only of a framework job: the pattern of its line for each event
    char *defects;            // or NULL
    char *conditions;         // an absolute path, or NULL
    char *inject;             // words for environment_inject, which every input gets; or NULL
    char *serial;             // the absolute path of a second build that the user named, or NULL
    const char *trace;        // lent: a journal that is to get every call of every input; or NULL
    struct placement placement;
    check_set checks; // none but on the virtual GPU
    double input_seconds;
};

// Checks that the target and the folder of conditions exist. Free the target whatever the result.
bool target_choose(struct target *target, const char *name, const char *defects,
                   const char *conditions, struct error *error);
bool target_choose_program(struct target *target, const char *const *words, struct error *error);
bool target_choose_serial(struct target *target, const char *path, struct error *error);
void target_free(struct target *target);

bool target_is_bundled(const struct target *target);

// A program that reads FRD files, and takes long to start.
static inline bool target_is_job(const struct target *target)
{
    return target->progress;
}

// The path of its library or program, to free(); NULL if that is not there.
char *target_file(const struct target *target, struct error *error);

// The path of its second build, to free(); NULL if it has none.
char *target_find_serial(const struct target *target);

// Appends their names.
bool target_list_bundled(struct path_list *names, struct error *error);

// The members `target`, `program`, `progress`, `defects`, `conditions`, `inject`, `serial` and
// `checks`; and `device`, unless that is the virtual GPU. Without the first, `name` is NULL.
json_t *target_to_json(const struct target *target);
struct target target_from_json(const json_t *json);

// Appends the words that start it under "libfuzzer", "afl" or "replay". It touches no file.
bool target_command(const struct target *target, const char *engine, const char *channel_folder,
                    struct path_list *words, struct error *error);

// Appends the changes to the environment (core/process.h) that those words need.
bool target_environment(const struct target *target, const char *channel_folder,
                        struct path_list *changes, struct error *error);

// So many seconds do not count against the input in flight.
void target_hold_clock(struct channel_state *state, double seconds);

// Ends the process of an input that has run past the limit of time or memory. Call it often. Time
// in which it waited for a core does not count (core/crowding.h).
void target_watch(const struct target *target, struct channel *channel);

// False, with the target's own reason, if it has said that it cannot go on.
bool target_check(const struct channel *channel, struct error *error);

// Fails as unsupported, for a run in which no kernel was launched.
bool target_fail_unchecked(const struct target *target, struct error *error);

// Appends a plain program and its arguments, with this path for INPUT_MARK.
void target_program_words(const struct target *target, const char *input, struct path_list *words);

// A plain program and its arguments as a shell takes them, to free(); NULL for any other target.
char *target_program_text(const struct target *target);

// The shell command, to free(), that replays `input` as this target runs it. A mismatch shows
// only with the oracle.
char *target_replay_command(const struct target *target, const char *input, enum finding_kind kind);
