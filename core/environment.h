// Everything but the input that decides how a run goes. {0} is the default.
#pragma once

#include "core/fault.h"

// Raised whenever a seed would give another order of threads, blocks or streams than before.
#define SCHEDULER_VERSION 2

#define MAX_FAULTS 16
#define MAX_CAPACITY_SHIFT 20

#define NO_CAPACITIES "capacities shrink only in a target that has quench_target_shrink"
#define WHITE_SPACE " \t\r\n"

// Words for environment_inject, which hold for every input of a target, or for a whole program.
#define INJECT_VARIABLE "QUENCH_INJECT"

// Which product of a*b + c*d joins the addition. The numbers are stored in cases.
enum fusing { FUSING_LEFT, FUSING_RIGHT, FUSING_NONE, FUSING_COUNT };

struct environment {
    uint64_t schedule_seed;     // 0 runs everything in rising order
    uint32_t scheduler_version; // the one that the seed was found with; 0 if any will do
    enum fill fill;
    enum fusing fusing;      // FUSING_LEFT is what ptxas does
    uint32_t capacity_shift; // each fixed capacity of a target is divided by 2 to this power
    uint32_t fault_count;
    struct fault faults[MAX_FAULTS];
};

// The upper half of a seed may name a statement, by its signature_place. Threads are then held back
// before its accesses while the others run on, so that a race there can bite.
static inline uint64_t schedule_holding(uint32_t place, uint32_t number)
{
    return (uint64_t)place << 32 | number;
}

// With this bit in its number, such a seed only draws who is held, and all else keeps its order.
#define SCHEDULE_ONLY_HOLDS (UINT32_C(1) << 31)

static inline uint32_t schedule_held_place(uint64_t seed)
{
    return (uint32_t)(seed >> 32);
}

static inline bool schedule_shuffles(uint64_t seed)
{
    return schedule_held_place(seed) ? !(seed & SCHEDULE_ONLY_HOLDS) : seed != 0;
}

extern const char *const fusing_names[FUSING_COUNT];

bool environment_is_default(const struct environment *environment);

// For inputs that run in batches, each batch under one. Every other is plain, so that a fault which
// needs nothing else is soon seen without it. The rest take the fills and fusings in turn, each
// with a schedule of its own.
struct environment environment_of_batch(uint64_t batch);

// A fault that is there already is not added again. False if there is no room.
bool environment_add_fault(struct environment *environment, const struct fault *fault,
                           struct error *error);

// The same for text that was stored. What cannot be read is EXIT_UNSUPPORTED, since a later version
// may have written it.
bool environment_add_stored_fault(struct environment *environment, const char *text,
                                  struct error *error);

// The others keep their order.
void environment_remove_fault(struct environment *environment, size_t index);

// Takes words with white space between them. Each is a fault, or one of the two that hold for the
// whole run: "capacity=1/N", and "fill=NAME" with no more to it; or "none", which does nothing.
bool environment_inject(struct environment *environment, const char *words, struct error *error);

// Appends the word for a capacity_shift.
void environment_print_capacity(uint32_t shift, struct buffer *text);

// `fired` has a bit for each fault. The first gives their words, to free(), or NULL for none.
char *environment_words(const struct environment *environment, uint32_t fired);
bool environment_is_damaged(const struct environment *environment, uint32_t fired);
