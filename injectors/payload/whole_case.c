#include "injectors/payload/whole_case.h"

#include "core/ablation.h"
#include "core/memory.h"
#include "injectors/payload/faults.h"

struct case_context {
    struct fuzz_case *input;
    const struct event *donor;
    struct random *random;
    bool keeps_faults;
};

static struct event *pick_event(const struct case_context *context)
{
    return &context->input->events[random_below(context->random, context->input->event_count)];
}

// Before or after the others: what one event leaves behind may only harm the next.
static bool add_event(const struct case_context *context)
{
    struct fuzz_case *input = context->input;
    if (input->event_count >= MUTATOR_MAX_EVENTS)
        return false;
    struct event added = event_copy(context->donor ? context->donor : pick_event(context));
    struct event *last = APPEND(input->events, input->event_count);
    struct event *place = pick_event(context);
    *last = *place;
    *place = added;
    return true;
}

static bool drop_event(const struct case_context *context)
{
    struct fuzz_case *input = context->input;
    if (input->event_count < 2)
        return false;
    case_remove_event(input, random_below(context->random, input->event_count));
    return true;
}

static bool splice_event(const struct case_context *context)
{
    if (!context->donor || context->input->event_count < 2)
        return false;
    struct event *event = pick_event(context);
    event_free(event);
    *event = event_copy(context->donor);
    return true;
}

static bool change_schedule(const struct case_context *context)
{
    struct environment *environment = &context->input->environment;
    bool plain = environment->schedule_seed && random_chance(context->random, 0.25);
    environment->schedule_seed = plain ? 0 : 1 + (uint64_t)random_below(context->random, 1 << 30);
    environment->scheduler_version = plain ? 0 : SCHEDULER_VERSION;
    return true;
}

static unsigned pick_another(struct random *random, unsigned choice, unsigned count)
{
    return (choice + 1 + random_below(random, count - 1)) % count;
}

static bool change_fill(const struct case_context *context)
{
    struct environment *environment = &context->input->environment;
    environment->fill = pick_another(context->random, environment->fill, FILL_COUNT);
    return true;
}

static bool change_fusing(const struct case_context *context)
{
    struct environment *environment = &context->input->environment;
    environment->fusing = pick_another(context->random, environment->fusing, FUSING_COUNT);
    return true;
}

static bool change_faults(const struct case_context *context)
{
    return !context->keeps_faults && mutate_faults(&context->input->environment, context->random);
}

static bool change_capacities(const struct case_context *context)
{
    return !context->keeps_faults &&
           mutate_capacities(&context->input->environment, context->random);
}

// A row stands here as many times as it weighs. Those of the events come first.
#define EVENT_ROWS 6
static bool (*const mutations[])(const struct case_context *context) = {
    add_event,         splice_event,      drop_event,      drop_event,      drop_event,
    drop_event,        change_schedule,   change_schedule, change_schedule, change_fill,
    change_fill,       change_fusing,     change_faults,   change_faults,   change_faults,
    change_capacities, change_capacities,
};

bool mutate_whole_case(struct fuzz_case *input, const struct event *donor, bool keeps_faults,
                       struct steering *steering, struct random *random)
{
    struct case_context context = {input, donor, random, keeps_faults};
    size_t row = random_below(random, COUNT_OF(mutations));
    if (row >= EVENT_ROWS && ablation_is_on(WITHOUT_ENVIRONMENT))
        return false;
    if (!steering_admits(steering, &mutations[row], random) || !mutations[row](&context))
        return false;
    steering_note(steering, &mutations[row]);
    return true;
}
