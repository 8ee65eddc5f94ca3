// From particles to pixel raw data, under the default conditions. The steps are offered one by one:
//
//     particle -> crossings -> charges -> pixels in an event
//
// Where `random` may be NULL, NULL means no scattering and no fluctuation.
#pragma once

#include "core/random.h"
#include "corpus/event.h"
#include "corpus/simulator/truth.h"

// Where a particle passes through the middle of a sensor.
struct pixel_crossing {
    uint32_t module;
    double position[3];
    double direction[3]; // of any length but 0
};

#define PIXEL_MOST_CROSSINGS 24

// Follows a particle, from inside or outside the detector, and lists its crossings in order.
// Returns how many. A neutral particle has none, and a straight one does not scatter.
size_t pixel_trace(const struct particle *particle, struct random *random,
                   struct pixel_crossing crossings[PIXEL_MOST_CROSSINGS]);

// Charge that sensors have collected and that is not read out yet. {0} is none.
struct pixel_charges {
    struct pixel_charge *items;
    size_t count;
};

// Adds the cluster that one crossing leaves. False if it is off the sensor. `random` may be NULL.
bool pixel_deposit(struct pixel_charges *charges, const struct pixel_crossing *crossing,
                   struct random *random);

// The same for a point on a module, crossed in a line from the centre of the detector.
bool pixel_deposit_point(struct pixel_charges *charges, uint32_t module, const double point[3]);

// Both steps for one particle. Returns a bit for each layer crossed. `random` may be NULL.
uint32_t pixel_deposit_particle(struct pixel_charges *charges, const struct particle *particle,
                                struct random *random);

// Sums the charge in each pixel, adds those above threshold to the event as pixel_add_to_event
// does, and releases `charges`. Returns the number of pixels.
size_t pixel_read_out(struct pixel_charges *charges, struct event *event);

// Adds every pixel FED, with the particles' clusters and a little noise, and sets `pixel_layers`.
void digitise_pixel(struct truth *truth, struct random *random, struct event *event);
