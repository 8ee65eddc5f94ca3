// The cells of the hadron calorimeter's barrel (HB) and endcaps (HE): where they are, how they
// respond and how they are cabled. Lengths are in cm, energies in GeV, charges in fC.
#pragma once

#include "kernels/detector/conditions_file.h"
#include "kernels/detector/hcal_electronics.h"

BEGIN_C_DECLARATIONS

// Cells are numbered from 0, the barrel first.
#define HCAL_CELLS 15840U
#define HCAL_BARREL_CELLS 9072U
#define HCAL_NONE 0xFFFFU // no cell, or no address

#define HCAL_IETAS 29 // on each side; there is no ieta 0
#define HCAL_IPHIS 72
#define HCAL_DEPTHS 7

#define HCAL_INNER_RADIUS 181.0
#define HCAL_INNER_Z 398.0

// In the order N, S, E, W, NE, SW, SE, NW, where N is higher iphi and E lower ieta.
#define HCAL_NEIGHBOURS 8U
#define HCAL_SIDE_NEIGHBOURS 4U

#define HCAL_PULSE_SAMPLES 4U

struct hcal_cell {
    int16_t ieta;
    uint8_t iphi, depth;
    uint16_t neighbours[HCAL_NEIGHBOURS]; // at the same depth, and mutual
    float position[3];
    float pedestal, noise; // of one sample
    float gain;            // GeV per fC
    float gathering_threshold, seeding_threshold;
};

struct hcal_conditions {
    struct hcal_cell cells[HCAL_CELLS];
    float pulse_shape[HCAL_PULSE_SAMPLES]; // a pulse's share in each sample, from its own crossing
    uint16_t cell_at_address[HCAL_ADDRESSES];
    uint16_t address_of_cell[HCAL_CELLS];
};

const struct hcal_conditions *hcal_default_conditions(void);

// Reads every electronics map in `folder`. `*loaded` is NULL if they cable no cell. Otherwise it is
// the default conditions with that cabling alone; release it with free().
bool hcal_load_conditions(const char *folder, struct hcal_conditions **loaded,
                          struct conditions_error *error);

// HCAL_NONE if there is no such cell. Where cells are two iphi wide, they have the odd one.
uint32_t hcal_cell_at(int ieta, int iphi, int depth);

// The cell of this depth in a direction seen from the centre of the detector, or HCAL_NONE.
uint32_t hcal_cell_toward(double eta, double phi, int depth);

END_C_DECLARATIONS
