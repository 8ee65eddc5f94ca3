// The cases that a campaign starts from.
#pragma once

#include "campaign/ledger.h"
#include "triage/runner.h"

// Runs each new seed once: those that crash go into buckets, the others into the corpus. If that
// leaves the corpus empty, it simulates ordinary events, or makes up bytes.
bool seeds_add(struct ledger *ledger, struct runner *runner, struct error *error);
