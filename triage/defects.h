// The faults that a target can put into itself on purpose. Only the target knows them.
#pragma once

#include "triage/target.h"

// Asks the target, and adds to `defects` an object for each: `name`, `restores`, `thread`, `basis`
// and `targets`. One whose name is there already only gains this target.
bool defects_ask(const struct target *target, json_t *defects, struct error *error);
