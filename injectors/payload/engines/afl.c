// The mutator as a module for afl-fuzz, which loads what AFL_CUSTOM_MUTATOR_LIBRARY names.
#include "core/channel.h"
#include "core/memory.h"
#include "core/operands.h"
#include "injectors/payload/any_fed.h"
#include "injectors/payload/mutator.h"

#include <stdlib.h>
#include <string.h>

#define MUTATIONS_PER_VISIT 16

struct module {
    struct random random;
    unsigned detectors;
    struct buffer output;   // lent to afl-fuzz until the next call
    struct channel channel; // the target's, in a campaign
    struct steering steering;
};

struct module *afl_custom_init(void *afl, unsigned seed);
size_t afl_custom_fuzz(struct module *module, const uint8_t *bytes, size_t size, uint8_t **result,
                       const uint8_t *donor, size_t donor_size, size_t max_size);
uint32_t afl_custom_fuzz_count(struct module *module, const uint8_t *bytes, size_t size);
void afl_custom_deinit(struct module *module);

static const struct operand_pair *operands;
static struct random operand_random;

// Where the bytes hold one operand of a recent comparison, puts the other.
static size_t swap_operand(uint8_t *bytes, size_t size, size_t capacity)
{
    (void)capacity;
    uint32_t first = random_below(&operand_random, OPERAND_PAIRS),
             side = random_below(&operand_random, 2);
    size_t start = random_below(&operand_random, size);
    for (uint32_t i = 0; i < OPERAND_PAIRS; i++) {
        struct operand_pair pair = operands[(first + i) % OPERAND_PAIRS];
        size_t width = MIN(pair.size, sizeof *pair.values);
        uint8_t *place = memmem(bytes + start, size - start, &pair.values[side], width);
        place = place ? place : memmem(bytes, size, &pair.values[side], width);
        if (width && place) {
            memcpy(place, &pair.values[!side], width);
            break;
        }
    }
    return size;
}

struct module *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    const char *list = getenv(DETECTORS_VARIABLE);
    unsigned detectors = FOR_ALL;
    struct error error;
    // afl-fuzz has no way to hear of a failure here.
    if (list && *list && !detectors_parse(list, &detectors, &error)) {
        fail_within(&error, DETECTORS_VARIABLE);
        exit(error_report(&error));
    }
    operands = operands_create();
    operand_random.state = seed;
    struct module *module = memory_allocate(1, sizeof *module);
    module->random.state = seed;
    module->detectors = detectors;
    const char *folder = getenv(CHANNEL_VARIABLE);
    if (folder && *folder && !channel_open(&module->channel, folder, &error))
        exit(error_report(&error));
    return module;
}

size_t afl_custom_fuzz(struct module *module, const uint8_t *bytes, size_t size, uint8_t **result,
                       const uint8_t *donor, size_t donor_size, size_t max_size)
{
    struct mutator_request request = {.bytes = bytes,
                                      .size = size,
                                      .donor = donor,
                                      .donor_size = donor_size,
                                      .max_size = max_size,
                                      .seed = random_next(&module->random),
                                      .detectors = module->detectors,
                                      .keeps_faults = getenv(INJECT_VARIABLE),
                                      .mutate_bytes = operands ? swap_operand : NULL};
    if (module->channel.state)
        mutator_steer(&request, &module->steering, module->channel.state);
    mutator_run(&request, &module->output);
    *result = module->output.bytes;
    return module->output.size;
}

// Left to itself, afl-fuzz doubles its stay on a case with each find, which here takes minutes.
uint32_t afl_custom_fuzz_count(struct module *module, const uint8_t *bytes, size_t size)
{
    (void)module, (void)bytes, (void)size;
    return MUTATIONS_PER_VISIT;
}

void afl_custom_deinit(struct module *module)
{
    channel_close(&module->channel);
    buffer_free(&module->output);
    free(module);
}
