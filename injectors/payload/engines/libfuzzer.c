// The mutator as libFuzzer calls it. libFuzzer does not find these names inside an archive, so
// link this file's object itself.
#include "injectors/payload/mutator.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *result, size_t capacity,
                                 unsigned seed);

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *result, size_t capacity, unsigned seed)
{
    static struct buffer output;
    mutator_run(&(struct mutator_request){.bytes = bytes,
                                          .size = size,
                                          .donor = donor,
                                          .donor_size = donor_size,
                                          .max_size = capacity,
                                          .seed = seed,
                                          .detectors = payload_detectors(),
                                          .mutate_bytes = LLVMFuzzerMutate},
                &output);
    memcpy(result, output.bytes, output.size);
    return output.size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    return LLVMFuzzerCustomCrossOver(bytes, size, NULL, 0, bytes, capacity, seed);
}
