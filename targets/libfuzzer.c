// The harness under libFuzzer. Cases go to our mutator; bytes to the target's own, or libFuzzer's.
#include "core/ablation.h"
#include "injectors/payload/mutator.h"
#include "targets/harness.h"
#include "targets/understudy.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Mutations of a few bytes that use up more of libFuzzer's random numbers than an input does.
#define SKIPS_PER_INPUT 8

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *result, size_t capacity,
                                 unsigned seed);

static const struct library *library;
static struct steering *steering; // shared with the understudy, which must know of the last input
static bool mutates_bytes;
static bool has_mutant; // the next input is one, and not a file

int LLVMFuzzerInitialize(int *argument_count, char ***arguments)
{
    (void)argument_count, (void)arguments;
    library = harness_start();
    mutates_bytes = library->bytes || ablation_is_on(WITHOUT_MUTATOR);
    steering =
        mmap(NULL, sizeof *steering, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    steering = steering == MAP_FAILED ? NULL : steering;
    understudy_hire();
    return 0;
}

// Gives the seed for it. An understudy must not make the mutants again that led to its cue.
static unsigned begin_mutation(unsigned seed)
{
    // Here libFuzzer does not time it, and so does not hold it against the input.
    harness_look_again();
    for (uint64_t missed; (missed = understudy_rehearse());) {
        uint8_t bytes[8] = {0};
        for (uint64_t i = 0; i < missed * SKIPS_PER_INPUT; i++)
            LLVMFuzzerMutate(bytes, sizeof bytes / 2, sizeof bytes);
        seed += (unsigned)missed;
    }
    has_mutant = true;
    return seed;
}

// 0 makes libFuzzer mutate instead, and its own mutations include a crossover.
size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *result, size_t capacity, unsigned seed)
{
    static struct buffer output;
    seed = begin_mutation(seed);
    if (mutates_bytes)
        return library->cross
                   ? library->cross(bytes, size, donor, donor_size, result, capacity, seed)
                   : 0;
    struct mutator_request request = {.bytes = bytes,
                                      .size = size,
                                      .donor = donor,
                                      .donor_size = donor_size,
                                      .max_size = capacity,
                                      .seed = seed,
                                      .detectors = library->detectors,
                                      .keeps_faults = getenv(INJECT_VARIABLE),
                                      .mutate_bytes = LLVMFuzzerMutate};
    if (flight.channel && steering)
        mutator_steer(&request, steering, flight.state);
    mutator_run(&request, &output);
    memcpy(result, output.bytes, output.size);
    return output.size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    if (!mutates_bytes)
        return LLVMFuzzerCustomCrossOver(bytes, size, NULL, 0, bytes, capacity, seed);
    seed = begin_mutation(seed);
    return library->mutate ? library->mutate(bytes, size, capacity, seed)
                           : LLVMFuzzerMutate(bytes, size, capacity);
}

#if __clang_major__ >= 15
static int reject_input(void)
{
    return -1;
}
#else
// Older libFuzzers cannot be told to reject an input, but keep none that covered nothing.
extern char libfuzzer_coverage[] __asm__("_ZN6fuzzer3TPCE");
void libfuzzer_clear(void *coverage) __asm__("_ZN6fuzzer7TracePC19ClearInlineCountersEv");
void libfuzzer_forget_stack(void *coverage) __asm__("_ZN6fuzzer7TracePC18RecordInitialStackEv");

static int reject_input(void)
{
    libfuzzer_clear(libfuzzer_coverage);
    libfuzzer_forget_stack(libfuzzer_coverage);
    return 0;
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    // libFuzzer gives up if it has kept none of its seeds, so the first is kept in any case.
    static bool has_seed;
    if (!has_mutant)
        understudy_dismiss();
    has_mutant = false;
    bool kept = harness_fuzz(bytes, size) || !has_seed;
    has_seed |= size > 0;
    return kept ? 0 : reject_input();
}
