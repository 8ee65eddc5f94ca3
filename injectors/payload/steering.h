// What the mutator learns from how its inputs went. One that ends in an error stays out of the
// corpus, so its time is wasted, and a choice that wastes most of its time is made less often. And
// inputs differ a thousandfold in cost, so a dear case is built on less often than the engine asks.
#pragma once

#include "core/random.h"

#include <stddef.h>

#define STEERING_CHOICES 256 // that are told apart; any more are never held back
#define STEERING_PENDING 8   // for one input

#define STEERING_PRICES 16384 // of inputs, which displace each other by their hashes

// {0} has learnt nothing. It owns no memory, so it can be shared with forked processes.
struct steering {
    struct record {
        const void *choice;
        double spent, wasted; // seconds, of which the latest count most
    } records[STEERING_CHOICES];
    struct price {
        uint64_t hash;
        double seconds;
    } prices[STEERING_PRICES];
    double usual_seconds; // of an input

    // Of the latest input.
    struct record *pending[STEERING_PENDING];
    size_t pending_count;
    double began;
    unsigned detours;  // how often it has been cut down since it first failed
    bool wants_detour; // it has failed, and is worth another cut
};

// Any address stands for a choice, such as that of a table's row. Whether to make it this time:
// always without steering, and never less than once in ten times.
bool steering_admits(struct steering *steering, const void *choice, struct random *random);

// The input that is being made owes something to this choice. `steering` may be NULL.
void steering_note(struct steering *steering, const void *choice);

void steering_note_price(struct steering *steering, struct price price);

// The chance with which to build on the input with this hash: 1 or more unless it took longer
// than usual. On average, no input then takes more of the time than a usual one.
double steering_affords(const struct steering *steering, uint64_t hash);

// Between two inputs: how the last one went, and the time on any clock.
void steering_settle(struct steering *steering, bool failed, double now);
