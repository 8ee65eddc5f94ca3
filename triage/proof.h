// What makes an error of a warning: the same input fails in one environment and not in another.
#pragma once

#include "core/environment.h"
#include "core/finding.h"

// From weakest to strongest. A fault is worth more since it needs no second run to be seen.
enum strength { UNPROVED, PROVED_BY_MISMATCH, PROVED_BY_FAULT };

// {0} is none.
struct proof {
    struct finding failure;         // an error, or the mismatch of a result or an exit status
    struct environment environment; // in which it fails
    struct environment control;     // differs in the schedule alone, or in the fill alone
    uint64_t rivals;                // other warnings with as good a claim
};

enum strength proof_strength(const struct proof *proof);

// Null stands for none.
json_t *proof_to_json(const struct proof *proof);
bool proof_from_json(const json_t *json, struct proof *proof, struct error *error);

// Lines to follow those of finding_describe.
void proof_describe(const struct proof *proof, struct buffer *text);

void proof_free(struct proof *proof);
