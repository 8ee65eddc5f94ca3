#include "core/memory.h"
#include "tests/targets/faulty/faulty.h"

#include <assert.h>
#include <limits.h>
#include <quench/target.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The compiler knows nothing of these, and so keeps the faults.
static volatile size_t one = 1;
static volatile int sink;
static char *volatile memory;

// NOLINTBEGIN(clang-analyzer-*): these are the faults
static void fail_assertion(void)
{
    assert(one == 0 && "a host invariant");
}

static void overflow_heap(void)
{
    memory = malloc(8);
    memset(memory, 0, 8 + one);
}

static void use_after_free(void)
{
    memory = malloc(8);
    free(memory);
    sink = memory[one] == 0;
}

static void overflow_integer(void)
{
    sink = INT_MAX + (int)one;
}

static void follow_wild_pointer(void)
{
    sink = *(int *)(one * 64);
}

static void allocate_too_much(void)
{
    memory = malloc(one << 39);
}

static void wait_for_ever(void)
{
    while (one)
        pause();
}

static void leave(void)
{
    _exit(0);
}
// NOLINTEND(clang-analyzer-*)

static const struct fault {
    const char *name;
    void (*on_host)(void);
    enum device_fault on_device;
} faults[] = {
    {"none", NULL, DEVICE_SOUND},
    {"device-assert", NULL, DEVICE_ASSERT},
    {"device-overrun", NULL, DEVICE_OVERRUN},
    {"bad-call", NULL, DEVICE_BAD_CALL},
    {"refused-call", NULL, DEVICE_REFUSED_CALL},
    {"host-assert", fail_assertion, DEVICE_SOUND},
    {"heap-overflow", overflow_heap, DEVICE_SOUND},
    {"use-after-free", use_after_free, DEVICE_SOUND},
    {"integer-overflow", overflow_integer, DEVICE_SOUND},
    {"wild-pointer", follow_wild_pointer, DEVICE_SOUND},
    {"huge-allocation", allocate_too_much, DEVICE_SOUND},
    {"host-hang", wait_for_ever, DEVICE_SOUND},
    {"silent-exit", leave, DEVICE_SOUND},
};

static const struct fault *chosen;

const char *quench_target_open(struct quench_setup *setup)
{
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (strcmp(setup->defects ? setup->defects : "none", faults[i].name) == 0)
            chosen = &faults[i];
    return chosen ? NULL : "unknown defect";
}

void quench_target_reset(void)
{
}

const char *quench_target_event(const struct quench_event *event)
{
    static const uint8_t nothing[FAULTY_SIZE];
    bool expected = event->fed_count == 1 && event->feds[0].size == FAULTY_SIZE;
    const struct fault *fault = expected ? &faults[0] : chosen;
    if (fault->on_host)
        fault->on_host();
    return faulty_launch(expected ? event->feds[0].bytes : nothing, fault->on_device)
               ? NULL
               : "a CUDA call failed";
}
