// Finds the baskets of raw data and of event numbers by walking the records of a ROOT file. Neither
// the list of keys nor the tree's own description is read: a file whose writer died has none.
#pragma once

#include "corpus/format.h"

#define COLLECTION_PREFIX "FEDRawDataCollection_"

// An entry's number in the tree is below ENTRY_LIMIT. One that can only be counted back from the
// end is below ENTRY_END by that count, which is enough to pair it with its like in another branch.
#define ENTRY_LIMIT (UINT64_C(1) << 62)
#define ENTRY_END (2 * ENTRY_LIMIT)
#define ENTRY_UNKNOWN UINT64_MAX

struct basket {
    uint64_t offset;
    uint64_t first_entry;            // see branches_align
    uint32_t stored_size, body_size; // both without the key
    uint32_t present_size;           // less than what was stored if the basket is cut off
    uint32_t entry_count, entries_end;
    uint32_t gaps_before;
    uint16_t key_size;
    uint16_t number; // ROOT counts the baskets of a branch in the cycle of their keys
};

struct branch {
    char *name;
    struct basket *baskets;
    size_t basket_count;
    uint64_t entry_count; // in those
};

struct survey {
    struct branch identities;
    struct branch *collections; // in the order of the file
    size_t collection_count;
    uint32_t gap_count;                      // stretches in which no record could be read
    bool closed;                             // the file ends where its header says
    bool has_first_basket, has_later_basket; // by their numbers, in any branch
};

// Tells of the gaps. Free the survey whatever the result.
bool survey_file(struct reader *reader, struct survey *survey, struct error *error);
void survey_free(struct survey *survey);

// Puts the baskets of a collection and of the identities in order, and sets their first entries as
// far as the loss of other baskets allows.
void branches_align(struct survey *survey, struct branch *collection);
