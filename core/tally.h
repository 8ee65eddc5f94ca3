// A warning may fire on every input of a campaign, so the target only counts most of them, in a
// table that it shares with the command.
#pragma once

#include "core/finding.h"

#include <stdatomic.h>

#define TALLY_SLOTS 4096

struct tally {
    _Atomic uint64_t key;      // of a signature and a severity; 0 in a free slot
    _Atomic uint64_t untold;   // sightings that were only counted; the command takes them away
    _Atomic uint64_t smallest; // 1 more than the size of the smallest input that was told
    _Atomic bool wanted;       // the command asks for the next input
};

// The finding's slot, which is made if there is none. NULL if the table is full.
struct tally *tally_find(struct tally table[TALLY_SLOTS], const struct finding *finding);

// True if this sighting, on an input of `size` bytes, is to be told in full: it is the first, is
// wanted, or makes a much smaller reproducer. Any other is counted.
bool tally_sighting(struct tally table[TALLY_SLOTS], const struct finding *finding, uint64_t size);
