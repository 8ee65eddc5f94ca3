// What an input reached on the device, as a set of small numbers: each edge with the range of its
// count, and each level of headroom at an access. They follow from hashes, so they are the same in
// every process of one build, and two may now and then coincide. They are not to be stored.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Edges lie in the lower half, and levels of headroom in the upper.
#define FEATURE_LIMIT (1U << 20)
#define FIRST_HEADROOM_FEATURE (FEATURE_LIMIT / 2)

// {0} is empty. It has 128 KiB, so it belongs on the heap.
struct feature_set {
    uint64_t words[FEATURE_LIMIT / 64];
};

// In rising order. Free the items.
struct feature_list {
    uint32_t *items;
    size_t count;
};

// Where nothing tells of edges, as on a chip: the feature for a count of something that has this
// name and place. Each doubling has two.
uint32_t feature_of_count(const char *name, uint64_t place, uint64_t count);

// True if it is new. Several processes may add to one set.
bool feature_set_add(struct feature_set *set, uint32_t feature);

static inline bool feature_set_has(const struct feature_set *set, uint32_t feature)
{
    return set->words[feature / 64] >> feature % 64 & 1;
}

// Adds them all, and says how many were new.
size_t feature_set_join(struct feature_set *set, const struct feature_list *list);

// Empties the set into a list.
struct feature_list feature_set_take(struct feature_set *set);
