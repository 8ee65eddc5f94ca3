// Simulated events: a scenario makes the particles, and each detector turns them into raw data.
#pragma once

#include "corpus/event.h"
#include "corpus/simulator/generator.h"

struct simulation_settings {
    double occupancy; // 0 to 1: the share of the HCAL barrel that a scenario's laser lights
};

#define DEFAULT_SIMULATION_SETTINGS ((struct simulation_settings){.occupancy = 0.9})

struct scenario {
    const char *name;
    const char *description;
    void (*generate)(struct truth *truth, struct random *random); // NULL: nothing is read out
    bool laser;                                                   // whether `occupancy` applies
};

// Ends with a row of {0}.
extern const struct scenario scenarios[];

// NULL if there is none of this name.
const struct scenario *scenario_find(const char *name);

// Makes event `number` of the series that `seed` names; equal arguments give equal bytes.
// `settings` may be NULL for the defaults, and `truth` if it is not wanted. The results are
// overwritten; release them with event_free and truth_free.
void simulate(const struct scenario *scenario, const struct simulation_settings *settings,
              uint64_t seed, uint64_t number, struct event *event, struct truth *truth);
