// What the program has been given and has not given back.
#pragma once

#include <stdint.h>

// Each stands for its variants too, the driver's among them.
enum giver {
    GIVER_MALLOC,
    GIVER_MALLOC_HOST,
    GIVER_MALLOC_MANAGED,
    GIVER_HOST_REGISTER,
    GIVER_MALLOC_ASYNC,
    GIVER_GRAPH,
    GIVER_KERNEL_MALLOC,
    GIVER_STREAM,
    GIVER_EVENT,
};

// `thing` is an address or a handle. Streams and events have no size.
void leaks_give(enum giver giver, uintptr_t thing, uint64_t size, int index);
void leaks_take_back(uintptr_t thing);

uint64_t leaks_count(void);

// Tells of what a set of devices still has, in a note for each call, and forgets it.
void leaks_report(uint32_t devices, const char *when);
