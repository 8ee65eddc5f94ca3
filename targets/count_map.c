#include "targets/count_map.h"

#include "core/memory.h"

#define WINDOW (8U << 10)

#define WEAK __attribute__((weak))
void __sanitizer_cov_8bit_counters_init(uint8_t *start, const uint8_t *end) WEAK;
void __sanitizer_cov_pcs_init(const uintptr_t *start, const uintptr_t *end) WEAK;

static uint8_t counters[WINDOW];

// They pass for those of one more library, which every engine's program knows how to read.
void count_map_attach(void)
{
    static uintptr_t places[WINDOW][2]; // libFuzzer wants an address and flags for each
    for (size_t i = 0; i < WINDOW; i++)
        places[i][0] = (uintptr_t)&counters[i];
    if (__sanitizer_cov_8bit_counters_init)
        __sanitizer_cov_8bit_counters_init(counters, counters + WINDOW);
    if (__sanitizer_cov_pcs_init)
        __sanitizer_cov_pcs_init(*places, (uintptr_t *)(places + COUNT_OF(places)));
}

void count_map_raise(uint32_t feature)
{
    counters[feature % WINDOW] = 1;
}
