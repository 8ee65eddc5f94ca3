#include "injectors/payload/mutator.h"

#include "core/channel.h"
#include "core/memory.h"
#include "core/process.h"
#include "corpus/fed.h"
#include "injectors/payload/any_fed.h"
#include "injectors/payload/detour.h"
#include "injectors/payload/faults.h"
#include "injectors/payload/whole_case.h"

#include <xxhash.h>

#define MAX_STACK 4            // mutations in one run; short stacks are the most common
#define MAX_ATTEMPTS 64        // including those that were held back, or found nothing to work on
#define WHOLE_CASE_CHANCE 0.11 // that a mutation is of the events or the environment
#define FAULT_CHANCE 0.5  // that a case with faults has them mutated first, and mostly loses one
#define FOCUS_CHANCE 0.75 // that only one detector is kept
#define DONOR_CHANCE 0.4  // that an offered donor is worth its decoding

static const struct mutation *pick_mutation(struct random *random, unsigned detectors)
{
    const struct mutation *picked = NULL;
    unsigned total = 0;
    for (const struct mutation *const *table = mutation_tables; *table; table++) {
        for (const struct mutation *mutation = *table; mutation->name; mutation++) {
            unsigned weight = mutation->detectors & detectors ? mutation->weight : 0;
            total += weight;
            if (random_below(random, total) < weight)
                picked = mutation;
        }
    }
    return picked;
}

static bool decode(const uint8_t *bytes, size_t size, unsigned detectors, struct fuzz_case *decoded)
{
    struct error ignored;
    if (!case_decode(bytes, size, decoded, &ignored))
        return false;
    for (size_t i = 0; detectors != FOR_ALL && i < decoded->event_count; i++)
        keep_detectors(&decoded->events[i], detectors);
    return true;
}

static void wrap_bytes(const struct mutator_request *request, struct random *random,
                       struct fuzz_case *input)
{
    struct event *event = APPEND(input->events, input->event_count);
    *event = (struct event){.run = 1, .lumi = 1, .number = 1};
    struct fed *fed = event_add_fed(event, pick_fed_id(random, request->detectors));
    fed_begin(&fed->block, fed_header_for(event, fed->id));
    buffer_append(&fed->block, request->bytes, MIN(request->size, request->max_size));
    fed_end(&fed->block);
}

static bool mutate_once(struct fuzz_case *input, const struct mutator_request *request,
                        struct mutation_context *context)
{
    struct random *random = context->random;
    if (random_chance(random, WHOLE_CASE_CHANCE))
        return mutate_whole_case(input, context->donor, request->keeps_faults, request->steering,
                                 random);
    context->event = &input->events[random_below(random, input->event_count)];
    const struct mutation *mutation = pick_mutation(random, context->detectors);
    if (!steering_admits(request->steering, mutation, random) || !mutation->apply(context))
        return false;
    steering_note(request->steering, mutation);
    return true;
}

// Where most mutations fail, a stack of them all but always does.
static uint32_t pick_stack(struct steering *steering, struct random *random)
{
    static const char stacks[MAX_STACK];
    uint32_t count = random_magnitude(random, MAX_STACK);
    while (count > 1 && !steering_admits(steering, &stacks[count - 1], random))
        count--;
    steering_note(steering, &stacks[count - 1]);
    return count;
}

// Drops whole events while one of them is no more than must go, and then FEDs: what is left of a
// mutation that outgrew the limit is still worth a run. False if nothing is left to drop.
static bool shed(struct fuzz_case *input, size_t excess, struct random *random)
{
    size_t index = random_below(random, input->event_count);
    struct event *event = &input->events[index];
    if (input->event_count > 1 && event_size(event) <= excess) {
        case_remove_event(input, index);
        return true;
    }
    size_t dropped = 0;
    while (dropped < excess && event->fed_count) {
        index = random_below(random, event->fed_count);
        dropped += event->feds[index].block.size + FED_WORD;
        event_remove_fed(event, index);
    }
    return dropped > 0;
}

static void encode_within(struct fuzz_case *input, size_t max_size, struct random *random,
                          struct buffer *output)
{
    struct error ignored;
    do {
        case_encode(input, output);
        if (output->size <= max_size && case_check_limits(input, output->size, &ignored))
            return;
    } while (
        shed(input, output->size > max_size ? output->size - max_size : output->size / 2, random));
    buffer_resize(output, 0);
}

// What a mutation leaves alone mostly shows nothing new, and still takes its time. Gives the one
// detector that is left.
static unsigned focus(struct fuzz_case *input, unsigned detectors, struct random *random)
{
    const struct event *event = &input->events[random_below(random, input->event_count)];
    unsigned present = 0;
    for (size_t i = 0; i < event->fed_count; i++)
        present |= detector_of_fed(event->feds[i].id);
    unsigned detector = pick_detector(random, present & detectors ?: detectors);
    for (size_t i = 0; i < input->event_count; i++)
        keep_detectors(&input->events[i], detector);
    return detector;
}

// The engine's choice, or else the last one that was cheap.
static bool decode_parent(const struct mutator_request *request, struct random *random,
                          struct fuzz_case *input)
{
    static struct buffer cheap;
    if (!request->steering)
        return decode(request->bytes, request->size, request->detectors, input);
    double chance = steering_affords(request->steering, XXH3_64bits(request->bytes, request->size));
    if (chance >= 1) {
        buffer_resize(&cheap, 0);
        buffer_append(&cheap, request->bytes, request->size);
    }
    return cheap.size && !random_chance(random, chance)
               ? decode(cheap.bytes, cheap.size, request->detectors, input)
               : decode(request->bytes, request->size, request->detectors, input);
}

static void mutate(const struct mutator_request *request, struct random *random,
                   struct fuzz_case *input)
{
    struct mutation_context context = {
        .random = random, .detectors = request->detectors, .mutate_bytes = request->mutate_bytes};
    struct fuzz_case donor = {0};
    static const char focusing;
    if (!decode_parent(request, random, input))
        wrap_bytes(request, random, input);
    if (random_chance(random, FOCUS_CHANCE) &&
        steering_admits(request->steering, &focusing, random)) {
        context.detectors = focus(input, request->detectors, random);
        steering_note(request->steering, &focusing);
    }
    if (request->donor && random_chance(random, DONOR_CHANCE) &&
        decode(request->donor, request->donor_size, request->detectors, &donor))
        context.donor = &donor.events[random_below(random, donor.event_count)];

    if (input->environment.fault_count && !request->keeps_faults &&
        random_chance(random, FAULT_CHANCE))
        mutate_faults(&input->environment, random);
    uint32_t wanted = pick_stack(request->steering, random);
    for (int attempt = 0; wanted && attempt < MAX_ATTEMPTS; attempt++)
        wanted -= mutate_once(input, request, &context);
    case_free(&donor);
}

static bool take_detour(const struct mutator_request *request, struct random *random,
                        struct fuzz_case *input)
{
    struct steering *steering = request->steering;
    if (!steering)
        return false;
    bool taken = steering->wants_detour && steering_admits(steering, &steering->detours, random) &&
                 decode(request->last, request->last_size, request->detectors, input) &&
                 detour_cut(input, random);
    steering->detours = taken ? steering->detours + 1 : 0;
    if (taken)
        steering_note(steering, &steering->detours);
    else
        case_free(input);
    return taken;
}

void mutator_run(const struct mutator_request *request, struct buffer *output)
{
    struct random random = {request->seed};
    struct fuzz_case input = {0};
    if (!take_detour(request, &random, &input))
        mutate(request, &random, &input);
    encode_within(&input, request->max_size, &random, output);
    case_free(&input);
}

// An input that is still in flight has ended its process.
void mutator_steer(struct mutator_request *request, struct steering *steering,
                   const struct channel_state *state)
{
    steering_settle(steering, state->faulted || state->started != 0, monotonic_seconds());
    request->steering = steering;
    request->last = state->input;
    request->last_size = MIN(state->size, FUZZ_INPUT_LIMIT);
    steering_note_price(
        steering, (struct price){XXH3_64bits(request->last, request->last_size), state->seconds});
}
