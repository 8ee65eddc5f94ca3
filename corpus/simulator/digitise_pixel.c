#include "corpus/simulator/digitise_pixel.h"

#include "core/memory.h"
#include "corpus/detectors/pixel.h"
#include "corpus/simulator/helix.h"

#include <stdlib.h>

// A cylinder round all the modules.
#define ENVELOPE_RADIUS 17.0
#define ENVELOPE_HALF_LENGTH 52.0

// A particle is followed in steps, and one that spirals is given up after so many.
#define STEP (2 * PIXEL_REACH)
#define MOST_STEPS 160
#define PAST_THE_SENSOR 1e-3

// A module with its share of supports, in radiation lengths; and the constant of Highland's
// formula.
#define MODULE_MATERIAL 0.015
#define SCATTERING_GEV 0.0136

#define ELECTRONS_PER_CM 780000.0
#define DIFFUSION 0.0008 // cm, to either side
#define LONGEST_PATH 0.6 // cm in one sensor
#define SEGMENT_LENGTH 0.002
#define THRESHOLD 1500.0 // electrons
#define MOST_NOISY_PIXELS 20

struct pixel_charge {
    struct pixel pixel;
    double electrons;
};

static double length_of(const double vector[3])
{
    return sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
}

static const struct pixel_frame *frame_of(uint32_t module)
{
    return &pixel_default_conditions()->frames[module];
}

// Whether the helix passes through a module between two paths, at which it is at `ends`.
static bool crosses(const struct helix *helix, uint32_t module, const double paths[2],
                    double ends[2][3], double *path)
{
    const struct pixel_frame *frame = frame_of(module);
    double before[3], after[3], point[3], local[3];
    pixel_local_point(frame, ends[0], before);
    pixel_local_point(frame, ends[1], after);
    if ((before[LOCAL_NORMAL] < 0) == (after[LOCAL_NORMAL] < 0) ||
        fabs(before[LOCAL_Y]) > PIXEL_HALF_LENGTH + STEP)
        return false;

    // The helix is nearly its chord over one step, so the chord's slope leads to the crossing.
    double slope = (after[LOCAL_NORMAL] - before[LOCAL_NORMAL]) / (paths[1] - paths[0]);
    *path = paths[0] - before[LOCAL_NORMAL] / slope;
    for (int round = 0; round < 3; round++) {
        helix_position(helix, *path, point);
        pixel_local_point(frame, point, local);
        *path = fmin(fmax(*path - local[LOCAL_NORMAL] / slope, paths[0]), paths[1]);
    }
    return fabs(local[LOCAL_X]) < PIXEL_HALF_WIDTH && fabs(local[LOCAL_Y]) < PIXEL_HALF_LENGTH;
}

// The first crossing within one step from `start`, if there is any.
static bool cross_in_step(const struct helix *helix, double start, struct pixel_crossing *crossing)
{
    double paths[2] = {start, start + STEP}, ends[2][3], middle[3], first = INFINITY;
    uint16_t modules[PIXEL_MOST_NEAR];
    helix_position(helix, start + STEP / 2, middle);
    uint32_t count = pixel_modules_near(middle, modules);
    if (!count)
        return false;
    helix_position(helix, paths[0], ends[0]);
    helix_position(helix, paths[1], ends[1]);
    for (uint32_t i = 0; i < count; i++) {
        double path;
        if (crosses(helix, modules[i], paths, ends, &path) && path < first) {
            first = path;
            crossing->module = modules[i];
        }
    }
    if (isinf(first))
        return false;
    helix_position(helix, first, crossing->position);
    helix_direction(helix, first, crossing->direction);
    return true;
}

// How far the helix can go on from `path` with no module in its way; infinity if it is leaving.
static double free_flight(const struct helix *helix, double path)
{
    double point[3], direction[3];
    helix_position(helix, path, point);
    double radial = sqrt(point[0] * point[0] + point[1] * point[1]) - ENVELOPE_RADIUS;
    double along = fabs(point[2]) - ENVELOPE_HALF_LENGTH;
    if (radial <= 0 && along <= 0)
        return 0;
    helix_direction(helix, path, direction);
    if ((radial > 0 && point[0] * direction[0] + point[1] * direction[1] >= 0) ||
        (along > 0 && point[2] * direction[2] >= 0))
        return INFINITY;
    return fmax(radial, along);
}

// Restarts the particle at a crossing, in a slightly different direction.
static void scatter(struct particle *particle, const struct pixel_crossing *crossing,
                    struct random *random)
{
    double momentum = length_of(particle->momentum), local[3], direction[3];
    pixel_local_direction(frame_of(crossing->module), crossing->direction, local);
    double material = MODULE_MATERIAL / fmax(fabs(local[LOCAL_NORMAL]), 0.1);
    double angle = SCATTERING_GEV / momentum * sqrt(material) * (1 + 0.038 * log(material));
    for (int axis = 0; axis < 3; axis++)
        direction[axis] = random && !particle->straight
                              ? random_normal(random, crossing->direction[axis], angle)
                              : crossing->direction[axis];
    for (int axis = 0; axis < 3; axis++) {
        particle->origin[axis] = crossing->position[axis];
        particle->momentum[axis] = momentum * direction[axis] / length_of(direction);
    }
}

size_t pixel_trace(const struct particle *particle, struct random *random,
                   struct pixel_crossing crossings[PIXEL_MOST_CROSSINGS])
{
    if (!particle->charge || !isnormal(length_of(particle->momentum)))
        return 0;
    struct particle state = *particle;
    struct helix helix = helix_of(&state);
    size_t count = 0;
    double path = 0;
    for (int step = 0; step < MOST_STEPS && count < PIXEL_MOST_CROSSINGS; step++) {
        path += free_flight(&helix, path);
        if (!isfinite(path))
            break;
        if (cross_in_step(&helix, path, &crossings[count])) {
            scatter(&state, &crossings[count++], random);
            helix = helix_of(&state);
            path = PAST_THE_SENSOR;
        } else {
            path += STEP;
        }
    }
    return count;
}

static bool same_place(struct pixel a, struct pixel b)
{
    return a.module == b.module && a.row == b.row && a.column == b.column;
}

// Charge mostly falls on one of the last few pixels, and adding it there keeps the list short.
static void collect(struct pixel_charges *charges, uint32_t module, double x, double y,
                    double electrons)
{
    struct pixel pixel = {.module = (uint16_t)module};
    if (!pixel_at(x, y, &pixel))
        return;
    for (size_t back = 1; back <= MIN(charges->count, 4); back++) {
        struct pixel_charge *recent = &charges->items[charges->count - back];
        if (same_place(recent->pixel, pixel)) {
            recent->electrons += electrons;
            return;
        }
    }
    *APPEND(charges->items, charges->count) = (struct pixel_charge){pixel, electrons};
}

// The path through the sensor is cut into segments, whose charge spreads to four corners.
bool pixel_deposit(struct pixel_charges *charges, const struct pixel_crossing *crossing,
                   struct random *random)
{
    double middle[3], direction[3];
    pixel_local_point(frame_of(crossing->module), crossing->position, middle);
    pixel_local_direction(frame_of(crossing->module), crossing->direction, direction);
    double norm = length_of(direction);
    if (!isnormal(norm) || !pixel_at(middle[LOCAL_X], middle[LOCAL_Y], &(struct pixel){0}))
        return false;

    double length = fmin(PIXEL_THICKNESS * norm / fabs(direction[LOCAL_NORMAL]), LONGEST_PATH);
    int segments = (int)ceil(length / SEGMENT_LENGTH);
    for (int segment = 0; segment < segments; segment++) {
        double along = ((segment + 0.5) / segments - 0.5) * length / norm;
        double x = middle[LOCAL_X] + along * direction[LOCAL_X];
        double y = middle[LOCAL_Y] + along * direction[LOCAL_Y];
        double electrons = ELECTRONS_PER_CM * length / segments;
        if (random)
            electrons *= 0.5 + random_exponential(random, 0.5);
        double spread = DIFFUSION * (segment % 4 + 0.5) / 2;
        for (int corner = 0; corner < 4; corner++)
            collect(charges, crossing->module, x + (corner % 2 ? spread : -spread),
                    y + (corner / 2 ? spread : -spread), electrons / 4);
    }
    return true;
}

bool pixel_deposit_point(struct pixel_charges *charges, uint32_t module, const double point[3])
{
    struct pixel_crossing crossing = {
        module, {point[0], point[1], point[2]}, {point[0], point[1], point[2]}};
    return pixel_deposit(charges, &crossing, NULL);
}

uint32_t pixel_deposit_particle(struct pixel_charges *charges, const struct particle *particle,
                                struct random *random)
{
    struct pixel_crossing crossings[PIXEL_MOST_CROSSINGS];
    size_t count = pixel_trace(particle, random, crossings);
    uint32_t layers = 0;
    for (size_t i = 0; i < count; i++)
        if (pixel_deposit(charges, &crossings[i], random))
            layers |= 1U << pixel_layer_of(crossings[i].module);
    return layers;
}

// The charge breaks ties, so that sums do not depend on the library's sort.
static int compare_charges(const void *left, const void *right)
{
    const struct pixel_charge *a = left, *b = right;
    if (a->pixel.module != b->pixel.module)
        return a->pixel.module - b->pixel.module;
    if (a->pixel.column != b->pixel.column)
        return a->pixel.column - b->pixel.column;
    if (a->pixel.row != b->pixel.row)
        return a->pixel.row - b->pixel.row;
    return (a->electrons > b->electrons) - (a->electrons < b->electrons);
}

size_t pixel_read_out(struct pixel_charges *charges, struct event *event)
{
    const struct pixel_conditions *conditions = pixel_default_conditions();
    struct pixel_list list = {0};
    if (charges->count)
        qsort(charges->items, charges->count, sizeof *charges->items, compare_charges);
    for (size_t i = 0; i < charges->count;) {
        struct pixel pixel = charges->items[i].pixel;
        double electrons = 0;
        while (i < charges->count && same_place(charges->items[i].pixel, pixel))
            electrons += charges->items[i++].electrons;
        if (electrons < THRESHOLD)
            continue;
        struct pixel_gain gain = conditions->gains[pixel_gain_index(pixel)];
        pixel.adc =
            (uint16_t)lround(fmin((electrons - gain.offset) / gain.slope, PIXEL_FULL_SCALE));
        pixel_list_add(&list, pixel);
    }
    pixel_add_to_event(conditions, event, &list);
    size_t count = list.count;
    pixel_list_free(&list);
    free(charges->items);
    *charges = (struct pixel_charges){0};
    return count;
}

void digitise_pixel(struct truth *truth, struct random *random, struct event *event)
{
    struct pixel_charges charges = {0};
    for (size_t i = 0; i < truth->particle_count; i++) {
        struct particle *particle = &truth->particles[i];
        particle->pixel_layers = pixel_deposit_particle(&charges, particle, random);
    }
    for (uint32_t noisy = random_below(random, MOST_NOISY_PIXELS + 1); noisy > 0; noisy--) {
        uint32_t module = random_below(random, PIXEL_MODULES);
        double x = random_uniform(random, -PIXEL_HALF_WIDTH, PIXEL_HALF_WIDTH);
        double y = random_uniform(random, -PIXEL_HALF_LENGTH, PIXEL_HALF_LENGTH);
        collect(&charges, module, x, y, THRESHOLD + random_exponential(random, THRESHOLD));
    }
    pixel_add_feds(pixel_default_conditions(), event);
    pixel_read_out(&charges, event);
}
