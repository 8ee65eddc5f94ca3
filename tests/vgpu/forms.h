// instructions.def as a table.
#pragma once

#include "core/memory.h"

#include <stdint.h>

// Of the warp that evaluates a form, this lane reports.
#define REPORTING_LANE 5

#define ONE32 0x3f800000
#define INF32 0x7f800000
#define NAN32 0x7fc00000
#define ONE64 0x3ff0000000000000
#define NAN64 0x7ff8000000000000

struct example {
    uint64_t result, a, b, c;
};

static const struct form {
    int line;
    const char *ptx;
    const struct example *examples;
    size_t count;
} forms[] = {
#define FORM(ptx, ...)                                     \
    {__LINE__, ptx, (const struct example[]){__VA_ARGS__}, \
     COUNT_OF(((const struct example[]){__VA_ARGS__}))},
#include "tests/vgpu/instructions.def"
};
