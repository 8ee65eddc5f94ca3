#include "core/gauge.h"

#include "core/memory.h"

#include <stdio.h>
#include <string.h>

// So that a full table costs a launch little.
#define PROBES 32

static void label(struct gauge *gauge, const struct reading *reading)
{
    const char *file = reading->file ?: "";
    file += strlen(file) - MIN(strlen(file), sizeof gauge->file - 1);
    snprintf(gauge->function, sizeof gauge->function, "%s", reading->function ?: "");
    snprintf(gauge->file, sizeof gauge->file, "%s", file);
    snprintf(gauge->statement, sizeof gauge->statement, "%s", reading->statement ?: "");
    gauge->line = reading->line;
    gauge->size = reading->size;
    gauge->least = gauge->most = reading->reached;
}

void gauge_take(struct gauge table[GAUGE_SLOTS], const struct reading *reading)
{
    uint64_t key = reading->key ?: 1;
    for (uint64_t probe = 0; probe < PROBES; probe++) {
        struct gauge *gauge = &table[(key + probe) % GAUGE_SLOTS];
        if (!gauge->key) {
            label(gauge, reading);
            gauge->key = key;
        }
        if (gauge->key != key)
            continue;
        gauge->resized |= reading->size != gauge->size;
        gauge->least = MIN(gauge->least, reading->reached);
        gauge->most = MAX(gauge->most, reading->reached);
        return;
    }
}
