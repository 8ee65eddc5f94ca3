// The mutator behind both engines: the bytes of a case go in, those of a valid case come out.
#pragma once

#include "injectors/payload/mutation.h"
#include "injectors/payload/steering.h"

// The AFL++ module reads its detectors here, as a list such as "pixel,ecal". The default is all.
#define DETECTORS_VARIABLE "QUENCH_DETECTORS"

struct channel_state;

struct mutator_request {
    const uint8_t *bytes; // if they are no case, they become the body of a FED in a new one
    size_t size;
    const uint8_t *donor; // another case to take parts from; or anything, or NULL
    size_t donor_size;
    size_t max_size;
    uint64_t seed;
    unsigned detectors; // enum detector_set; unless it is FOR_ALL, all other FEDs are dropped
    size_t (*mutate_bytes)(uint8_t *bytes, size_t size, size_t capacity); // or NULL
    bool keeps_faults; // and capacities, as they are

    // Without these, no input has a bearing on the next.
    struct steering *steering;
    const uint8_t *last; // the input before; if it failed, the output may be a part of it
    size_t last_size;
};

// Tells the steering how the last input of this channel went, and puts both into the request.
void mutator_steer(struct mutator_request *request, struct steering *steering,
                   const struct channel_state *state);

// Replaces the content of `output`. Equal requests give equal bytes, if `mutate_bytes` does. The
// output is empty only if not even a case without FEDs fits in `max_size`.
void mutator_run(const struct mutator_request *request, struct buffer *output);
