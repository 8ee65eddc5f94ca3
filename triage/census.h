// Counts the sightings of a bucket by one of their traits.
#pragma once

#include "triage/bucket.h"

enum census_key {
    CENSUS_BLAMED_MODULE,
    CENSUS_BYSTANDER, // a module that is named but not blamed
    CENSUS_RUN,
    CENSUS_RELEASE,
    CENSUS_HOST,
    CENSUS_CLUE, // whatever its numbers
    CENSUS_RUN_AND_RELEASE,
};

struct census_class {
    char *name;
    size_t count;
    const struct sighting *first; // the bucket's
};

// The largest class comes first. Sightings that lack the trait are in none, but for the last key.
struct census {
    struct census_class *classes;
    size_t count;
};

struct census census_take(const struct bucket *bucket, enum census_key key);
void census_free(struct census *census);

// Whether two buckets have a class in common.
bool census_overlaps(const struct bucket *a, const struct bucket *b, enum census_key key);

// An array of `run`, `release` and `count`.
json_t *census_breakdown(const struct bucket *bucket);
