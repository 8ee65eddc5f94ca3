// The hadron calorimeter's response: showers, pile-up from other crossings, noise, and a laser.
#pragma once

#include "core/random.h"
#include "corpus/event.h"
#include "corpus/simulator/truth.h"

// Adds the FEDs of HB and HE to the event. The laser lights the share `laser_occupancy` of HB.
void digitise_hcal(const struct truth *truth, double laser_occupancy, struct random *random,
                   struct event *event);
