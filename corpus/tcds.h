// The TCDS record: the FED in which the trigger gives an event its number.
#pragma once

#include "corpus/event.h"

#define TCDS_SIZE 952

static inline bool is_tcds(uint32_t id)
{
    return id >= 1024 && id <= 1099;
}

// Adds the least record that stock readers of FRD files accept, unless the event has one.
void tcds_ensure(struct event *event);

// What the event's record says; {0} if it has no whole one.
struct event_id tcds_identity(const struct event *event);

// The number in the event's record; `otherwise` if it has no whole one.
uint64_t tcds_event_number(const struct event *event, uint64_t otherwise);
