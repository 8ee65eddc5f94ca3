// The harness under AFL++'s persistent driver. Host code is compiled once, with libFuzzer's kind
// of counters, so they are given places in AFL++'s map here and copied there after each input.
#include "core/memory.h"
#include "targets/engine.h"
#include "targets/harness.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>

extern uint8_t *__afl_area_ptr;
extern uint32_t __afl_final_loc;
void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *end);
void __sanitizer_cov_8bit_counters_init(uint8_t *start, const uint8_t *end);

static uint8_t *counters;
static uint32_t *places;
static size_t counter_count;

// All maps so far, joined. The fork server's children share it.
static uint8_t *seen;

// Instrumented code calls this from a constructor, which is the only time the map can grow.
void __sanitizer_cov_8bit_counters_init(uint8_t *start, const uint8_t *end)
{
    assert(!counters || counters == start);
    if (counters)
        return;
    counters = start;
    counter_count = (size_t)(end - start);
    places = memory_allocate(counter_count, sizeof *places);
    __sanitizer_cov_trace_pc_guard_init(places, places + counter_count);
}

// afl-fuzz writes its own count only once a minute.
__attribute__((no_sanitize("address", "undefined"))) static void
count_edges(struct channel_state *state)
{
    const uint8_t *map = __afl_area_ptr;
    uint8_t *all = seen;
    uint32_t edges = 0;
    for (size_t place = 1, last = __afl_final_loc; place <= last; place++)
        edges += (all[place] |= map[place]) != 0;
    state->edges = edges;
}

int LLVMFuzzerInitialize(int *argument_count, char ***arguments)
{
    (void)argument_count, (void)arguments;
    harness_start();
    seen =
        mmap(NULL, __afl_final_loc + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert(seen != MAP_FAILED);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    memset(counters, 0, counter_count);
    if (harness_fuzz(bytes, size)) {
        for (size_t i = 0; i < counter_count; i++)
            __afl_area_ptr[places[i]] = counters[i];
        if (harness_channel())
            count_edges(harness_channel()->state);
    } else {
        // Place 0 only says that the target ran.
        memset(__afl_area_ptr + 1, 0, __afl_final_loc);
    }
    return 0;
}
