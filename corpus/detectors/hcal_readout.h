// An event's HB and HE data cell by cell, through the default cabling. A FED is decoded when it is
// first needed, and only those are encoded again. Start with `{.event = event}`.
#pragma once

#include "core/random.h"
#include "corpus/detectors/hcal.h"
#include "kernels/detector/hcal_conditions.h"

struct hcal_readout {
    struct event *event;
    struct hcal_fed feds[HCAL_FEDS];
    bool open[HCAL_FEDS];
};

// The FED with id HCAL_FIRST_FED + index. A missing one starts with its six boards, all empty.
struct hcal_fed *hcal_readout_fed(struct hcal_readout *readout, uint32_t index);

// Replaces the cell's first channel, or adds one.
void hcal_readout_put(struct hcal_readout *readout, uint32_t cell, struct hcal_channel channel);

// Removes all of the cell's channels. False if it had none.
bool hcal_readout_remove(struct hcal_readout *readout, uint32_t cell);

// Writes the FEDs back to the event. hcal_readout_discard leaves the event as it was.
void hcal_readout_close(struct hcal_readout *readout);
void hcal_readout_discard(struct hcal_readout *readout);

// What the cell's QIE11 gives for these energies, one for each sample's bunch crossing. Without
// `random` there is no noise.
struct hcal_channel hcal_sample_pulses(uint32_t cell, const float energies[HCAL_SAMPLES],
                                       struct random *random);
