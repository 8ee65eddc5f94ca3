#include "injectors/payload/faults.h"

#include "core/memory.h"

#include <stdio.h>

#define MOST_FAULTS 2 // that are added here; a case may come with more
#define MOST_SHRINKING 12
#define LONGEST_MICROSECONDS 2000
#define LARGEST_LIMIT (64U << 20)

// Neither damage nor a wait without end is here: the first can lead to no finding, and the second
// leads to one in any program that waits.
static const struct {
    enum fault_action action;
    uint32_t last_occurrence;
    const char *subject;
} kinds[] = {
    {FAULT_FAIL, 500, ""},          {FAULT_FAIL, 100, "cu*alloc*"},
    {FAULT_FAIL, 30, "cu*Alloc*"},  {FAULT_FAIL, 100, "cu*Memcpy*"},
    {FAULT_FAIL, 50, "cu*Memset*"}, {FAULT_FAIL, 100, "cu*Launch*"},
    {FAULT_FAIL, 100, "cu*Event*"}, {FAULT_FAIL, 20, "cu*Synchronize"},
    {FAULT_MEMORY, 1, ""},          {FAULT_PINNED, 1, ""},
    {FAULT_STICKY, 500, ""},        {FAULT_STICKY, 100, "cu*Launch*"},
    {FAULT_SLOW_STREAM, 200, ""},   {FAULT_SLOW_EVENT, 50, ""},
    {FAULT_SLOW_CALLBACK, 10, ""},  {FAULT_DELAY, 200, ""},
    {FAULT_HASTEN, 200, ""},
};

static struct fault make_fault(struct random *random)
{
    size_t kind = random_below(random, COUNT_OF(kinds));
    struct fault fault = {.action = kinds[kind].action,
                          .occurrence = random_magnitude(random, kinds[kind].last_occurrence)};
    snprintf(fault.subject, sizeof fault.subject, "%s", kinds[kind].subject);
    switch (fault.action) {
    case FAULT_MEMORY:
    case FAULT_PINNED:
        fault.value = random_magnitude(random, LARGEST_LIMIT);
        fault.repeat = REPEAT_ALWAYS;
        break;
    case FAULT_STICKY:
        fault.value = random_below(random, STICKY_COUNT);
        fault.late = random_chance(random, 0.5) ? random_magnitude(random, 30) : 0;
        break;
    case FAULT_SLOW_STREAM:
    case FAULT_SLOW_EVENT:
    case FAULT_SLOW_CALLBACK:
        fault.value = random_magnitude(random, LONGEST_MICROSECONDS);
        break;
    default:
        fault.repeat = random_chance(random, 0.25) ? REPEAT_ALWAYS : REPEAT_NEVER;
        fault.seed = fault.action == FAULT_FAIL ? random_below(random, 4) : 0;
    }
    return fault;
}

static void move_fault(struct fault *fault, struct random *random)
{
    uint64_t step = random_magnitude(random, 16);
    if (!fault->occurrence)
        fault->seed += step;
    else if (fault->occurrence > step && random_chance(random, 0.5))
        fault->occurrence -= step;
    else
        fault->occurrence = MAX(fault->occurrence, fault->occurrence + step);
}

// An error cuts a run short, so a case that has a fault is more likely to lose it than to keep it.
bool mutate_faults(struct environment *environment, struct random *random)
{
    size_t count = environment->fault_count, index = random_below(random, count);
    struct fault fault = make_fault(random);
    struct error ignored;
    if (count && (count >= MOST_FAULTS || random_chance(random, 0.85))) {
        fault = environment->faults[index];
        environment_remove_fault(environment, index);
        if (random_chance(random, 0.7))
            return true;
        move_fault(&fault, random);
    }
    return environment_add_fault(environment, &fault, &ignored);
}

bool mutate_capacities(struct environment *environment, struct random *random)
{
    uint32_t before = environment->capacity_shift;
    environment->capacity_shift =
        before && random_chance(random, 0.6) ? 0 : 1 + random_below(random, MOST_SHRINKING);
    return environment->capacity_shift != before;
}
