#include "targets/afl_map.h"

#include "core/memory.h"
#include "core/variables.h"
#include "targets/flight.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

extern uint8_t *__afl_area_ptr;
extern uint32_t __afl_map_size;
void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *end);
void __sanitizer_cov_8bit_counters_init(uint8_t *start, const uint8_t *end);

// Host code is compiled once, with libFuzzer's kind of counters. Those of each library are given
// places in the map, and copied there after each input.
static struct counters {
    uint8_t *values;
    uint32_t *places;
    size_t count;
} * libraries;
static size_t library_count;

// All maps so far, joined. The fork server's children share it.
static uint8_t *seen;

// Before AFL++'s own constructor.
__attribute__((constructor(101))) static void defer_fork_server(void)
{
    variable_set_early("__AFL_DEFER_FORKSRV", "1");
}

// The map cannot grow once the fork server runs, so what an input loads goes unseen.
void __sanitizer_cov_8bit_counters_init(uint8_t *start, const uint8_t *end)
{
    if (seen || (library_count && libraries[library_count - 1].values == start))
        return;
    size_t count = (size_t)(end - start);
    uint32_t *places = memory_allocate(count, sizeof *places);
    *APPEND(libraries, library_count) = (struct counters){start, places, count};
    __sanitizer_cov_trace_pc_guard_init(places, places + count);
}

void afl_map_open(void)
{
    seen = mmap(NULL, __afl_map_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert(seen != MAP_FAILED);
}

// Place 0 only says that the target ran.
void afl_map_begin_input(void)
{
    __afl_area_ptr[0] = 1;
    for (size_t i = 0; i < library_count; i++)
        memset(libraries[i].values, 0, libraries[i].count);
}

// afl-fuzz writes its own count only once a minute.
__attribute__((no_sanitize("address", "undefined"))) static uint32_t count_edges(void)
{
    const uint8_t *map = __afl_area_ptr;
    uint8_t *all = seen;
    uint32_t edges = 0;
    for (size_t place = 1, size = __afl_map_size; place < size; place++)
        edges += (all[place] |= map[place]) != 0;
    return edges;
}

void afl_map_end_input(bool wanted)
{
    if (!wanted) {
        memset(__afl_area_ptr + 1, 0, __afl_map_size - 1);
        return;
    }
    for (const struct counters *next = libraries; next < libraries + library_count; next++)
        for (size_t i = 0; i < next->count; i++)
            __afl_area_ptr[next->places[i]] = next->values[i];
    // Comparisons are logged by a second fork server, which sees fewer inputs.
    uint64_t edges = flight.channel ? count_edges() : 0;
    flight.state->edges = MAX(flight.state->edges, edges);
}
