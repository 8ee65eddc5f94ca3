#include "kernels/detector/pixel_geometry.h"

#define MODULE_SPACING 6.7

// Ladders lie alternately inside and outside their layer's radius, so that they overlap.
#define LADDER_STAGGER 0.2

// A disk is two rings of blades, turned like a turbine's, with a module on either face of each.
#define BLADE_TILT (20 * M_PI / 180)
#define PANEL_OFFSET 0.35

// How far the modules of a layer stand from its nominal position, at most.
#define BARREL_DEPTH 0.35
#define DISK_DEPTH 1.65

static const struct ring {
    uint32_t first_blade, blades;
    double radius; // of the modules' centres
    double offset; // from the disk's nominal z, away from the collisions
} rings[2] = {{0, 22, 7.74, 1.0}, {22, 34, 12.84, -1.0}};

double pixel_layer_position(uint32_t layer)
{
    static const double positions[PIXEL_LAYERS] = {3.03, 6.8,  10.9,  16.0,  32.8,
                                                   40.3, 49.8, -32.8, -40.3, -49.8};
    return positions[layer];
}

static uint32_t ladders_of(uint32_t layer)
{
    return (pixel_first_module(layer + 1) - pixel_first_module(layer)) / PIXEL_LADDER_MODULES;
}

static void set_vector(float vector[3], double x, double y, double z)
{
    vector[0] = (float)x;
    vector[1] = (float)y;
    vector[2] = (float)z;
}

static void place_on_ladder(struct pixel_frame *frame, uint32_t layer, uint32_t index)
{
    uint32_t ladder = index / PIXEL_LADDER_MODULES;
    double phi = 2 * M_PI * ladder / ladders_of(layer), c = cos(phi), s = sin(phi);
    double radius = pixel_layer_position(layer) + (ladder % 2 ? LADDER_STAGGER : -LADDER_STAGGER);
    double z = (index % PIXEL_LADDER_MODULES - (PIXEL_LADDER_MODULES - 1) / 2.0) * MODULE_SPACING;
    set_vector(frame->centre, radius * c, radius * s, z);
    set_vector(frame->axes[LOCAL_X], -s, c, 0);
    set_vector(frame->axes[LOCAL_Y], 0, 0, 1);
    set_vector(frame->axes[LOCAL_NORMAL], c, s, 0);
}

// The modules on one face of the blades cover the gaps between those on the other.
static void place_on_blade(struct pixel_frame *frame, uint32_t layer, uint32_t index)
{
    uint32_t blade = index % PIXEL_DISK_BLADES;
    const struct ring *ring = &rings[blade >= rings[1].first_blade];
    double face = index < PIXEL_DISK_BLADES ? 1 : -1;
    double phi = 2 * M_PI * (blade - ring->first_blade + face / 4) / ring->blades;
    double c = cos(phi), s = sin(phi), flat = cos(BLADE_TILT), rise = sin(BLADE_TILT);
    double z = pixel_layer_position(layer);
    z += copysign(1, z) * (ring->offset + face * PANEL_OFFSET);
    set_vector(frame->centre, ring->radius * c, ring->radius * s, z);
    set_vector(frame->axes[LOCAL_X], -s * flat, c * flat, rise);
    set_vector(frame->axes[LOCAL_Y], c, s, 0);
    set_vector(frame->axes[LOCAL_NORMAL], -s * rise, c * rise, -flat);
}

void pixel_place_modules(struct pixel_frame frames[PIXEL_MODULES])
{
    for (uint32_t module = 0; module < PIXEL_MODULES; module++) {
        uint32_t layer = pixel_layer_of(module), index = module - pixel_first_module(layer);
        if (layer < PIXEL_BARREL_LAYERS)
            place_on_ladder(&frames[module], layer, index);
        else
            place_on_blade(&frames[module], layer, index);
    }
}

bool pixel_at(double x, double y, struct pixel *pixel)
{
    if (!(fabs(x) < PIXEL_HALF_WIDTH && fabs(y) < PIXEL_HALF_LENGTH))
        return false;
    // Rounding can carry a point on the very edge one pitch too far.
    uint32_t across = (uint32_t)fmin((x + PIXEL_HALF_WIDTH) / PIXEL_ROW_PITCH, 161);
    uint32_t along = (uint32_t)fmin((y + PIXEL_HALF_LENGTH) / PIXEL_COLUMN_PITCH, 431);
    uint32_t roc = along / (ROC_COLUMNS + 2), within = along % (ROC_COLUMNS + 2);
    pixel->row = (uint16_t)(across - (across >= ROC_ROWS) - (across > ROC_ROWS + 1));
    pixel->column = (uint16_t)(roc * ROC_COLUMNS + within - (within > 0) - (within > ROC_COLUMNS));
    return true;
}

void pixel_local_direction(const struct pixel_frame *frame, const double direction[3],
                           double local[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const float *unit = frame->axes[axis];
        local[axis] = unit[0] * direction[0] + unit[1] * direction[1] + unit[2] * direction[2];
    }
}

void pixel_local_point(const struct pixel_frame *frame, const double point[3], double local[3])
{
    const float *centre = frame->centre;
    double offset[3] = {point[0] - centre[0], point[1] - centre[1], point[2] - centre[2]};
    pixel_local_direction(frame, offset, local);
}

void pixel_global_point(const struct pixel_frame *frame, double x, double y, double point[3])
{
    for (int i = 0; i < 3; i++)
        point[i] = frame->centre[i] + x * frame->axes[LOCAL_X][i] + y * frame->axes[LOCAL_Y][i];
}

// Of `count` places round the beam, the one nearest to a point, moved on by `step` - 1.
static uint32_t place_near(const double point[3], uint32_t count, uint32_t step)
{
    double turns = 1 + atan2(point[1], point[0]) / (2 * M_PI);
    return ((uint32_t)lround(turns * count) + step - 1) % count;
}

static uint32_t near_in_barrel(uint32_t layer, const double point[3], uint16_t *modules)
{
    uint32_t count = 0;
    for (uint32_t step = 0; step < 3; step++) {
        uint32_t ladder = place_near(point, ladders_of(layer), step);
        for (uint32_t i = 0; i < PIXEL_LADDER_MODULES; i++)
            modules[count++] =
                (uint16_t)(pixel_first_module(layer) + ladder * PIXEL_LADDER_MODULES + i);
    }
    return count;
}

static uint32_t near_in_disk(uint32_t layer, const double point[3], uint16_t *modules)
{
    uint32_t count = 0;
    for (const struct ring *ring = rings; ring < rings + 2; ring++) {
        for (uint32_t step = 0; step < 3; step++) {
            uint32_t blade = ring->first_blade + place_near(point, ring->blades, step);
            modules[count++] = (uint16_t)(pixel_first_module(layer) + blade);
            modules[count++] = (uint16_t)(pixel_first_module(layer) + blade + PIXEL_DISK_BLADES);
        }
    }
    return count;
}

// Layers are further apart than twice the reach, so a point is near one at most.
uint32_t pixel_modules_near(const double point[3], uint16_t modules[PIXEL_MOST_NEAR])
{
    double radius = sqrt(point[0] * point[0] + point[1] * point[1]);
    bool in_barrel = fabs(point[2]) < MODULE_SPACING * PIXEL_LADDER_MODULES / 2 + PIXEL_REACH;
    for (uint32_t layer = 0; layer < PIXEL_LAYERS; layer++) {
        double position = pixel_layer_position(layer);
        if (layer >= PIXEL_BARREL_LAYERS) {
            if (fabs(point[2] - position) < DISK_DEPTH + PIXEL_REACH && isfinite(radius))
                return near_in_disk(layer, point, modules);
        } else if (in_barrel && fabs(radius - position) < BARREL_DEPTH + PIXEL_REACH) {
            return near_in_barrel(layer, point, modules);
        }
    }
    return 0;
}
