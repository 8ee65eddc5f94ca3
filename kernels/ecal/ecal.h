// ECAL reconstruction: DCC blocks to digis, digis to amplitudes, amplitudes to hits.
#pragma once

#include "kernels/detector/ecal_conditions.h"
#include "kernels/runtime/queue.h"
#include "kernels/variant.h"

#include <quench/event.h>

BEGIN_C_DECLARATIONS

// What the integrity checks found, and what was dropped for it.
enum ecal_fault {
    ECAL_BAD_BLOCK,       // a FED that is repeated, or of another length than it states
    ECAL_MISSING_TOWER,   // the expected tower was not there: all up to the next sound one
    ECAL_BAD_TOWER,       // a tower that is out of step, cut off, or has no crystals behind it
    ECAL_BAD_ADDRESS,     // a crystal out of range or out of order, and the rest of its tower
    ECAL_BAD_SATURATION,  // a crystal that saturates too early or too briefly
    ECAL_BAD_GAIN_SWITCH, // a crystal that goes back to a higher gain too soon
    ECAL_FAULTS
};

struct ecal_counts {
    uint32_t towers; // that passed the checks
    uint32_t digis;
    uint32_t hits;
    uint32_t faults[ECAL_FAULTS];
};

// A crystal that passed the checks. No channel occurs twice.
struct ecal_digi {
    uint32_t channel;
    uint16_t samples[ECAL_SAMPLES];
};

enum ecal_hit_flag {
    ECAL_HIT_SWITCHED = 1,  // some sample was taken at a lower gain
    ECAL_HIT_SATURATED = 2, // not fitted: the energy is that of full scale
    ECAL_HIT_UNSETTLED = 4, // the fit ran out of steps
};

// A digi whose amplitude in the triggered crossing is above the noise.
struct ecal_hit {
    uint32_t channel;
    struct ecal_place place;
    float energy; // GeV
    float chi2;
    uint32_t flags;
};

struct ecal_stage {
    // The results, in no fixed order. They are on the host, and last until the queue is recycled.
    struct ecal_counts counts;
    const struct ecal_digi *digis;
    const struct ecal_hit *hits;
    uint32_t dropped_feds; // beyond the limits of raw.h

    struct queue *queue;
    const struct ecal_conditions *conditions;
    struct ecal_counts *device_counts;
    const struct ecal_counts *awaited_counts;
    struct ecal_digi *device_digis;
};

// Gives the copy on the device.
const struct ecal_conditions *ecal_upload_conditions(struct queue *queue,
                                                     const struct ecal_conditions *conditions);

// Queues the unpacking, and does not wait.
void ecal_begin(struct ecal_stage *stage, struct queue *queue,
                const struct ecal_conditions *device_conditions, const struct quench_event *event,
                struct variant variant);

// Does the rest and waits for it. False if the queue has failed.
bool ecal_finish(struct ecal_stage *stage);

END_C_DECLARATIONS
