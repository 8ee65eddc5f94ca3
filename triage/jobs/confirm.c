#include "triage/jobs/confirm.h"

#include "core/memory.h"

#include <stdlib.h>

// For thinning out the predecessors, each of which may cost a start. Minimising does the rest.
#define THINNING_PASSES 16

struct inquiry {
    struct confirmation *work;
    struct error *error;
    bool failed;
};

// Keeps the events if they show the finding. They may be a part of those that are kept.
static bool try_events(struct inquiry *inquiry, const struct job_event *events, size_t count)
{
    struct confirmation *work = inquiry->work;
    struct job_order order = {events, count, work->order.run, work->order.environment, false};
    struct job_pass pass = {0};
    bool shown = false;
    inquiry->failed = inquiry->failed ||
                      !job_pass_run(work->runner, work->session, &order, &pass, inquiry->error);
    for (size_t i = 0; i < pass.sighting_count; i++)
        shown |= finding_is_like(&pass.sightings[i].finding, work->finding);
    job_pass_free(&pass);
    if (shown) {
        struct job_event *kept = memory_copy(events, count * sizeof *events);
        free(work->kept);
        work->kept = kept;
        work->kept_count = count;
    }
    return shown;
}

// The hinted event, those that may have been in flight with it, and the next, which the job may
// have been reading.
static bool try_neighbours(struct inquiry *inquiry)
{
    const struct confirmation *work = inquiry->work;
    const struct job_event *hinted = work->order.events + work->hint;
    for (size_t back = 0; back <= MIN(work->doubt, work->hint); back++)
        if (try_events(inquiry, hinted - back, 1))
            return true;
    return work->hint + 1 < work->order.count && try_events(inquiry, hinted + 1, 1);
}

// With one event in flight, the hint is most likely right and only lacks its predecessors.
static void find_end(struct inquiry *inquiry)
{
    const struct confirmation *work = inquiry->work;
    size_t too_few = 0;
    if (work->hint != NO_HINT && work->kept_count > 1 &&
        !try_events(inquiry, work->kept, work->kept_count - 1))
        return;
    while (work->kept_count - too_few > 1 && !inquiry->failed &&
           (work->need != NEED_INPUT ||
            work->kept[too_few].input != work->kept[work->kept_count - 1].input)) {
        size_t middle = (too_few + work->kept_count) / 2;
        if (!try_events(inquiry, work->kept, middle))
            too_few = middle;
    }
}

// What an event leaves behind mostly harms the next, so the nearest are tried first.
static void find_beginning(struct inquiry *inquiry)
{
    const struct confirmation *work = inquiry->work;
    for (size_t length = 1; length < work->kept_count && !inquiry->failed; length *= 2)
        try_events(inquiry, work->kept + work->kept_count - length, length);
}

static void thin_out(struct inquiry *inquiry)
{
    const struct confirmation *work = inquiry->work;
    struct job_event *rest = memory_allocate(work->kept_count, sizeof *rest);
    unsigned passes = 0;
    for (size_t length = work->kept_count / 2; length && work->kept_count > 2; length /= 2) {
        for (size_t first = 0; first + length < work->kept_count && passes++ < THINNING_PASSES;) {
            size_t count = work->kept_count - length;
            for (size_t i = 0; i < count; i++)
                rest[i] = work->kept[i < first ? i : i + length];
            first += count > 1 && try_events(inquiry, rest, count) ? 0 : length;
        }
    }
    free(rest);
}

bool confirmation_run(struct confirmation *confirmation, struct error *error)
{
    struct inquiry inquiry = {confirmation, error, false};
    const struct job_order *order = &confirmation->order;
    size_t hint = confirmation->hint;
    if (hint != NO_HINT && try_neighbours(&inquiry))
        return !inquiry.failed;
    if ((hint && hint < order->count - 1 && try_events(&inquiry, order->events, hint + 1)) ||
        try_events(&inquiry, order->events, order->count)) {
        find_end(&inquiry);
        if (confirmation->need == NEED_REPRODUCER) {
            find_beginning(&inquiry);
            thin_out(&inquiry);
        }
    }
    return !inquiry.failed;
}
