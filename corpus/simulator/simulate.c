#include "corpus/simulator/simulate.h"

#include "corpus/simulator/digitise_ecal.h"
#include "corpus/simulator/digitise_hcal.h"
#include "corpus/simulator/digitise_pixel.h"

#include <string.h>

const struct scenario scenarios[] = {
    {"collisions", "a hard proton collision and a few soft ones", generate_collisions, false},
    {"quiet", "one soft collision with a handful of particles", generate_quiet, false},
    {"heavy-ion", "thousands of particles from one vertex", generate_heavy_ion, false},
    {"cosmics", "a few muons from above, and no collision", generate_cosmics, false},
    {"hcal-saturated", "collisions while a laser lights a share of the HCAL barrel",
     generate_collisions, true},
    {"degenerate-hits", "exactly straight, collinear, coincident and repeated tracks",
     generate_degenerate, false},
    {"empty", "no FEDs at all", NULL, false},
    {0},
};

const struct scenario *scenario_find(const char *name)
{
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
        if (strcmp(scenario->name, name) == 0)
            return scenario;
    return NULL;
}

// `laser_occupancy` is the share of the HCAL barrel that is lit.
static void digitise(struct truth *truth, double laser_occupancy, struct random *random,
                     struct event *event)
{
    digitise_pixel(truth, random, event);
    digitise_hcal(truth, laser_occupancy, random, event);
    digitise_ecal(truth, random, event);
}

void simulate(const struct scenario *scenario, const struct simulation_settings *settings,
              uint64_t seed, uint64_t number, struct event *event, struct truth *truth)
{
    // Hashed twice, so that neighbouring seeds and numbers share no stretch of the sequence.
    struct random random = {seed};
    random.state = random_next(&random) ^ number;
    random.state = random_next(&random);

    struct simulation_settings chosen = settings ? *settings : DEFAULT_SIMULATION_SETTINGS;
    struct truth made = {0};
    *event = (struct event){.run = 1, .lumi = 1, .number = number};
    if (scenario->generate) {
        scenario->generate(&made, &random);
        digitise(&made, scenario->laser ? chosen.occupancy : 0, &random, event);
    }
    if (truth)
        *truth = made;
    else
        truth_free(&made);
}
