// Operands of recent comparisons on the device, in memory that a target shares with the mutator
// inside afl-fuzz. libFuzzer keeps such a table itself. AFL++ has one too, but uses it only in a
// stage that takes thousands of executions for each case.
#pragma once

#include <stdint.h>

#define OPERAND_PAIRS 256

struct operand_pair {
    uint64_t values[2];
    uint64_t size; // 2, 4 or 8 bytes; 0 in a pair that was never written
};

// For the mutator: makes the table, and names it in the environment of programs started later.
// NULL on failure.
struct operand_pair *operands_create(void);

// For the target. NULL if no table is named.
struct operand_pair *operands_open(void);
