// What finished work did to memory, for as long as other work might be unordered with it. Each
// piece is compared with the history when it finishes, so it does not matter which ran first.
#pragma once

#include "vgpu/checks/deed.h"

// Bytes that were accessed. They are known by their backing, which pieces of a pool may share under
// several addresses; and by the allocation that owns it, since a later one may get it again.
struct span {
    uintptr_t start, end;      // in the host
    uint64_t address;          // of `start`, as the work knew it
    uint64_t owner;            // tells allocations apart
    const struct place *place; // NULL for a call
    bool silent;               // it stored what was there
};

struct spans {
    struct span *items;
    size_t count;
};

// Atomic and volatile accesses are strong, and two of those do not conflict.
enum use { USE_READ, USE_STRONG_READ, USE_WRITE, USE_STRONG_WRITE, USE_COUNT };

// {0} is none.
struct accesses {
    struct spans by_kind[USE_COUNT];
};

// In any order. They may overlap.
void accesses_add(struct accesses *accesses, enum use kind, struct span span);
void accesses_free(struct accesses *accesses);

// Reports conflicts with the work that `before` does not know.
void history_compare(const struct deed *deed, const struct stream_clock *before,
                     struct accesses *accesses);

// The same, and it keeps the accesses, which it takes over.
void history_add(const struct deed *deed, const struct stream_clock *before,
                 struct accesses accesses);

// True if nothing that has finished can conflict with work that comes after `before`.
bool history_precedes(const struct stream_clock *before);

// Forgets the work that everything from now on will come after.
void history_settle(const struct stream_clock *known);

// Lets the same conflicts be reported again.
void history_begin_input(void);

// A note that one of this check's limits has been passed.
void history_report_limit(const char *limit);
