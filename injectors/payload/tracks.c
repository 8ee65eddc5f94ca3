// Particles added to an event's pixel data. Each mutation makes a small truth and digitises it.
#include "injectors/payload/mutation.h"

#include "core/memory.h"
#include "corpus/simulator/digitise_pixel.h"
#include "corpus/simulator/generator.h"

#define ETA_LIMIT 2.5
#define MOST_PARTICLES 600

// With each order of magnitude equally likely.
static double any_scale(struct random *random, double least, double most)
{
    return exp(random_uniform(random, log(least), log(most)));
}

static double any_shift(struct random *random, double least, double most)
{
    double size = any_scale(random, least, most);
    return random_chance(random, 0.5) ? size : -size;
}

// Half the time the detector is ideal, with no scattering and no fluctuation to blur a pattern.
static bool read_out(struct mutation_context *context, struct truth *truth)
{
    struct random *blur = random_chance(context->random, 0.5) ? context->random : NULL;
    struct pixel_charges charges = {0};
    for (size_t i = 0; i < truth->particle_count; i++)
        pixel_deposit_particle(&charges, &truth->particles[i], blur);
    truth_free(truth);
    return pixel_read_out(&charges, context->event) > 0;
}

// From a particle that curls up inside the detector to one that does not bend at all.
static struct particle *add_any_track(struct truth *truth, struct random *random, int vertex)
{
    double pt = any_scale(random, 0.03, 3000);
    struct particle *particle = add_hadron(truth, random, vertex, pt, ETA_LIMIT);
    particle->straight = random_chance(random, 0.1);
    return particle;
}

// Tracks that are stiff enough to be found.
static void populate(struct truth *truth, struct random *random, int vertex, uint32_t count)
{
    while (count-- > 0)
        add_hadron(truth, random, vertex, any_scale(random, 0.6, 20), ETA_LIMIT);
}

static bool add_tracks(struct mutation_context *context)
{
    struct random *random = context->random;
    struct truth truth = {0};
    int vertex = add_beam_vertex(&truth, random);
    for (uint32_t count = random_magnitude(random, MOST_PARTICLES); count > 0; count--)
        add_any_track(&truth, random, vertex);
    return read_out(context, &truth);
}

// Straight lines that pass near the beam. Round angles are to directions what 0 and 2^n are to
// integers, so half the lines take one.
static bool add_collinear_hits(struct mutation_context *context)
{
    struct random *random = context->random;
    struct truth truth = {0};
    for (uint32_t count = random_magnitude(random, 64); count > 0; count--) {
        double phi = random_uniform(random, -M_PI, M_PI);
        double eta = random_chance(random, 0.1) ? 0 : random_uniform(random, -ETA_LIMIT, ETA_LIMIT);
        if (random_chance(random, 0.5))
            phi = round(phi / M_PI_4) * M_PI_4;
        double impact = any_shift(random, 1e-4, 1), z = random_uniform(random, -10, 10);
        int vertex = add_vertex_at(&truth, -impact * sin(phi), impact * cos(phi), z);
        add_particle(&truth, vertex, MUON, 1, 1, eta, phi)->straight = true;
    }
    return read_out(context, &truth);
}

// Copies of one track: exact, or apart by anything from a fraction of a pixel to many.
static bool add_coincident_tracks(struct mutation_context *context)
{
    struct random *random = context->random;
    struct truth truth = {0};
    struct particle model = *add_any_track(&truth, random, add_beam_vertex(&truth, random));
    double pt = hypot(model.momentum[0], model.momentum[1]), spread[3];
    for (int axis = 0; axis < 3; axis++)
        spread[axis] = random_chance(random, 0.3) ? 0 : any_scale(random, 1e-4, 0.1);
    bool parallel = random_chance(random, 0.5);

    for (uint32_t count = random_magnitude(random, 100); count > 0; count--) {
        struct particle *copy = APPEND(truth.particles, truth.particle_count);
        *copy = model;
        for (int axis = 0; axis < 3; axis++) {
            double shift = random_normal(random, 0, spread[axis]);
            if (parallel)
                copy->origin[axis] += shift;
            else
                copy->momentum[axis] += shift * pt;
        }
    }
    return read_out(context, &truth);
}

static bool add_dense_jet(struct mutation_context *context)
{
    struct random *random = context->random;
    struct truth truth = {0};
    struct jet jet = {.charged = random_magnitude(random, MOST_PARTICLES)};
    jet.pt = jet.charged * any_scale(random, 0.5, 200);
    jet.eta = random_uniform(random, -ETA_LIMIT, ETA_LIMIT);
    jet.phi = random_uniform(random, -M_PI, M_PI);
    jet.width = any_scale(random, 0.003, 0.3);
    add_jet(&truth, random, add_beam_vertex(&truth, random), jet);
    return read_out(context, &truth);
}

static bool add_many_vertices(struct mutation_context *context)
{
    struct random *random = context->random;
    struct truth truth = {0};
    uint32_t count = random_magnitude(random, MOST_PARTICLES / 3);
    for (uint32_t i = 0; i < count; i++) {
        int vertex = add_beam_vertex(&truth, random);
        populate(&truth, random, vertex,
                 1 + random_magnitude(random, MIN(MOST_PARTICLES / count, 30)));
    }
    return read_out(context, &truth);
}

// Rows of vertices, from one on top of another to just far enough apart to be told apart.
static bool add_coincident_vertices(struct mutation_context *context)
{
    struct random *random = context->random;
    struct truth truth = {0};
    for (uint32_t rows = random_magnitude(random, 6); rows > 0; rows--) {
        double z = random_uniform(random, -10, 10);
        double gap = random_chance(random, 0.1) ? 0 : any_scale(random, 0.003, 0.2);
        uint32_t tracks = 1 + random_magnitude(random, 20);
        for (uint32_t place = 1 + random_magnitude(random, 4); place > 0; place--)
            populate(&truth, random, add_vertex_at(&truth, 0, 0, z + place * gap), tracks);
    }
    return read_out(context, &truth);
}

// Off the beam, as a decay is, or far along it; as far as the outside of the detector.
static bool add_displaced_vertex(struct mutation_context *context)
{
    struct random *random = context->random;
    struct truth truth = {0};
    int vertex = add_beam_vertex(&truth, random);
    double *position = truth.vertices[vertex].position;
    if (random_chance(random, 0.5)) {
        position[0] = any_shift(random, 0.003, 20);
        position[1] = any_shift(random, 0.003, 20);
    } else {
        position[2] = any_shift(random, 8, 60);
    }
    populate(&truth, random, vertex, random_magnitude(random, 100));
    return read_out(context, &truth);
}

const struct mutation track_mutations[] = {
    {"add-tracks", FOR_PIXEL, 10, add_tracks},
    {"collinear-hits", FOR_PIXEL, 10, add_collinear_hits},
    {"coincident-tracks", FOR_PIXEL, 10, add_coincident_tracks},
    {"dense-jet", FOR_PIXEL, 5, add_dense_jet},
    {"many-vertices", FOR_PIXEL, 5, add_many_vertices},
    {"coincident-vertices", FOR_PIXEL, 10, add_coincident_vertices},
    {"displaced-vertex", FOR_PIXEL, 5, add_displaced_vertex},
    {0},
};
