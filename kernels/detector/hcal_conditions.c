#include "kernels/detector/hcal_conditions.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

#define FIRST_WIDE_IETA 21 // from here on a cell is two iphi wide
#define NARROW_ETA_WIDTH 0.087
#define PHI_WIDTH (2 * M_PI / HCAL_IPHIS)

static const struct ring_group {
    int first_ieta, last_ieta, first_depth, last_depth;
} ring_groups[] = {
    {1, 15, 1, 4},  {16, 16, 1, 3}, // the barrel
    {16, 16, 4, 4}, {17, 17, 2, 3}, {18, 18, 1, 5}, {19, 25, 1, 6}, {26, 28, 1, 7}, {29, 29, 1, 3},
};

static const double wide_eta_edges[] = {1.83, 1.93, 2.043, 2.172, 2.322, 2.5, 2.65, 2.868, 3};

static const struct layer {
    double distance; // the radius in the barrel, z in an endcap
    float gathering_threshold, seeding_threshold;
} barrel_layers[] = {{183, 0.4F, 0.6F}, {196, 0.3F, 0.5F}, {222, 0.3F, 0.5F}, {262, 0.3F, 0.5F}},
  endcap_layers[] = {{402, 0.1F, 0.1375F}, {416, 0.2F, 0.275F}, {434, 0.2F, 0.275F},
                     {456, 0.2F, 0.275F},  {482, 0.2F, 0.275F}, {510, 0.2F, 0.275F},
                     {540, 0.2F, 0.275F}};

static const float pulse_shape[HCAL_PULSE_SAMPLES] = {0.70F, 0.22F, 0.06F, 0.02F};

static const struct {
    int ieta, iphi;
} neighbour_steps[HCAL_NEIGHBOURS] = {{0, 1},  {0, -1}, {-1, 0},  {1, 0},
                                      {-1, 1}, {1, -1}, {-1, -1}, {1, 1}};

// A wedge is four iphi on one side. Its cells fill these fibers of three boards, in this order.
#define WEDGE_IPHIS 4
#define WEDGE_BOARDS 3
static const struct fiber_group {
    bool endcap;
    uint32_t board, first_fiber, fibers, channels;
} fiber_groups[] = {
    {false, 0, 0, 24, 8}, {false, 1, 2, 8, 8}, {true, 1, 12, 12, 6}, {true, 2, 1, 22, 6}};

static struct hcal_conditions defaults;
static uint16_t cell_numbers[2 * HCAL_IETAS + 1][HCAL_IPHIS][HCAL_DEPTHS];

static uint32_t look_up(int ieta, int iphi, int depth)
{
    if (ieta < -HCAL_IETAS || ieta > HCAL_IETAS || iphi < 1 || iphi > HCAL_IPHIS || depth < 1 ||
        depth > HCAL_DEPTHS)
        return HCAL_NONE;
    return cell_numbers[ieta + HCAL_IETAS][iphi - 1][depth - 1];
}

static int iphi_width(int ieta)
{
    return abs(ieta) < FIRST_WIDE_IETA ? 1 : 2;
}

static double outer_eta(int ring)
{
    return ring < FIRST_WIDE_IETA ? NARROW_ETA_WIDTH * ring
                                  : wide_eta_edges[ring - FIRST_WIDE_IETA];
}

// Adds the cells of one ieta and depth, from number `cell` on. Gives the next number.
static uint32_t add_ring(uint32_t cell, int ieta, int depth)
{
    bool barrel = cell < HCAL_BARREL_CELLS;
    const struct layer *layer = &(barrel ? barrel_layers : endcap_layers)[depth - 1];
    double slope = sinh((outer_eta(abs(ieta) - 1) + outer_eta(abs(ieta))) / 2);
    double radius = barrel ? layer->distance : layer->distance / slope;
    for (int iphi = 1; iphi <= HCAL_IPHIS; iphi += iphi_width(ieta)) {
        double phi = PHI_WIDTH * (iphi - 1 + iphi_width(ieta) / 2.0);
        cell_numbers[ieta + HCAL_IETAS][iphi - 1][depth - 1] = (uint16_t)cell;
        defaults.cells[cell++] = (struct hcal_cell){
            .ieta = (int16_t)ieta,
            .iphi = (uint8_t)iphi,
            .depth = (uint8_t)depth,
            .position = {(float)(radius * cos(phi)), (float)(radius * sin(phi)),
                         (float)copysign(radius * slope, ieta)},
            .pedestal = 18,
            .noise = 5,
            .gain = 1.0F / 900,
            .gathering_threshold = layer->gathering_threshold,
            .seeding_threshold = layer->seeding_threshold,
        };
    }
    return cell;
}

// Between a narrow ring and a wide one the step is one iphi both ways, which keeps links mutual.
static void link_neighbours(struct hcal_cell *cell)
{
    for (uint32_t side = 0; side < HCAL_NEIGHBOURS; side++) {
        int ieta = cell->ieta + neighbour_steps[side].ieta;
        ieta = ieta ? ieta : -cell->ieta;
        int step = iphi_width(ieta) == 1 ? 1 : iphi_width(cell->ieta);
        int iphi = (cell->iphi - 1 + HCAL_IPHIS + step * neighbour_steps[side].iphi) % HCAL_IPHIS;
        cell->neighbours[side] = (uint16_t)look_up(ieta, iphi + 1, cell->depth);
    }
}

// The address of a wedge's barrel or endcap cell number `rank`, counted from its first board.
static uint32_t address_in_wedge(bool endcap, uint32_t rank)
{
    const struct fiber_group *group = fiber_groups;
    for (; group->endcap != endcap || rank >= group->fibers * group->channels; group++)
        rank -= group->endcap == endcap ? group->fibers * group->channels : 0;
    uint32_t fiber = group->first_fiber + rank / group->channels;
    return (group->board * HCAL_FIBERS + fiber) * HCAL_FIBER_CHANNELS + rank % group->channels;
}

// A crate takes two wedges of each side, one side to a FED. The first starts at iphi 3.
static void cable_cells(void)
{
    uint32_t cabled[HCAL_BOARDS / WEDGE_BOARDS][2] = {0};
    memset(defaults.cell_at_address, 0xFF, sizeof defaults.cell_at_address);
    for (uint32_t number = 0; number < HCAL_CELLS; number++) {
        const struct hcal_cell *cell = &defaults.cells[number];
        bool endcap = number >= HCAL_BARREL_CELLS;
        uint32_t sector = (cell->iphi + HCAL_IPHIS - 3U) % HCAL_IPHIS / WEDGE_IPHIS;
        uint32_t wedge = sector / 2 * 4 + (cell->ieta > 0 ? 2 : 0) + sector % 2;
        uint32_t address = wedge * WEDGE_BOARDS * HCAL_BOARD_CHANNELS +
                           address_in_wedge(endcap, cabled[wedge][endcap]++);
        defaults.cell_at_address[address] = (uint16_t)number;
        defaults.address_of_cell[number] = (uint16_t)address;
    }
}

static void build_defaults(void)
{
    uint32_t cells = 0;
    memset(cell_numbers, 0xFF, sizeof cell_numbers);
    for (size_t i = 0; i < sizeof ring_groups / sizeof *ring_groups; i++) {
        const struct ring_group *group = &ring_groups[i];
        for (int ring = group->first_ieta; ring <= group->last_ieta; ring++)
            for (int depth = group->first_depth; depth <= group->last_depth; depth++)
                cells = add_ring(add_ring(cells, -ring, depth), ring, depth);
    }
    assert(cells == HCAL_CELLS);
    for (uint32_t cell = 0; cell < HCAL_CELLS; cell++)
        link_neighbours(&defaults.cells[cell]);
    cable_cells();
    memcpy(defaults.pulse_shape, pulse_shape, sizeof pulse_shape);
}

const struct hcal_conditions *hcal_default_conditions(void)
{
    static once_flag once = ONCE_FLAG_INIT;
    call_once(&once, build_defaults);
    return &defaults;
}

uint32_t hcal_cell_at(int ieta, int iphi, int depth)
{
    hcal_default_conditions();
    return look_up(ieta, iphi, depth);
}

uint32_t hcal_cell_toward(double eta, double phi, int depth)
{
    if (!(fabs(eta) < outer_eta(HCAL_IETAS)) || !isfinite(phi))
        return HCAL_NONE;
    int ring = 1;
    while (fabs(eta) >= outer_eta(ring))
        ring++;
    int sector = (int)(fmod(phi / PHI_WIDTH, HCAL_IPHIS) + HCAL_IPHIS) % HCAL_IPHIS;
    return hcal_cell_at(eta < 0 ? -ring : ring, sector - sector % iphi_width(ring) + 1, depth);
}
