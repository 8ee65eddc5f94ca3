// Fixed capacities can be shrunk, so that small events reach the paths that deal with overflow.
#pragma once

#include <stdint.h>

// `full` divided by 2 to the power of `shift`, but no less than `least`. Without such a floor, an
// early step would drop so much that the later ones never filled up.
static inline uint32_t capacity_shrunk(uint32_t full, uint32_t least, uint32_t shift)
{
    return shift < 32 && full >> shift > least ? full >> shift : least;
}
