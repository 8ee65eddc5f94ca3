// The entries of one branch of the tree Events, found by walking the records of a ROOT file. The
// tree's own description is never parsed: baskets are taken in the order of the file.
#pragma once

#include "corpus/format.h"
#include "corpus/root/scan.h"

// A walk over the baskets of Events, of every branch.
struct basket_walk {
    uint64_t next, end; // offsets of records
    struct buffer key;

    // Of the current basket.
    uint64_t offset;
    struct buffer branch_name;
    size_t stored_size, body_size; // both without the key
    size_t entry_count, entries_end;
};

// Reads the file header. A walk may be copied before its first step.
bool basket_walk_begin(const struct reader *reader, struct basket_walk *walk, struct error *error);
enum step basket_walk_next(const struct reader *reader, struct basket_walk *walk,
                           struct error *error);
void basket_walk_free(struct basket_walk *walk);

// Set `name` and `walk`, and zero the rest.
struct branch {
    const char *name;
    struct basket_walk walk;
    struct buffer body;
    size_t entries_left;
};

// The entry is lent until the next call. It lies in the basket at `walk.offset`.
enum step branch_next(const struct reader *reader, struct branch *branch, struct scan *entry,
                      struct error *error);
void branch_free(struct branch *branch);
