#include "corpus/simulator/generator.h"

#include "core/memory.h"
#include "kernels/detector/beam.h"

#include <stdlib.h>

// The luminous region, as standard deviations in cm.
#define BEAM_WIDTH 0.001
#define BEAM_LENGTH 3.5

#define SOFT_MEAN_PT 0.6
#define SOFT_LEAST_PT 0.1
#define CHARGED_PER_PHOTON 4

// Cosmic rays start outside the calorimeters.
#define COSMIC_START 320.0

static int any_charge(struct random *random)
{
    return random_chance(random, 0.5) ? 1 : -1;
}

static double any_phi(struct random *random)
{
    return random_uniform(random, -M_PI, M_PI);
}

int add_vertex_at(struct truth *truth, double x, double y, double z)
{
    *APPEND(truth->vertices, truth->vertex_count) =
        (struct true_vertex){{BEAM_X + x, BEAM_Y + y, z}};
    return (int)truth->vertex_count - 1;
}

int add_beam_vertex(struct truth *truth, struct random *random)
{
    double x = random_normal(random, 0, BEAM_WIDTH), y = random_normal(random, 0, BEAM_WIDTH);
    return add_vertex_at(truth, x, y, random_normal(random, 0, BEAM_LENGTH));
}

struct particle *add_particle(struct truth *truth, int vertex, enum species species, int charge,
                              double pt, double eta, double phi)
{
    const double *origin = truth->vertices[vertex].position;
    struct particle *particle = APPEND(truth->particles, truth->particle_count);
    *particle = (struct particle){
        .species = species,
        .charge = charge,
        .origin = {origin[0], origin[1], origin[2]},
        .momentum = {pt * cos(phi), pt * sin(phi), pt * sinh(eta)},
    };
    return particle;
}

struct particle *add_hadron(struct truth *truth, struct random *random, int vertex, double pt,
                            double eta_limit)
{
    double eta = random_uniform(random, -eta_limit, eta_limit), phi = any_phi(random);
    return add_particle(truth, vertex, HADRON, any_charge(random), pt, eta, phi);
}

static void make_photon(struct particle *particle)
{
    particle->species = PHOTON;
    particle->charge = 0;
}

// A thermal spectrum, pt exp(-pt / T).
static double soft_pt(struct random *random)
{
    double temperature = (SOFT_MEAN_PT - SOFT_LEAST_PT) / 2;
    double pt = SOFT_LEAST_PT + random_exponential(random, temperature);
    return pt + random_exponential(random, temperature);
}

// The soft spray of any collision: `charged` hadrons and the photons that go with them.
static void add_soft_particles(struct truth *truth, struct random *random, int vertex,
                               uint32_t charged)
{
    for (uint32_t i = 0; i < charged + charged / CHARGED_PER_PHOTON; i++) {
        struct particle *particle =
            add_hadron(truth, random, vertex, soft_pt(random), GENERATOR_ETA);
        if (i >= charged)
            make_photon(particle);
    }
}

void add_jet(struct truth *truth, struct random *random, int vertex, struct jet jet)
{
    uint32_t count = jet.charged + jet.charged / CHARGED_PER_PHOTON;
    for (uint32_t i = 0; i < count; i++) {
        double pt = SOFT_MEAN_PT + random_exponential(random, jet.pt / count);
        double eta = random_normal(random, jet.eta, jet.width);
        double phi = random_normal(random, jet.phi, jet.width);
        struct particle *particle =
            add_particle(truth, vertex, HADRON, any_charge(random), pt, eta, phi);
        if (i >= jet.charged)
            make_photon(particle);
    }
}

// Two jets back to back, and at times a lepton.
static void add_hard_scatter(struct truth *truth, struct random *random, int vertex)
{
    struct jet jet = {.pt = 20 + random_exponential(random, 25), .width = 0.15};
    jet.phi = any_phi(random);
    for (int side = 0; side < 2; side++) {
        jet.eta = random_uniform(random, -2, 2);
        jet.charged = (uint32_t)random_between(random, 6, 10);
        add_jet(truth, random, vertex, jet);
        jet.phi += M_PI;
    }
    if (random_chance(random, 0.5)) {
        double pt = 10 + random_exponential(random, 20);
        struct particle *lepton = add_hadron(truth, random, vertex, pt, 2.4);
        lepton->species = random_chance(random, 0.5) ? ELECTRON : MUON;
    }
}

static void add_soft_collision(struct truth *truth, struct random *random, int least, int most)
{
    int vertex = add_beam_vertex(truth, random);
    add_soft_particles(truth, random, vertex, (uint32_t)random_between(random, least, most));
}

void generate_collisions(struct truth *truth, struct random *random)
{
    add_soft_collision(truth, random, 22, 30);
    add_hard_scatter(truth, random, 0);
    for (int pileup = random_between(random, 2, 4); pileup > 0; pileup--)
        add_soft_collision(truth, random, 13, 17);
}

void generate_quiet(struct truth *truth, struct random *random)
{
    add_soft_collision(truth, random, 2, 12);
}

void generate_heavy_ion(struct truth *truth, struct random *random)
{
    add_soft_collision(truth, random, 2000, 3000);
    add_hard_scatter(truth, random, 0);
}

// A muon from above whose line of flight, but for the field, meets the pixel barrel.
static void add_cosmic_ray(struct truth *truth, struct random *random)
{
    double momentum = 20 + random_exponential(random, 100);
    double direction[3] = {0, -1, 0}, target[3] = {0};
    direction[0] = random_normal(random, 0, 0.35);
    direction[2] = random_normal(random, 0, 0.35);
    target[0] = random_uniform(random, -12, 12);
    target[2] = random_uniform(random, -25, 25);
    double norm = hypot(1, hypot(direction[0], direction[2]));

    struct particle *muon = APPEND(truth->particles, truth->particle_count);
    *muon = (struct particle){.species = MUON, .charge = any_charge(random)};
    for (int axis = 0; axis < 3; axis++) {
        muon->origin[axis] = target[axis] - COSMIC_START * direction[axis];
        muon->momentum[axis] = momentum * direction[axis] / norm;
    }
}

void generate_cosmics(struct truth *truth, struct random *random)
{
    for (uint32_t count = random_magnitude(random, 4); count > 0; count--)
        add_cosmic_ray(truth, random);
}

// Adds a copy of the last particle, with its momentum scaled across and along the beam.
static void repeat_last(struct truth *truth, double across, double along)
{
    struct particle copy = truth->particles[truth->particle_count - 1];
    copy.momentum[0] *= across;
    copy.momentum[1] *= across;
    copy.momentum[2] *= along;
    *APPEND(truth->particles, truth->particle_count) = copy;
}

void generate_degenerate(struct truth *truth, struct random *random)
{
    int vertex = add_vertex_at(truth, 0, 0, 1);
    for (int i = 0; i < 12; i++) {
        add_hadron(truth, random, vertex, 5, 2.5)->straight = true;
        if (i % 3 == 1) // the same line, onwards through the vertex
            repeat_last(truth, -1, -1);
        for (int copy = 0; i % 3 == 2 && copy < 4; copy++) // the same line, seen along the beam
            repeat_last(truth, 1, 0.7);
    }
    for (int axis = 0; axis < 4; axis++)
        add_particle(truth, vertex, MUON, 1, 5, 0, axis * M_PI / 2)->straight = true;

    vertex = add_vertex_at(truth, 0, 0, 1);
    for (int i = 0; i < 8; i++) {
        add_hadron(truth, random, vertex, 1 + soft_pt(random), 2.5);
        for (int copy = 0; copy < 3; copy++) // coincident, or a few pixels apart
            repeat_last(truth, 1, i % 2 ? 1 : 1.02);
    }
}

void truth_free(struct truth *truth)
{
    free(truth->vertices);
    free(truth->particles);
    *truth = (struct truth){0};
}
