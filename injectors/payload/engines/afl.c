// The mutator as a module for afl-fuzz, which loads what AFL_CUSTOM_MUTATOR_LIBRARY names.
#include "core/memory.h"
#include "injectors/payload/any_fed.h"
#include "injectors/payload/mutator.h"

#include <stdlib.h>

#define MUTATIONS_PER_VISIT 16

struct module {
    struct random random;
    unsigned detectors;
    struct buffer output; // lent to afl-fuzz until the next call
};

struct module *afl_custom_init(void *afl, unsigned seed);
size_t afl_custom_fuzz(struct module *module, const uint8_t *bytes, size_t size, uint8_t **result,
                       const uint8_t *donor, size_t donor_size, size_t max_size);
uint32_t afl_custom_fuzz_count(struct module *module, const uint8_t *bytes, size_t size);
void afl_custom_deinit(struct module *module);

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
    return memory_copy(&(struct module){{seed}, detectors, {0}}, sizeof(struct module));
}

size_t afl_custom_fuzz(struct module *module, const uint8_t *bytes, size_t size, uint8_t **result,
                       const uint8_t *donor, size_t donor_size, size_t max_size)
{
    mutator_run(&(struct mutator_request){.bytes = bytes,
                                          .size = size,
                                          .donor = donor,
                                          .donor_size = donor_size,
                                          .max_size = max_size,
                                          .seed = random_next(&module->random),
                                          .detectors = module->detectors},
                &module->output);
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
    buffer_free(&module->output);
    free(module);
}
