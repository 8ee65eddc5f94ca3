// The cases that the engine for framework jobs mutates, and their mutants.
#pragma once

#include "core/input.h"
#include "core/random.h"

struct breeder {
    struct random random;
    struct input *parents;
    size_t parent_count;
    bool has_run;
    uint32_t run;      // that of the first case, which all get, since a file has only one
    uint64_t left_out; // cases that FRD cannot carry
};

// Gives the case the run and this environment. False, with no change, if it cannot be in a batch.
bool breeder_adapt(struct breeder *breeder, struct input *input,
                   const struct environment *environment);

void breeder_add_parent(struct breeder *breeder, const struct input *input);

// An adapted mutant of one of the parents. Free its bytes.
struct input breeder_make(struct breeder *breeder, const struct environment *environment);

void breeder_free(struct breeder *breeder);
