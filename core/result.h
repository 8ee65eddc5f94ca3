// The canonical result of an input, as <quench/target.h> describes it: stages, each a table of
// numbers with its tolerances. It is one run of bytes, which a target hands over as a file:
//
//     struct result_stage, row_count * column_count doubles, struct result_stage, ...
#pragma once

#include "core/buffer.h"

#include <jansson.h>

#define RESULT_MAX_COLUMNS 32

struct result_column {
    char name[32];
    double absolute, relative;
};

struct result_stage {
    char name[64];
    char event[48]; // "run:lumi:event", or empty
    double stray_share;
    uint64_t row_count, column_count;
    struct result_column columns[RESULT_MAX_COLUMNS];
};

// {0} is empty.
struct result {
    struct buffer bytes;
    size_t last_stage; // its offset, while it is being made
};

// A stage starts with no rows, and has from 1 to RESULT_MAX_COLUMNS columns. A row joins the last.
void result_add_stage(struct result *result, const struct result_stage *stage);
void result_add_row(struct result *result, const double *values);

// Also sorts the rows of each stage. A missing file is an empty result.
bool result_read(const char *path, struct result *result, struct error *error);

// Of two results that were read, the first stage that differs beyond its tolerances, with how it
// does appended to `text`. NULL if they agree.
const struct result_stage *result_compare(const struct result *result,
                                          const struct result *reference, struct buffer *text);

// The same for two runs whose arithmetic rounds differently. One item can then cross a cut however
// few there are, so each stage's allowance of strays is rounded up to a whole row.
const struct result_stage *result_compare_loosely(const struct result *result,
                                                  const struct result *reference,
                                                  struct buffer *text);

// For two results that agree: adds the reference's `rows`, and the `strays` that had no match, to
// the member of `stages` that has each stage's name.
void result_tally(const struct result *result, const struct result *reference, json_t *stages);

// A copy of those stages of `result` for whose events `other` has any.
struct result result_of_same_events(const struct result *result, const struct result *other);

void result_free(struct result *result);
