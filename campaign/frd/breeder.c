#include "campaign/frd/breeder.h"

#include "core/channel.h"
#include "core/memory.h"
#include "corpus/case.h"
#include "injectors/payload/mutator.h"
#include "triage/jobs/file.h"

#include <stdlib.h>

// What adapting may add to a case.
#define ENVIRONMENT_ROOM 1024

bool breeder_adapt(struct breeder *breeder, struct input *input,
                   const struct environment *environment)
{
    struct fuzz_case decoded;
    struct error ignored;
    bool fits = case_decode(input->bytes.bytes, input->bytes.size, &decoded, &ignored) &&
                job_can_carry(input, &ignored);
    breeder->left_out += !fits;
    if (fits) {
        breeder->run = breeder->has_run ? breeder->run : decoded.events[0].run;
        breeder->has_run = true;
        for (size_t i = 0; i < decoded.event_count; i++)
            decoded.events[i].run = breeder->run;
        decoded.environment = *environment;
        case_encode(&decoded, &input->bytes);
    }
    case_free(&decoded);
    return fits;
}

void breeder_add_parent(struct breeder *breeder, const struct input *input)
{
    *APPEND(breeder->parents, breeder->parent_count) = input_copy(input);
}

// A recent case has had fewer turns, and a small one teaches as much in less time.
static const struct buffer *choose(struct breeder *breeder)
{
    size_t count = breeder->parent_count;
    const struct buffer *any = &breeder->parents[random_below(&breeder->random, count)].bytes;
    const struct buffer *recent =
        &breeder->parents[count - random_magnitude(&breeder->random, (uint32_t)count)].bytes;
    double odds = (double)recent->size / (double)(any->size + recent->size);
    return random_chance(&breeder->random, odds) ? any : recent;
}

struct input breeder_make(struct breeder *breeder, const struct environment *environment)
{
    struct input mutant = {.is_case = true};
    do {
        const struct buffer *parent = choose(breeder), *donor = choose(breeder);
        mutator_run(&(struct mutator_request){.bytes = parent->bytes,
                                              .size = parent->size,
                                              .donor = donor->bytes,
                                              .donor_size = donor->size,
                                              .max_size = FUZZ_INPUT_LIMIT - ENVIRONMENT_ROOM,
                                              .seed = random_next(&breeder->random),
                                              .detectors = FOR_ALL,
                                              .keeps_faults = true},
                    &mutant.bytes);
    } while (!breeder_adapt(breeder, &mutant, environment));
    return mutant;
}

void breeder_free(struct breeder *breeder)
{
    for (size_t i = 0; i < breeder->parent_count; i++)
        buffer_free(&breeder->parents[i].bytes);
    free(breeder->parents);
}
