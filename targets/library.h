// The code under test: a shared library, as <quench/target.h> describes it.
#pragma once

#include "core/error.h"

#include <quench/target.h>

// Whatever it does not define is NULL. It has `event` or `bytes`, and never both.
struct library {
    const char *(*event)(const struct quench_event *event);
    int (*bytes)(const uint8_t *bytes, size_t size);
    void (*reset)(void);
    void (*results)(const struct quench_results *results);
    void (*shrink)(unsigned shift);
    const struct quench_defect *(*defect)(size_t index);
    unsigned detectors; // 0 if it takes bytes

    // libFuzzer's custom mutator and crossover.
    size_t (*mutate)(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
    size_t (*cross)(const uint8_t *bytes, size_t size, const uint8_t *donor, size_t donor_size,
                    uint8_t *result, size_t capacity, unsigned seed);
};

// Loads the library that TARGET_VARIABLE names, which is enough to ask for its defects. Without
// that, a program that was started as NAME-ENGINE takes NAME.so.
bool library_load(struct library *library, struct error *error);

// Then runs its own set-up.
bool library_set_up(struct library *library, struct error *error);
