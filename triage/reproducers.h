// The inputs that one bucket's folder keeps (triage/store.h), and the order in which they lead it.
// `record` is that folder's bucket.json, or NULL; it says what came of replaying them.
#pragma once

#include "core/file.h"
#include "core/input.h"

// The best that each worker keeps of each bucket.
#define REPRODUCERS_PER_FOLDER 3

// When so many have failed to replay and none has, a folder takes no more.
#define MOST_FAILED_REPLAYS 12

// What an input showed as the first of a new process. An engine's process may have had thousands
// before it, and what they left behind can be part of the cause. The better is the greater.
enum reproduction { REPRODUCTION_FAILED = -1, REPRODUCTION_UNTRIED, REPRODUCTION_SHOWN };

// The name of a stored input, which follows from its content.
struct case_name {
    char text[32];
};
struct case_name store_case_name(const struct input *input);
bool store_is_case_name(const char *name);

// The best first: by their reproduction, and then the smallest. A live worker may remove one at
// any moment.
bool reproducers_list(const char *folder, const json_t *record, struct path_list *paths,
                      struct error *error);

// Whether a new input would come first.
bool reproducers_would_lead(const char *folder, const json_t *record, const struct input *input);

// Keeps the input if it is among the best, and says whether it has come first.
bool reproducers_offer(const char *folder, const json_t *record, const struct input *input,
                       bool *leads, struct error *error);

bool reproducers_remove_others(const char *folder, const char *path, struct error *error);

enum reproduction reproduction_of(const json_t *record, const char *path);

// Only the latest that was shown counts as that.
void reproduction_note(json_t *record, const char *path, bool shown);
