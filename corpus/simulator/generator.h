// The particles of an event, before any detector sees them. Everything here adds to `truth`.
#pragma once

#include "core/random.h"
#include "corpus/simulator/truth.h"

// The pseudorapidity up to which particles are made: a little beyond the pixel detector.
#define GENERATOR_ETA 2.8

// A vertex at x and y from the beam line, or anywhere in the luminous region. Each gives its index.
int add_vertex_at(struct truth *truth, double x, double y, double z);
int add_beam_vertex(struct truth *truth, struct random *random);

// The address lasts until the next particle is added.
struct particle *add_particle(struct truth *truth, int vertex, enum species species, int charge,
                              double pt, double eta, double phi);

// A charged hadron in any direction within `eta_limit`.
struct particle *add_hadron(struct truth *truth, struct random *random, int vertex, double pt,
                            double eta_limit);

struct jet {
    double pt, eta, phi;
    double width; // the spread of its particles in eta and in phi
    uint32_t charged;
};

void add_jet(struct truth *truth, struct random *random, int vertex, struct jet jet);

// Whole events, one for each scenario that has particles.
void generate_collisions(struct truth *truth, struct random *random);
void generate_quiet(struct truth *truth, struct random *random);
void generate_heavy_ion(struct truth *truth, struct random *random);
void generate_cosmics(struct truth *truth, struct random *random);
void generate_degenerate(struct truth *truth, struct random *random);

void truth_free(struct truth *truth);
