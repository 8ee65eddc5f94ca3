// What Quench needs of a machine, and how each thing is looked for.
#pragma once

#include "core/buffer.h"

enum need { OPTIONAL, REQUIRED, REQUIRED_UNLESS_BUNDLE };

struct prerequisite {
    const char *name;
    enum need need;
    const char *purpose;
    const char *remedy;

    // Says in `found` what is there, or in the error what is wrong. NULL looks for `program`.
    bool (*check)(struct buffer *found, struct error *error);
    const char *program;
};

extern const struct prerequisite prerequisites[]; // ends with a row of {0}

bool prerequisite_is_required(const struct prerequisite *prerequisite);
bool prerequisite_check(const struct prerequisite *prerequisite, struct buffer *found,
                        struct error *error);
