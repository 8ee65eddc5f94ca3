// A much smaller copy of an event that still does most of what the event does. Unlike minimising,
// it takes a few rounds of halves, whose runs a framework job gets in one start each.
#pragma once

#include "corpus/occupancy.h"
#include "triage/runner.h"

// `verdict` is that of the input, with its features. If it has an error, the copy has the same one;
// if not, it has none and reaches most of as many edges. The copy is empty if it would not be under
// half the size. Free its bytes whatever the result.
bool thin_input(struct runner *runner, const struct cabling *cabling, const struct input *input,
                const struct verdict *verdict, struct input *copy, struct error *error);
