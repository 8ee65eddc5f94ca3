// A share of one core's time, for work that the supervisor does in turns beside the engines.
#pragma once

#include "campaign/ledger.h"

// {0} has had no turn.
struct ration {
    double began, ended; // the last turn, by monotonic_seconds
    double tending;      // the ledger's, when it began
    double cost;         // in seconds
};

// Whether it has rested long enough since the last turn.
bool ration_allows(const struct ration *ration, double share);

// What went into tending the workers meanwhile is no part of a turn's cost.
void ration_begin(struct ration *ration, const struct ledger *ledger);
void ration_end(struct ration *ration, const struct ledger *ledger);

// Whether a turn that is made of many small steps may take another.
bool ration_has_time(const struct ration *ration);
