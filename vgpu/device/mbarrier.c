// A barrier in shared memory. Its 64 bits, and those of the state that an arrival gives, are opaque
// to a program.
#include "vgpu/device/services.h"

#include "vgpu/checks/report.h"

#include <string.h>

#define COUNT_LIMIT (1 << 20)

// What no fill of fresh memory has in its top two bits.
#define INITIALISED 1

struct mbarrier {
    uint64_t phase : 1;
    uint64_t expected : 20;
    uint64_t pending : 20;
    int64_t transactions : 21;
    uint64_t mark : 2;
};

static int64_t in_range(const struct thread *thread, uint32_t site, const char *what, int64_t count,
                        int64_t least)
{
    if (count < least || count >= COUNT_LIMIT)
        report_fault(thread, site, KIND_BARRIER, "an mbarrier would have %lld %s", (long long)count,
                     what);
    return count;
}

uint64_t mbarrier_operate(struct thread *thread, uint32_t site, void *object,
                          enum mbarrier_operation operation, uint64_t value)
{
    struct mbarrier barrier;
    memcpy(&barrier, object, sizeof barrier);
    if (operation != MBARRIER_INITIALISE && barrier.mark != INITIALISED)
        report_fault(thread, site, KIND_BARRIER, "the mbarrier has not been initialised");
    uint64_t state = (uint64_t)barrier.pending << 32 | barrier.phase;
    int64_t count = (uint32_t)value;
    switch (operation) {
    case MBARRIER_TEST:
        return barrier.phase != (value & 1);
    case MBARRIER_INITIALISE:
        barrier = (struct mbarrier){.mark = INITIALISED};
        barrier.pending = barrier.expected =
            (uint32_t)in_range(thread, site, "expected arrivals", count, 1);
        break;
    case MBARRIER_INVALIDATE:
        barrier.mark = 0;
        break;
    case MBARRIER_EXPECT:
    case MBARRIER_COMPLETE:
        count = barrier.transactions + (operation == MBARRIER_EXPECT ? count : -count);
        barrier.transactions = in_range(thread, site, "bytes under way", count, 1 - COUNT_LIMIT);
        break;
    case MBARRIER_DROP:
        barrier.expected =
            (uint32_t)in_range(thread, site, "expected arrivals", barrier.expected - count, 0);
        __attribute__((fallthrough));
    case MBARRIER_ARRIVE:
        barrier.pending =
            (uint32_t)in_range(thread, site, "pending arrivals", barrier.pending - count, 0);
    }
    if (!barrier.pending && !barrier.transactions) {
        barrier.phase ^= 1;
        barrier.pending = barrier.expected;
    }
    memcpy(object, &barrier, sizeof barrier);
    return state;
}
