// One event of raw detector data, as reconstruction code receives it. Nothing about it can be
// trusted: FEDs may be missing, repeated, empty, in any order, and of any size and content.
#ifndef QUENCH_EVENT_H
#define QUENCH_EVENT_H

#include <stddef.h>
#include <stdint.h>

struct quench_fed {
    uint32_t id;
    size_t size; // in bytes; not always a multiple of 8
    const uint8_t *bytes;
};

struct quench_event {
    uint32_t run;
    uint32_t lumi;
    uint64_t event;
    size_t fed_count;
    const struct quench_fed *feds;
};

#endif
