// What really happened in a simulated event. Lengths are in cm, momenta and energies in GeV.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum species { HADRON, PHOTON, ELECTRON, MUON };

struct particle {
    enum species species;
    int charge;
    bool straight; // the field does not bend it, whatever its charge
    double origin[3];
    double momentum[3];
    uint32_t pixel_layers; // one bit for each layer in which it left charge; set by the digitiser
};

struct true_vertex {
    double position[3];
};

// Both arrays are grown with APPEND. Vertex 0 is the hard collision.
struct truth {
    struct true_vertex *vertices;
    size_t vertex_count;
    struct particle *particles;
    size_t particle_count;
};
