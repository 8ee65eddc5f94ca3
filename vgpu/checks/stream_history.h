// What finished work did to memory, for as long as other work might be unordered with it. Each
// piece is compared with the history when it finishes, so it does not matter which ran first.
#pragma once

#include "vgpu/checks/deed.h"
#include "vgpu/checks/footprint.h"

// Reports conflicts with the work that `before` does not know.
void history_compare(const struct deed *deed, const struct stream_clock *before,
                     struct footprint *footprint);

// The same, and it keeps the footprint, which it takes over.
void history_add(const struct deed *deed, const struct stream_clock *before,
                 struct footprint footprint);

// True if nothing that has finished can conflict with work that comes after `before`.
bool history_precedes(const struct stream_clock *before);

// Forgets the work that everything from now on will come after.
void history_settle(const struct stream_clock *known);

// Lets the same conflicts be reported again.
void history_begin_input(void);

// A note that one of this check's limits has been passed.
void history_report_limit(const char *limit);
