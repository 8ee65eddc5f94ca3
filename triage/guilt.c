#include "triage/guilt.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

// One predecessor among a hundred takes about 15. A fault that needs most of them would take 200.
#define MOST_TRIALS 64

struct inquiry {
    struct runner *runner;
    const struct fuzz_case *ran;
    const char *signature;
    struct guilt *guilt;
    unsigned trials;
};

// A plain program starts anew for each input, and the bundled targets are known to reset all. In
// any other, the very fault may be that it keeps more than its author thinks.
void guilt_clear_target(struct runner *runner)
{
    if (!runner->target->program.count && !target_is_bundled(runner->target) &&
        runner->channel.state && runner->channel.state->inputs)
        runner_stop(runner);
}

struct input guilt_reproducer(const struct guilt *guilt, const struct fuzz_case *ran)
{
    struct fuzz_case chosen = {.environment = ran->environment};
    for (size_t i = 0; i < guilt->count; i++)
        *APPEND(chosen.events, chosen.event_count) = ran->events[guilt->events[i]];
    struct input input = {.is_case = true};
    case_encode(&chosen, &input.bytes);
    free(chosen.events);
    return input;
}

// Takes the predecessors from `first` to before `end` away, if the fault comes without them.
static bool try_without(struct inquiry *inquiry, size_t first, size_t end, struct error *error)
{
    struct guilt *guilt = inquiry->guilt, fewer = {.repeats = true};
    for (size_t i = 0; i < guilt->count; i++)
        if (i < first || i >= end)
            *APPEND(fewer.events, fewer.count) = guilt->events[i];
    struct input input = guilt_reproducer(&fewer, inquiry->ran);
    struct verdict verdict;
    guilt_clear_target(inquiry->runner);
    inquiry->trials++;
    bool done =
        runner_run_under(inquiry->runner, &input, &inquiry->ran->environment, &verdict, error);
    const struct finding *fault = verdict_error(&verdict);
    if (fault && verdict.events == fewer.count && strcmp(fault->signature, inquiry->signature) == 0)
        SWAP(*guilt, fewer);
    free(fewer.events);
    verdict_free(&verdict);
    buffer_free(&input.bytes);
    return done;
}

static bool pare_down(struct inquiry *inquiry, struct error *error)
{
    const struct guilt *guilt = inquiry->guilt;
    bool done = true;
    for (size_t length = guilt->count - 1; done && length > 1;) {
        length = (length + 1) / 2;
        for (size_t end = guilt->count - 1;
             done && end && guilt->count > 2 && inquiry->trials < MOST_TRIALS;) {
            size_t first = end - MIN(length, end);
            done = try_without(inquiry, first, end, error);
            end = first;
        }
    }
    return done;
}

bool guilt_establish(struct runner *runner, const struct fuzz_case *ran, const char *signature,
                     struct guilt *guilt, struct error *error)
{
    *guilt = (struct guilt){0};
    for (size_t i = 0; i < ran->event_count; i++)
        *APPEND(guilt->events, guilt->count) = i;
    struct inquiry inquiry = {runner, ran, signature, guilt, 0};

    // The likeliest answers come first: alone, and then after the one before it.
    size_t before = ran->event_count - 1;
    bool done = try_without(&inquiry, 0, before, error);
    if (done && !guilt->repeats && before > 0)
        done = try_without(&inquiry, 0, before - 1, error);
    if (done && !guilt->repeats && before > 1)
        done = try_without(&inquiry, 0, 0, error);
    return done && (!guilt->repeats || pare_down(&inquiry, error));
}
