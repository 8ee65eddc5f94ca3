// Seeded random numbers (SplitMix64). Any state is a good seed: `struct random random = {seed}`.
// Stored cases depend on the sequence, so it never changes.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

static inline uint64_t random_next(struct random *random)
{
    uint64_t value = random->state += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

// 0 to limit - 1; 0 if the limit is 0.
static inline uint32_t random_below(struct random *random, uint64_t limit)
{
    return (uint32_t)((random_next(random) >> 32) * limit >> 32);
}

// low to high, both included.
static inline int32_t random_between(struct random *random, int32_t low, int32_t high)
{
    return low + (int32_t)random_below(random, (uint64_t)(high - low) + 1);
}

// In [low, high).
static inline double random_uniform(struct random *random, double low, double high)
{
    return low + (high - low) * (double)(random_next(random) >> 11) * 0x1p-53;
}

static inline bool random_chance(struct random *random, double probability)
{
    return random_uniform(random, 0, 1) < probability;
}

// 1 to limit, with each order of magnitude equally likely.
static inline uint32_t random_magnitude(struct random *random, uint32_t limit)
{
    return (uint32_t)fmin(exp(random_uniform(random, 0, log(limit + 1.0))), limit);
}

static inline double random_exponential(struct random *random, double mean)
{
    return -mean * log(1 - random_uniform(random, 0, 1));
}

static inline double random_normal(struct random *random, double mean, double sigma)
{
    double radius = sqrt(random_exponential(random, 2));
    return mean + sigma * radius * cos(random_uniform(random, 0, 2 * M_PI));
}
