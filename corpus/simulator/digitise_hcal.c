#include "corpus/simulator/digitise_hcal.h"

#include "core/memory.h"
#include "corpus/detectors/hcal_readout.h"
#include "corpus/simulator/helix.h"

#include <stdlib.h>

// A hadron leaves all its energy, as equal spots scattered about its point of entry.
#define SPOTS_PER_GEV 5
#define LEAST_SPOTS 4
#define MOST_SPOTS 400
#define SHOWER_WIDTH 7.0 // cm
#define SHOWER_DEPTH 1.5 // the mean of an exponential, in depths

#define MUON_ENERGY_PER_DEPTH 0.5

#define PILEUP_SHOWERS 6 // from other crossings
#define PILEUP_ENERGY 1.5
#define PILEUP_CHANCE 0.1 // that a cell with a signal has a pulse of another crossing too
#define NOISY_CELLS 30
#define NOISY_ENERGY 0.1

#define LASER_ENERGY 20.0
#define LASER_SPREAD 0.2

// A cell is read out if the crossings about the triggered one hold more than this.
#define SUPPRESSION_ENERGY 0.15

struct calorimeter {
    float (*energies)[HCAL_SAMPLES]; // by cell and crossing
    struct random *random;
};

struct direction {
    double eta, phi;
    double radius; // at which it enters
};

static struct direction direction_at(const struct helix *helix, double path)
{
    double position[3];
    helix_position(helix, path, position);
    double radius = fmax(hypot(position[0], position[1]), 1);
    return (struct direction){asinh(position[2] / radius), atan2(position[1], position[0]), radius};
}

// Some towers lack the first depth, and few have the last.
static uint32_t nearest_depth(double eta, double phi, int depth)
{
    for (; depth > 0; depth--) {
        uint32_t cell = hcal_cell_toward(eta, phi, depth);
        if (cell != HCAL_NONE)
            return cell;
    }
    return hcal_cell_toward(eta, phi, 2);
}

static void add_shower(struct calorimeter *calorimeter, struct direction entry, double energy,
                       uint32_t crossing)
{
    struct random *random = calorimeter->random;
    int spots = (int)fmin(LEAST_SPOTS + SPOTS_PER_GEV * energy, MOST_SPOTS);
    for (int i = 0; i < spots; i++) {
        double eta = random_normal(random, entry.eta, SHOWER_WIDTH / entry.radius);
        double phi = random_normal(random, entry.phi, SHOWER_WIDTH / entry.radius);
        int depth = (int)fmin(1 + random_exponential(random, SHOWER_DEPTH), HCAL_DEPTHS);
        uint32_t cell = nearest_depth(eta, phi, depth);
        if (cell != HCAL_NONE)
            calorimeter->energies[cell][crossing] += (float)(energy / spots);
    }
}

static void add_muon(struct calorimeter *calorimeter, struct direction entry)
{
    for (int depth = 1; depth <= HCAL_DEPTHS; depth++) {
        uint32_t cell = hcal_cell_toward(entry.eta, entry.phi, depth);
        double energy =
            MUON_ENERGY_PER_DEPTH * (0.7 + random_exponential(calorimeter->random, 0.3));
        if (cell != HCAL_NONE)
            calorimeter->energies[cell][HCAL_USUAL_INTEREST] += (float)energy;
    }
}

// Electrons and photons stop in the ECAL.
static void add_particle_energy(struct calorimeter *calorimeter, const struct particle *particle)
{
    if (particle->species != HADRON && particle->species != MUON)
        return;
    const double *momentum = particle->momentum;
    struct helix helix = helix_of(particle);
    double barrel, endcap;
    if (!helix_cross_cylinder(&helix, HCAL_INNER_RADIUS, 0, &barrel))
        barrel = INFINITY;
    if (!helix_cross_plane(&helix, copysign(HCAL_INNER_Z, momentum[2]), &endcap))
        endcap = INFINITY;
    double path = fmin(barrel, endcap);
    if (isinf(path))
        return;
    if (particle->species == HADRON) {
        double energy = hypot(hypot(momentum[0], momentum[1]), momentum[2]);
        add_shower(calorimeter, direction_at(&helix, path), energy, HCAL_USUAL_INTEREST);
        return;
    }
    add_muon(calorimeter, direction_at(&helix, path));
    bool came_from_outside = hypot(particle->origin[0], particle->origin[1]) > HCAL_INNER_RADIUS;
    if (came_from_outside && helix_cross_cylinder(&helix, HCAL_INNER_RADIUS, path, &path))
        add_muon(calorimeter, direction_at(&helix, path));
}

static uint32_t other_crossing(struct random *random)
{
    uint32_t crossing = random_below(random, HCAL_SAMPLES - 1);
    return crossing + (crossing >= HCAL_USUAL_INTEREST);
}

static void add_background(struct calorimeter *calorimeter)
{
    struct random *random = calorimeter->random;
    for (uint32_t cell = 0; cell < HCAL_CELLS; cell++) {
        float *energies = calorimeter->energies[cell];
        if (energies[HCAL_USUAL_INTEREST] > 0 && random_chance(random, PILEUP_CHANCE)) {
            uint32_t crossing = other_crossing(random);
            energies[crossing] += (float)random_exponential(random, PILEUP_ENERGY);
        }
    }
    for (int i = 0; i < PILEUP_SHOWERS; i++) {
        struct direction entry = {.eta = random_uniform(random, -2.5, 2.5),
                                  .radius = HCAL_INNER_RADIUS};
        entry.phi = random_uniform(random, -M_PI, M_PI);
        double energy = random_exponential(random, PILEUP_ENERGY);
        add_shower(calorimeter, entry, energy, other_crossing(random));
    }
    for (int i = 0; i < NOISY_CELLS; i++) {
        float *energies = calorimeter->energies[random_below(random, HCAL_CELLS)];
        energies[HCAL_USUAL_INTEREST] += (float)random_exponential(random, NOISY_ENERGY);
    }
}

static void add_laser(struct calorimeter *calorimeter, double occupancy)
{
    for (uint32_t cell = 0; occupancy > 0 && cell < HCAL_BARREL_CELLS; cell++)
        if (random_chance(calorimeter->random, occupancy))
            calorimeter->energies[cell][HCAL_USUAL_INTEREST] +=
                (float)(LASER_ENERGY * exp(random_normal(calorimeter->random, 0, LASER_SPREAD)));
}

void digitise_hcal(const struct truth *truth, double laser_occupancy, struct random *random,
                   struct event *event)
{
    struct calorimeter calorimeter = {memory_allocate(HCAL_CELLS, sizeof *calorimeter.energies),
                                      random};
    for (size_t i = 0; i < truth->particle_count; i++)
        add_particle_energy(&calorimeter, &truth->particles[i]);
    add_background(&calorimeter);
    add_laser(&calorimeter, laser_occupancy);

    struct hcal_readout readout = {.event = event};
    for (uint32_t index = 0; index < HCAL_FEDS; index++)
        hcal_readout_fed(&readout, index);
    for (uint32_t cell = 0; cell < HCAL_CELLS; cell++) {
        const float *energies = calorimeter.energies[cell];
        const float *triggered = &energies[HCAL_USUAL_INTEREST];
        if (triggered[-1] + triggered[0] + triggered[1] > SUPPRESSION_ENERGY)
            hcal_readout_put(&readout, cell, hcal_sample_pulses(cell, energies, random));
    }
    hcal_readout_close(&readout);
    free(calorimeter.energies);
}
