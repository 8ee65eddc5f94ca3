// The ways to make an input smaller or plainer. Each divides it into parts of one kind, such as
// FEDs or channels, and can take away or mend any run of them. What it changes has valid lengths
// and checksums, unless they were wrong before.
#pragma once

#include "core/input.h"
#include "corpus/case.h"
#include "corpus/occupancy.h"

// A cut asks about each part in turn, and gives it a rank. Parts are ordered by rank and then by
// turn, and so each has a key.
struct choice {
    const struct cabling *cabling;
    uint64_t first, end; // the keys to take; with none, the choice gathers them all
    uint64_t *keys;
    size_t count;
    uint32_t turn;
};

bool choice_takes(struct choice *choice, uint32_t rank);

// For pieces that go together: all of one rank are one part.
bool choice_takes_group(struct choice *choice, uint32_t rank);

// It has one of the three functions.
struct cut {
    const char *parts; // what they are called
    void (*of_case)(struct fuzz_case *input, struct choice *choice);
    void (*of_fed)(struct fed *fed, struct choice *choice);
    void (*of_bytes)(struct buffer *bytes, struct choice *choice);
    bool all_or_none;
};

// From coarse to fine. It ends with a row of {0}.
extern const struct cut cuts[];

// The keys of an input's parts, in rising order, to free(). A cut for another kind finds none.
uint64_t *cut_list(const struct cut *cut, const struct input *input, const struct cabling *cabling,
                   size_t *count);

// A copy without the parts from `first` to `last`. False if that would be no valid input. Free its
// bytes whatever the result.
bool cut_apply(const struct cut *cut, const struct input *input, const struct cabling *cabling,
               uint64_t first, uint64_t last, struct input *result);
