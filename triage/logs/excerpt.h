// A part of a log as patterns see it: plain text with no prefixes, no empty lines, single spaces,
// and wrapped lines joined again.
#pragma once

#include "triage/logs/match.h"

// A line as the log has it.
struct row {
    uint64_t number;
    const char *raw;
    size_t start, prefix_end, end; // in `plain`
    size_t width;                  // in characters
    size_t place;                  // in `text`
    bool doubtful;                 // it was joined to the one before on little evidence
};

// {0} is empty.
struct excerpt {
    struct buffer text;
    struct buffer plain;
    struct row *rows;
    size_t row_count;
    bool glued; // some lines were joined with nothing between them
};

// `raw` starts in line `number` of the log.
void excerpt_make(struct excerpt *excerpt, const struct patterns *patterns, struct span raw,
                  uint64_t number, bool unwraps);

struct span excerpt_text(const struct excerpt *excerpt);

// The row that holds a place in the text.
const struct row *excerpt_row(const struct excerpt *excerpt, const char *place);

// What stood before the row's text.
struct span excerpt_prefix(const struct excerpt *excerpt, const struct row *row);

// Ends a part of the text where it may run on into another line of the log.
struct span excerpt_certain(const struct excerpt *excerpt, struct span part);

void excerpt_free(struct excerpt *excerpt);
