// Tries on a chip what was found elsewhere.
#pragma once

#include "triage/dossier.h"
#include "triage/proof.h"

// Over several tries, the last of these that any gives counts.
enum mark { MARK_NOT_TRIED, MARK_NOT_REPRODUCED, MARK_CONFIRMED, MARK_COUNT };
extern const char *const mark_names[MARK_COUNT];

// The detail of a mark that took no trial.
#define FOUND_ON_GPU "it was found on one"

struct confirmation {
    enum mark mark;
    char *detail; // to free()
};

// Runs the input on the target, which is placed on a chip: a few times as it is, and then under the
// tool of compute-sanitizer that suits the finding, if that is installed. `failure` is what a
// promoted warning led to, or NULL.
struct confirmation confirm_finding(const struct target *target, const struct input *input,
                                    const struct finding *finding, const struct finding *failure);

// Gives each bucket its `gpu`, by where it was found.
void confirm_start_marks(struct dossier *dossier);

// Tries the reproducers of each bucket. `trials` gets, by its id, the `mark`, the `detail`, the
// `chip` and the time `tried_at`. False only for an interruption.
bool confirm_dossier(const struct dossier *dossier, const struct placement *placement,
                     double seconds, json_t *trials, struct error *error);

// Puts such a trial into the bucket's `gpu`. That of a rehearsal never changes the mark, and stands
// beside it as `rehearsal`.
void confirm_set_mark(struct entry *entry, enum venue venue, json_t *trial);

// "confirmed: ...", to free(), and what a rehearsal gave.
char *confirm_words(const struct entry *entry);
