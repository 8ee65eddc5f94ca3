// Vector clocks over queued work. Work is laid out in chains, in each of which a piece happens
// before the next. A chain is often a stream, but it may be a path through a graph, or many streams
// that were used one after the other.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// So many pieces of work can be told to be unordered with each other.
#define MAX_CHAINS 256

// Times rise over all chains, in the order in which work was queued, and start at 1.
struct moment {
    uint32_t chain;
    uint64_t time;
};

// For each chain, the time up to which its work comes before some point. {0} knows nothing.
struct stream_clock {
    uint64_t *times; // owned
    uint32_t width;
};

static inline bool stream_clock_knows(const struct stream_clock *clock, struct moment moment)
{
    return moment.time <= (moment.chain < clock->width ? clock->times[moment.chain] : 0);
}

bool stream_clock_covers(const struct stream_clock *clock, const struct stream_clock *other);

void stream_clock_add(struct stream_clock *clock, struct moment moment);
void stream_clock_join(struct stream_clock *clock, const struct stream_clock *other);
void stream_clock_set(struct stream_clock *clock, const struct stream_clock *other);
struct stream_clock stream_clock_copy(const struct stream_clock *clock);
void stream_clock_free(struct stream_clock *clock);
