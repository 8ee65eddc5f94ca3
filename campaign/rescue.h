// When every seed crashes, a part of one may still run, and give the engines something to mutate.
#pragma once

#include "core/error.h"
#include "core/input.h"

#define RESCUE_SEEDS 8

// {0} holds none.
struct rescue {
    struct input seeds[RESCUE_SEEDS];
    size_t count;
};

// Keeps a copy of a seed that has crashed, if there is room.
void rescue_add(struct rescue *rescue, const struct input *seed);

// Offers cut-down copies of each seed until one is kept, within a limit, and forgets the seeds.
// `offer` may add to the rescue; that is forgotten too.
typedef bool rescue_offer(void *context, const struct input *input, bool *kept,
                          struct error *error);
bool rescue_run(struct rescue *rescue, rescue_offer *offer, void *context, struct error *error);

void rescue_clear(struct rescue *rescue);
