// Crashes that share a node and a moment. They point at the node, and away from the input.
#pragma once

#include "triage/bucket.h"

#define MOMENT_SECONDS 60

// Points into the buckets.
struct witness {
    const struct bucket *bucket;
    const struct sighting *sighting;
    int64_t second;
};

// In the order of their times. There are two at least.
struct coincidence {
    const struct witness *witnesses;
    size_t count;
};

struct coincidences {
    struct coincidence *all;
    size_t count;
    struct witness *witnesses;
};

// Clocks are compared as they are written, since those of one node share a zone.
struct coincidences coincidences_find(const struct bucket_list *list);

json_t *coincidences_to_json(const struct coincidences *coincidences);
void coincidences_free(struct coincidences *coincidences);
