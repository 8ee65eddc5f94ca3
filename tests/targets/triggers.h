// For each defect, a small case that triggers it and that passes with it off.
#pragma once

#include "core/input.h"
#include "corpus/event.h"

#define TRIGGER_SCHEDULES 8

struct trigger {
    const char *defect, *target;
    void (*build)(struct event *event); // NULL for a plan of the copy engine
    const char *signature;              // how it starts

    // What it takes besides the event.
    enum fill fill;
    uint32_t capacity_shift;
    bool other_schedule; // one of the first TRIGGER_SCHEDULES
    const char *fault;
};

extern const struct trigger triggers[];
extern const size_t trigger_count;

// With the plain schedule.
struct environment trigger_environment(const struct trigger *trigger);

// Free its bytes.
struct input trigger_input(const struct trigger *trigger, struct environment environment);
