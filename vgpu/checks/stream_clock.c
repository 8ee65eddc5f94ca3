#include "vgpu/checks/stream_clock.h"

#include "core/memory.h"

#include <stdlib.h>

bool stream_clock_covers(const struct stream_clock *clock, const struct stream_clock *other)
{
    for (uint32_t chain = 0; chain < other->width; chain++)
        if (!stream_clock_knows(clock, (struct moment){chain, other->times[chain]}))
            return false;
    return true;
}

void stream_clock_add(struct stream_clock *clock, struct moment moment)
{
    if (moment.chain >= clock->width) {
        clock->times = memory_resize(clock->times, moment.chain + 1, sizeof *clock->times);
        while (clock->width <= moment.chain)
            clock->times[clock->width++] = 0;
    }
    clock->times[moment.chain] = MAX(clock->times[moment.chain], moment.time);
}

// From the top down, so that the clock grows once.
void stream_clock_join(struct stream_clock *clock, const struct stream_clock *other)
{
    for (uint32_t chain = other->width; chain--;)
        stream_clock_add(clock, (struct moment){chain, other->times[chain]});
}

void stream_clock_set(struct stream_clock *clock, const struct stream_clock *other)
{
    clock->width = 0;
    stream_clock_join(clock, other);
}

struct stream_clock stream_clock_copy(const struct stream_clock *clock)
{
    struct stream_clock copy = {0};
    stream_clock_join(&copy, clock);
    return copy;
}

void stream_clock_free(struct stream_clock *clock)
{
    free(clock->times);
    *clock = (struct stream_clock){0};
}
