// The harness under libFuzzer.
#include "injectors/payload/mutator.h"
#include "targets/engine.h"
#include "targets/harness.h"
#include "targets/target.h"

unsigned payload_detectors(void)
{
    return target_detectors;
}

int LLVMFuzzerInitialize(int *argument_count, char ***arguments)
{
    (void)argument_count, (void)arguments;
    harness_start();
    return 0;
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

static int reject_input(void)
{
    libfuzzer_clear(libfuzzer_coverage);
    return 0;
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    return harness_fuzz(bytes, size) ? 0 : reject_input();
}
