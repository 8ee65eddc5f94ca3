// The step of campaign/aftercare.h that replays a reproducer in a new process, which it must pass
// before it displaces one that has.
#pragma once

#include "campaign/ledger.h"

// The path of the reproducer that is to be replayed next, or NULL.
const char *confirming_choose(const struct ledger *ledger, const struct bucket *bucket);

// Stores what came of it. `runner` has its `tend` and `context`.
bool confirming_take(struct ledger *ledger, struct runner runner, const struct bucket *bucket,
                     const struct input *reproducer, struct error *error);
