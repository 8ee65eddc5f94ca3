#include "core/memory.h"
#include "tests/targets/faulty/faulty.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <quench/target.h>
#include <stdio.h>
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
    {"pinned-overflow", overflow_heap, DEVICE_SOUND},
    {"layered", NULL, DEVICE_ASSERT},
};

static const struct fault *chosen;

const char *quench_target_open(struct quench_setup *setup)
{
    // So that a test can tell which programs were started.
    FILE *starts = getenv("FAULTY_STARTS") ? fopen(getenv("FAULTY_STARTS"), "a") : NULL;
    if (starts) {
        fprintf(starts, "%s\n", program_invocation_short_name);
        fclose(starts);
    }
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (strcmp(setup->defects ? setup->defects : "none", faults[i].name) == 0)
            chosen = &faults[i];
    if (chosen && strcmp(chosen->name, "pinned-overflow") == 0 && !faulty_pin())
        return "no pinned memory";
    if (!chosen)
        return "unknown defect";
    // Within the first input, it would give that input's calls other numbers than in an engine.
    return faulty_allocate() ? NULL : "no device memory";
}

void quench_target_reset(void)
{
}

// The shallow fault also strikes on any change to the second half of the body. The deep one needs
// words in the first half that rise, and each step up shows in the coverage.
static enum device_fault pick_layer(const uint8_t *bytes)
{
    uint64_t words[FAULTY_SIZE / sizeof(uint64_t)];
    memcpy(words, bytes, sizeof words);
    if (words[4] || words[5] || words[6])
        return DEVICE_ASSERT;
    words[0] = 0;
    for (volatile size_t i = 1; i < 3; i++)
        if (words[i] <= words[i - 1])
            return DEVICE_SOUND;
    return DEVICE_OVERRUN;
}

const char *quench_target_event(const struct quench_event *event)
{
    static const uint8_t nothing[FAULTY_SIZE];
    bool expected = event->fed_count == 1 && event->feds[0].size == FAULTY_SIZE;
    const struct fault *fault = expected ? &faults[0] : chosen;
    if (fault->on_host)
        fault->on_host();
    bool is_layered = expected && strcmp(chosen->name, "layered") == 0;
    enum device_fault on_device = is_layered ? pick_layer(event->feds[0].bytes) : fault->on_device;
    return faulty_launch(expected ? event->feds[0].bytes : nothing, on_device)
               ? NULL
               : "a CUDA call failed";
}
