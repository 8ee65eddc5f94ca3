// One event that owns its raw bytes. {0} is an event with no FEDs.
#pragma once

#include "core/buffer.h"

#include <inttypes.h>
#include <quench/event.h>

struct fed {
    uint32_t id;
    struct buffer block; // header, body and trailer; or any bytes at all
};

struct event {
    uint32_t run;
    uint32_t lumi;
    uint64_t number;
    struct fed *feds; // grown with APPEND; in any order, and an id may repeat
    size_t fed_count;
};

// For printf: "run:lumi:event".
#define EVENT_ID_FORMAT "%" PRIu32 ":%" PRIu32 ":%" PRIu64
#define EVENT_ID(event) (event)->run, (event)->lumi, (event)->number

struct event_id {
    uint32_t run;
    uint32_t lumi;
    uint64_t number;
};

// Takes "run:lumi:event".
bool event_id_parse(const char *text, struct event_id *id);

// Appends an empty FED. Pointers to other FEDs of the event do not survive.
struct fed *event_add_fed(struct event *event, uint32_t id);

// The first FED with this id, or NULL.
struct fed *event_find_fed(const struct event *event, uint32_t id);

// Removes one FED, or all with ids from `first` to `last`. The others keep their order.
void event_remove_fed(struct event *event, size_t index);
void event_remove_feds(struct event *event, uint32_t first, uint32_t last);

void event_swap_feds(struct event *event, size_t one, size_t other);

// The bytes in all FEDs.
size_t event_size(const struct event *event);

// The event as reconstruction code takes it. The bytes are lent; release with event_view_free.
struct quench_event event_view(const struct event *event);
void event_view_free(struct quench_event *view);

struct event event_copy(const struct event *event);
void event_free(struct event *event);
