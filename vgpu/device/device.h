// The state of the virtual GPUs in this process. The API's lock guards all of it.
#pragma once

#include "core/control.h"
#include "core/random.h"
#include "vgpu/codegen/prelude/abi.h"

#define MAX_THREADS 1024U
#define MAX_RESIDENT_BLOCKS 64
#define DEVICE_MEMORY ((uint64_t)16 << 30)

// Far beyond what a block does in a second on a chip, and some seconds of a hang here.
#define DEFAULT_STEP_BUDGET ((uint64_t)1 << 32)

#define DEFAULT_HEAP_LIMIT ((uint64_t)8 << 20)

// What each device has to itself. A set of devices has a bit for each.
struct gpu {
    bool failed; // from a fault until a reset
    enum finding_kind failure;
    uint32_t visitors;              // the devices that have enabled peer access to this one
    uint64_t heap_limit, heap_used; // bytes, for malloc in kernels
};

#define FRESH_GPU ((struct gpu){.heap_limit = DEFAULT_HEAP_LIMIT})

struct device {
    struct environment environment;
    struct random random; // decides the schedule, unless the seed is 0
    check_set checks;
    uint64_t step_budget; // for each block
    bool preempt;         // kernels are translated so that they can yield at memory accesses

    int count;
    int active; // the one whose work is being done; memory_activate changes it
    struct gpu gpus[MAX_DEVICES];

    // Lets go of the lock for the time of a call.
    void (*call_unlocked)(void (*function)(void *), void *argument);

    // How many kernels are running, if only the end of one can make anything else happen: no other
    // work is ready, and the program's one thread waits for them. Else 0.
    uint32_t (*count_lone_kernels)(void);

    uint64_t launch_count;
    uint64_t grid_number; // of the latest launch in this input
    uint64_t ticket;      // of the work that is being done
    enum fill fill;       // for that work
    uint64_t nanoseconds; // a made-up clock for events, which follows the work done
};

extern struct device device;

static inline void device_fail(enum finding_kind kind)
{
    device.gpus[device.active].failed = true;
    device.gpus[device.active].failure = kind;
}

// 0 under the plain schedule, else a random number below `limit`.
static inline uint32_t device_choose(uint32_t limit)
{
    return schedule_shuffles(device.environment.schedule_seed) ? random_below(&device.random, limit)
                                                               : 0;
}

// What fresh memory holds. Where there is stale data, that takes its place.
static inline int fill_byte(enum fill fill)
{
    static const int bytes[FILL_COUNT] = {[FILL_JUNK] = 0xA5, [FILL_NAN] = 0xFF};
    return bytes[fill];
}

// For local memory, of which nothing stale is kept.
static inline int device_fill_byte(void)
{
    return device.fill == FILL_STALE ? 1 : fill_byte(device.fill);
}
