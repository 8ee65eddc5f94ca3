#include "injectors/payload/detour.h"

#include "core/memory.h"
#include "injectors/payload/any_fed.h"

#define MAX_ATTEMPTS 32

static bool cut_event(struct fuzz_case *input, struct random *random)
{
    if (input->event_count < 2)
        return false;
    case_remove_event(input, random_below(random, input->event_count));
    return true;
}

static struct event *pick_event(struct fuzz_case *input, struct random *random)
{
    return &input->events[random_below(random, input->event_count)];
}

static bool cut_detector(struct fuzz_case *input, struct random *random)
{
    struct event *event = pick_event(input, random);
    return keep_detectors(event, FOR_ALL & ~pick_detector(random, FOR_ALL));
}

// Neighbours tend to read neighbouring parts of one detector, and to fail alike.
static bool cut_run_of_feds(struct fuzz_case *input, struct random *random)
{
    struct event *event = pick_event(input, random);
    size_t count = event->fed_count, first = random_below(random, count);
    for (size_t i = count; i-- > 0;)
        if ((i + count - first) % count < (count + 1) / 2)
            event_remove_fed(event, i);
    return count > 0;
}

// The more data a FED has, the more can be wrong with it.
static bool cut_largest_feds(struct fuzz_case *input, struct random *random)
{
    struct event *event = pick_event(input, random);
    size_t count = event->fed_count;
    if (!count)
        return false;
    struct fed kept = event->feds[random_below(random, count)];
    for (size_t i = count; i-- > 0;)
        if (detector_of_fed(event->feds[i].id) == detector_of_fed(kept.id) &&
            event->feds[i].block.size > kept.block.size)
            event_remove_fed(event, i);
    return event->fed_count < count;
}

static bool (*const cuts[])(struct fuzz_case *input, struct random *random) = {
    cut_event, cut_detector, cut_run_of_feds, cut_largest_feds};

bool detour_cut(struct fuzz_case *input, struct random *random)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++)
        if (cuts[random_below(random, COUNT_OF(cuts))](input, random))
            return true;
    return false;
}
