// One way to change an event. Each file here offers a table of them; the mutator picks among all.
#pragma once

#include "core/random.h"
#include "corpus/event.h"

// The detectors whose FEDs a target reads. Work on any other is wasted.
enum detector_set { FOR_PIXEL = 1, FOR_HCAL = 2, FOR_ECAL = 4, FOR_ALL = 7 };

struct mutation_context {
    struct random *random;
    struct event *event;       // to change; may hold any damage that earlier mutations did
    const struct event *donor; // an event of another case, or NULL
    unsigned detectors;        // enum detector_set

    // The engine's own byte mutator, which knows the operands of comparisons; or NULL.
    size_t (*mutate_bytes)(uint8_t *bytes, size_t size, size_t capacity);
};

struct mutation {
    const char *name;
    unsigned detectors; // those it works on
    unsigned weight;    // 10 is usual

    // False if it found nothing to work on and left the event alone.
    bool (*apply)(struct mutation_context *context);
};

// A table ends with a row of {0}.
extern const struct mutation word_mutations[];
extern const struct mutation framing_mutations[];
extern const struct mutation pixel_mutations[];
extern const struct mutation track_mutations[];
extern const struct mutation hcal_mutations[];
extern const struct mutation ecal_mutations[];

// All of them, ending with NULL.
extern const struct mutation *const mutation_tables[];
