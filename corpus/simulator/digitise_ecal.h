// What ECAL reads out for the particles of an event: showers, pulses from other crossings, noise,
// and the amplifier's three gains. Crystals that stay near their pedestal are suppressed.
#pragma once

#include "core/random.h"
#include "corpus/event.h"
#include "corpus/simulator/truth.h"
#include "kernels/detector/ecal_conditions.h"

// Adds all 54 FEDs. Photons and electrons leave their whole energy, and other charged particles
// what they lose by ionisation.
void digitise_ecal(const struct truth *truth, struct random *random, struct event *event);

// The input of a crystal's amplifier at each sample, in counts. {0} is no signal.
struct ecal_signal {
    double counts[ECAL_SAMPLES];
};

// Adds a pulse that peaks at `height` counts and comes `delay` crossings late.
void ecal_add_pulse(struct ecal_signal *signal, enum ecal_region region, double height,
                    double delay);

// The samples that `channel` gives for this signal, with noise.
void ecal_take_samples(const struct ecal_signal *signal, uint32_t channel, struct random *random,
                       uint16_t samples[ECAL_SAMPLES]);
