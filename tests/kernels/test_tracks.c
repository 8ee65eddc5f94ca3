// The track finder on hits that are made up for it, on ideal cylinders and planes.
#include "core/memory.h"
#include "corpus/simulator/generator.h"
#include "corpus/simulator/helix.h"
#include "kernels/detector/pixel_geometry.h"
#include "kernels/tracks/tracks.h"
#include "tests/support/testing.h"

#include <stdlib.h>

static struct allocator allocator;
static struct queue queue;
static struct truth truth;

static bool cross_layer(const struct particle *particle, uint32_t layer, struct pixel_hit *hit)
{
    struct helix helix = helix_of(particle);
    double position = pixel_layer_position(layer), path, point[3];
    bool barrel = layer < PIXEL_BARREL_LAYERS;
    if (!(barrel ? helix_cross_cylinder(&helix, position, 0, &path)
                 : helix_cross_plane(&helix, position, &path)))
        return false;
    helix_position(&helix, path, point);
    *hit = (struct pixel_hit){
        .x = (float)point[0],
        .y = (float)point[1],
        .z = (float)point[2],
        .variance_phi = 4e-6F,
        .variance_along = 9e-6F,
        .module = (uint16_t)pixel_first_module(layer),
    };
    double radius = hypot(point[0], point[1]);
    return barrel ? fabs(point[2]) < 26.8 : radius > 4.5 && radius < 16.1;
}

// Uses up the particles. `layers` has a bit for each layer that is to see them.
static struct track_stage find(uint32_t layers)
{
    struct pixel_hit *hits = memory_allocate(truth.particle_count * PIXEL_LAYERS, sizeof *hits);
    struct pixel_hits input = {0};
    uint32_t count = 0;
    for (uint32_t layer = 0; layer < PIXEL_LAYERS; layer++) {
        for (size_t i = 0; i < truth.particle_count && (layers >> layer & 1); i++)
            count += cross_layer(&truth.particles[i], layer, &hits[count]);
        input.layer_start[layer + 1] = count;
    }
    queue_recycle(&queue);
    input.hits = QUEUE_UPLOAD(&queue, struct pixel_hit, hits, count);
    struct track_stage stage;
    assert_true(tracks_find(&stage, &queue, &input, (struct variant){0}));
    free(hits);
    truth_free(&truth);
    return stage;
}

static void exact_hits_give_back_the_helix(void **state)
{
    struct random random = {1};
    for (int i = 0; i < 200; i++) {
        double phi = i % 4 ? random_uniform(&random, -M_PI, M_PI) : i * M_PI / 8;
        double eta = random_uniform(&random, -2.4, 2.4), z = random_uniform(&random, -3, 3);
        double impact = random_uniform(&random, -0.005, 0.005), pt = 0.6 * pow(1.05, i);
        int vertex = add_vertex_at(&truth, impact * sin(phi), -impact * cos(phi), z);
        struct particle *particle =
            add_particle(&truth, vertex, MUON, i % 2 ? 1 : -1, pt, eta, phi);
        particle->straight = i % 3 == 0;
        double curvature = helix_of(particle).curvature;

        struct track_stage stage = find(~0U);
        assert_int_equal(stage.count, 1);
        assert_int_equal(stage.overflows, 0);
        const struct track *track = stage.tracks;
        assert_near(track->curvature, curvature, 1e-6);
        assert_near(remainder(track->phi - phi, 2 * M_PI), 0, 1e-5);
        assert_near(track->impact, impact, 1e-4);
        assert_near(track->cot_theta, sinh(eta), 1e-4);
        assert_near(track->z, z, 1e-3);
        assert_near(track->chi2, 0, 0.01);
    }
}

static void any_three_barrel_layers_make_a_track_and_two_do_not(void **state)
{
    for (uint32_t layers = 0; layers < 16; layers++) {
        add_particle(&truth, add_vertex_at(&truth, 0, 0, 1), MUON, 1, 2, 0.3, 1);
        struct track_stage stage = find(layers);
        int hits = __builtin_popcount(layers);
        assert_int_equal(stage.count, hits >= 3);
        if (stage.count > 0)
            assert_int_equal(stage.tracks[0].tuplet.count, hits);
    }
}

// No line meets all six of these layers within their real extent, but the layer pairs allow it.
static void the_longest_chain_fits(void **state)
{
    static const uint32_t layers[TRACK_MOST_HITS] = {0, 1, 2, 4, 5, 6};
    struct particle *particle =
        add_particle(&truth, add_vertex_at(&truth, 0, 0, 0), MUON, 1, 5, 1.7, 1);
    struct pixel_hit hits[TRACK_MOST_HITS];
    struct pixel_hits input = {.layer_start = {0, 1, 2, 3, 3, 4, 5, 6, 6, 6, 6}};
    for (size_t i = 0; i < TRACK_MOST_HITS; i++)
        cross_layer(particle, layers[i], &hits[i]);
    truth_free(&truth);
    input.hits = QUEUE_UPLOAD(&queue, struct pixel_hit, hits, TRACK_MOST_HITS);
    struct track_stage stage;
    assert_true(tracks_find(&stage, &queue, &input, (struct variant){0}));
    assert_int_equal(stage.count, 1);
    assert_int_equal(stage.tracks[0].tuplet.count, TRACK_MOST_HITS);
}

static void coincident_hits_make_one_track(void **state)
{
    int vertex = add_vertex_at(&truth, 0, 0, 0);
    for (int copy = 0; copy < 18; copy++)
        add_particle(&truth, vertex, MUON, 1, 2, 0.3, 1);
    struct track_stage stage = find(~0U);
    assert_int_equal(stage.overflows, OVERFLOW_NEIGHBOURS | OVERFLOW_ROOT_TUPLETS);
    assert_int_equal(stage.count, 1);
}

static void a_dense_jet_fills_the_lists(void **state)
{
    struct random random = {1};
    struct jet jet = {.pt = 1e6, .width = 0.002, .charged = 1500};
    add_jet(&truth, &random, add_vertex_at(&truth, 0, 0, 0), jet);
    struct track_stage stage = find(~0U);
    uint32_t expected = OVERFLOW_HIT_DOUBLETS | OVERFLOW_DOUBLETS | OVERFLOW_TUPLETS;
    assert_int_equal(stage.overflows & expected, expected);
    assert_int_equal(stage.doublet_count, TRACKS_MOST_DOUBLETS);
    assert_int_equal(stage.tuplet_count, TRACKS_MOST_TUPLETS);
    assert_in_range(stage.count, 1, jet.charged);
}

static void crowded_layers_are_cut(void **state)
{
    int vertex = add_vertex_at(&truth, 0, 0, -20); // too far off to make doublets
    for (uint32_t i = 0; i <= TRACKS_MOST_HITS_PER_LAYER; i++)
        add_particle(&truth, vertex, MUON, 1, 2, 0.3, 1);
    struct track_stage stage = find(3);
    assert_int_equal(stage.overflows, OVERFLOW_LAYER_HITS | OVERFLOW_PARTNERS);
    assert_int_equal(stage.doublet_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_hits_give_back_the_helix),
        cmocka_unit_test(any_three_barrel_layers_make_a_track_and_two_do_not),
        cmocka_unit_test(the_longest_chain_fits),
        cmocka_unit_test(coincident_hits_make_one_track),
        cmocka_unit_test(a_dense_jet_fills_the_lists),
        cmocka_unit_test(crowded_layers_are_cut),
    };
    queue_open(&queue, &allocator);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    queue_close(&queue);
    allocator_trim(&allocator);
    return failures;
}
