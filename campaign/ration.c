#include "campaign/ration.h"

#include "core/memory.h"
#include "core/process.h"

#define TURN_SECONDS 1

bool ration_allows(const struct ration *ration, double share)
{
    return (monotonic_seconds() - ration->ended + ration->cost) * share >= ration->cost;
}

void ration_begin(struct ration *ration, const struct ledger *ledger)
{
    ration->began = monotonic_seconds();
    ration->tending = ledger->tending;
}

void ration_end(struct ration *ration, const struct ledger *ledger)
{
    ration->ended = monotonic_seconds();
    ration->cost = MAX(ration->ended - ration->began - (ledger->tending - ration->tending), 0);
}

bool ration_has_time(const struct ration *ration)
{
    return monotonic_seconds() - ration->began < TURN_SECONDS;
}
