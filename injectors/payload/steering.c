#include "injectors/payload/steering.h"

#include "core/memory.h"

// What is left of a record after one more input: the corpus changes, and so does what fails.
#define MEMORY 0.97

// The choices that meet known errors are also those most likely to meet new ones. So none is held
// back for wasting half of its time, and none is ever given up.
#define TOLERATED_WASTE 0.5
#define LEAST_CHANCE 0.1

// A choice starts with the credit of this many inputs that did not fail.
#define CREDIT 4

// A failed input is cut down this often at most, and not at all if it took as long as this many
// usual ones: a hang would be paid for again.
#define MOST_DETOURS 3
#define DEAREST_DETOUR 8

static struct record *find_record(struct steering *steering, const void *choice)
{
    uint64_t first = random_next(&(struct random){(uintptr_t)choice}) % STEERING_CHOICES;
    for (size_t step = 0; steering && step < STEERING_CHOICES; step++) {
        struct record *record = &steering->records[(first + step) % STEERING_CHOICES];
        if (!record->choice || record->choice == choice) {
            record->choice = choice;
            return record;
        }
    }
    return NULL;
}

bool steering_admits(struct steering *steering, const void *choice, struct random *random)
{
    const struct record *record = find_record(steering, choice);
    if (!record || record->wasted <= 0)
        return true;
    double waste = record->wasted / (record->spent + CREDIT * steering->usual_seconds);
    return random_chance(random, MAX((1 - waste) / (1 - TOLERATED_WASTE), LEAST_CHANCE));
}

void steering_note_price(struct steering *steering, struct price price)
{
    if (price.seconds > 0)
        steering->prices[price.hash % STEERING_PRICES] = price;
}

double steering_affords(const struct steering *steering, uint64_t hash)
{
    const struct price *price = &steering->prices[hash % STEERING_PRICES];
    return price->hash == hash && steering->usual_seconds > 0
               ? steering->usual_seconds / price->seconds
               : 1;
}

void steering_note(struct steering *steering, const void *choice)
{
    struct record *record = find_record(steering, choice);
    if (record && steering->pending_count < STEERING_PENDING)
        steering->pending[steering->pending_count++] = record;
}

void steering_settle(struct steering *steering, bool failed, double now)
{
    double seconds = steering->pending_count ? now - steering->began : 0;
    for (size_t i = 0; i < steering->pending_count; i++) {
        struct record *record = steering->pending[i];
        record->spent = record->spent * MEMORY + seconds;
        record->wasted = record->wasted * MEMORY + (failed ? seconds : 0);
    }
    if (steering->usual_seconds <= 0)
        steering->usual_seconds = seconds;
    steering->wants_detour = failed && steering->detours < MOST_DETOURS &&
                             seconds <= DEAREST_DETOUR * steering->usual_seconds;
    steering->usual_seconds = steering->usual_seconds * MEMORY + seconds * (1 - MEMORY);
    steering->pending_count = 0;
    steering->began = now;
}
