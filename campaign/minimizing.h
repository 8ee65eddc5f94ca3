// The step of campaign/aftercare.h that makes a bucket's reproducer minimal.
#pragma once

#include "campaign/ledger.h"
#include "triage/minimize.h"

bool minimizing_is_due(const struct bucket *bucket);

// One turn; `work` has its `seconds`, `tend` and `context`. Only what is confirmed is stored, and
// beside the bucket's other reproducers. A new error that is met on the way gets a bucket too.
bool minimizing_take(struct ledger *ledger, struct minimization work, const struct bucket *bucket,
                     const struct input *reproducer, struct error *error);
