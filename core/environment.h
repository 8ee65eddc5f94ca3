// Everything but the input that decides how a run goes. {0} is the default.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Raised whenever a seed would give another order of threads, blocks or streams than before.
#define SCHEDULER_VERSION 1

// What fresh device memory holds. The numbers are stored in cases.
enum fill { FILL_ZERO, FILL_JUNK, FILL_NAN, FILL_COUNT };

// Which product of a*b + c*d joins the addition. The numbers are stored in cases.
enum fusing { FUSING_LEFT, FUSING_RIGHT, FUSING_NONE, FUSING_COUNT };

struct environment {
    uint64_t schedule_seed;     // 0 runs everything in rising order
    uint32_t scheduler_version; // the one that the seed was found with; 0 if any will do
    enum fill fill;
    enum fusing fusing; // FUSING_LEFT is what ptxas does
};

extern const char *const fill_names[FILL_COUNT];
extern const char *const fusing_names[FUSING_COUNT];

bool environment_is_default(const struct environment *environment);
