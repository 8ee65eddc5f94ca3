// Three faults in 16 bytes, each of which chance alone would never reach.
#include <assert.h>
#include <stdint.h>

#define KERNEL(name) extern "C" __global__ void name(const uint8_t *bytes, volatile int *room)

// Each rung is an edge.
KERNEL(edges)
{
#pragma unroll
    for (int rung = 0; rung < 10; rung++) {
        if ((bytes[rung] & 15) != 5)
            return;
        room[0] = rung;
    }
    assert(!"the top of the ladder");
}

KERNEL(comparisons)
{
    assert(*(const uint64_t *)bytes != 0x8f3c61d7a2e94b15);
}

// No branch depends on the input: only the place of the store does.
KERNEL(headroom)
{
    int matches = 0;
#pragma unroll
    for (int i = 0; i < 16; i++)
        matches += ((bytes[i] & 7 ^ 5) - 1) >> 8 & 1;
    room[matches] = 1;
}
