// What an event lights up, and where: for descriptions and pictures. It follows from the raw data
// alone, and whatever cannot be decoded is left out.
#pragma once

#include "corpus/detectors/ecal.h"
#include "corpus/detectors/hcal.h"
#include "corpus/detectors/pixel.h"
#include "kernels/detector/hcal_conditions.h"

struct cabling {
    const struct pixel_conditions *pixel;
    const struct hcal_conditions *hcal;
};

// The maps in `folder`, and the default for any that it lacks; for all, if it is NULL. Close the
// cabling whatever the result.
bool cabling_open(struct cabling *cabling, const char *folder, struct error *error);
void cabling_close(struct cabling *cabling);

// The HB or HE cell that this channel of this board reads, or HCAL_NONE.
uint32_t cabling_cell(const struct cabling *cabling, const struct hcal_board *board,
                      const struct hcal_channel *channel);

struct lit_cell {
    uint32_t number; // below HCAL_BARREL_CELLS in HB
    int ieta, iphi, depth;
    double energy; // in GeV: the charge of all samples above the pedestal, with no fit
};

struct lit_crystal {
    struct ecal_place place;
    enum ecal_region region;
    double energy; // in GeV, from the highest sample; a saturated one counts as full scale
};

struct lit_pixel {
    struct pixel pixel;
    double position[3]; // in cm
};

// In the order of readout. What is read out twice is there twice.
struct occupancy {
    struct lit_cell *cells;
    size_t cell_count;
    struct lit_crystal *crystals;
    size_t crystal_count;
    struct lit_pixel *pixels;
    size_t pixel_count;
};

// Adds to an occupancy, which starts as {0}. NULL stands for the default cabling.
void occupancy_add(struct occupancy *occupancy, const struct event *event,
                   const struct cabling *cabling);
void occupancy_free(struct occupancy *occupancy);
