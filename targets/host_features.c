#include "targets/host_features.h"

#include "core/memory.h"
#include "targets/flight.h"

#include <string.h>

void __sanitizer_cov_8bit_counters_init(uint8_t *start, const uint8_t *end);

// In the order of loading, which is the same in every process.
static struct region {
    uint8_t *counters;
    size_t count;
} * regions;
static size_t region_count;

// Each instrumented file of a library calls this, with the counters of them all.
void __sanitizer_cov_8bit_counters_init(uint8_t *start, const uint8_t *end)
{
    if (!region_count || regions[region_count - 1].counters != start)
        *APPEND(regions, region_count) = (struct region){start, (size_t)(end - start)};
}

void host_features_begin(void)
{
    for (size_t i = 0; flight.state->wants_features && i < region_count; i++)
        memset(regions[i].counters, 0, regions[i].count);
}

// The counters wrap, so their values say little.
__attribute__((no_sanitize("address", "undefined"))) void host_features_end(void)
{
    uint32_t edge = 0;
    for (size_t i = 0; flight.state->wants_features && i < region_count; i++)
        for (size_t place = 0; place < regions[i].count; place++, edge++)
            if (regions[i].counters[place])
                feature_set_add(&flight.state->host_features, edge % FEATURE_LIMIT);
}
