// How the virtual GPU tells the command which device code there is, and what of it has run: a
// folder, named in the environment, with two files for each module.
//
//     KEY.chart    the module's instructions, their order and their lines; it never changes
//     KEY.counts   64-bit counters that every process maps and adds to, so they outlive a kill
//     KEY.failed   empty; one of those could not be made
//
// The counters are the launches of each function, and then CHART_GATES for each step. The folder is
// scratch: only the build of Quench that wrote it reads it.
#pragma once

#include "core/buffer.h"

#define COVERAGE_VARIABLE "QUENCH_COVERAGE"
#define CHART_ENDING ".chart"
#define CHART_COUNTS_ENDING ".counts"
#define CHART_FAILED_ENDING ".failed"

#define CHART_NONE UINT32_MAX

// The threads that came to a step by a counted edge, less those that stopped for good before it;
// those that passed its guard; and, negated, those that began it and got no further.
enum { CHART_BEFORE, CHART_GUARD, CHART_AFTER, CHART_GATES };

// Texts are offsets into the chart's text.
struct chart_function {
    uint32_t name;
    uint32_t first_step; // or CHART_NONE
    uint32_t line;       // at which it opens; CHART_NONE if that is not the user's
    uint8_t is_kernel;
    uint8_t has_lines; // false without -lineinfo, or if its PTX is missing or cannot be read
};

// A line of the user's, as it stands in one function by one chain of inlined calls.
struct chart_line {
    uint32_t file, number;
    uint32_t caller; // an earlier one, or CHART_NONE
};

// What it says of its line that an instruction ran.
enum evidence {
    EVIDENCE_VALUE, // nvcc may have moved it out of a branch: something only if its result is used
    EVIDENCE_JUMP,  // that the line ran, though it can run without this
    EVIDENCE_FIRM,  // nvcc may not run it ahead of need, so the line ran just if such a one did
};

// An instruction.
struct chart_step {
    uint32_t next;      // the step that follows it by no counted edge, or CHART_NONE
    uint32_t line;      // or CHART_NONE
    uint32_t condition; // the register that guards it or selects for it, or CHART_NONE
    uint32_t first_register;
    uint16_t written, read; // how many registers from there on
    uint8_t evidence;
    uint8_t selects; // it reads two values, each maybe CHART_NONE, and its "guard" picks the first
};

struct chart_assertion {
    uint32_t step; // which reports that it failed
    uint32_t line;
    uint32_t text;
};

struct chart {
    struct chart_function *functions;
    struct chart_line *lines;
    struct chart_step *steps;
    struct chart_assertion *assertions;
    uint32_t *registers; // each is less than register_limit, or CHART_NONE
    char *text;
    struct chart_sizes {
        uint32_t version, functions, lines, steps, assertions, registers, text, register_limit;
    } count;
};

bool chart_write(const char *path, const struct chart *chart, struct error *error);

// Every index in it is checked. Free it whatever the result.
bool chart_read(const char *path, struct chart *chart, struct error *error);
void chart_free(struct chart *chart);

// The size of its counters, in bytes.
size_t chart_counts_size(const struct chart *chart);
