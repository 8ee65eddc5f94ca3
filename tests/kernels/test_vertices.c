// The vertex finder on tracks that are made up for it.
#include "core/memory.h"
#include "core/random.h"
#include "kernels/vertices/vertices.h"
#include "tests/support/testing.h"

#define SIGMA 0.005

static struct allocator allocator;
static struct queue queue;
static struct track tracks[VERTICES_MOST_TRACKS + 100];
static uint32_t track_count;

static void add_tracks(uint32_t count, double z, double spread, float pt)
{
    static struct random random = {1};
    while (count-- > 0)
        tracks[track_count++] = (struct track){
            .tuplet.count = 4,
            .curvature = GEV_PER_CM_OF_RADIUS / pt,
            .z = (float)random_normal(&random, z, spread),
            .variance_z = (float)(SIGMA * SIGMA),
        };
}

// Uses up the tracks.
static struct vertex_stage find(void)
{
    queue_recycle(&queue);
    struct track_stage input = {
        .count = track_count,
        .device_tracks = QUEUE_UPLOAD(&queue, struct track, tracks, track_count),
    };
    struct vertex_stage stage;
    assert_true(vertices_find(&stage, &queue, &input, (struct variant){0}));
    track_count = 0;
    return stage;
}

static void vertices_are_fitted_and_sorted(void **state)
{
    add_tracks(25, -3, SIGMA, 1);
    add_tracks(4, 2, SIGMA, 5);
    add_tracks(9, 7, SIGMA, 2);
    add_tracks(1, 10, SIGMA, 50); // alone, so no vertex
    struct vertex_stage stage = find();
    static const struct vertex expected[] = {
        {.z = 2, .sum_pt2 = 100, .track_count = 4},
        {.z = 7, .sum_pt2 = 36, .track_count = 9},
        {.z = -3, .sum_pt2 = 25, .track_count = 25},
    };
    assert_int_equal(stage.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const struct vertex *vertex = &stage.vertices[i];
        double error = SIGMA / sqrt(expected[i].track_count);
        assert_int_equal(vertex->track_count, expected[i].track_count);
        assert_near(vertex->sum_pt2, expected[i].sum_pt2, 0.01);
        assert_near(vertex->z, expected[i].z, 3 * error);
        assert_near(1 / sqrtf(vertex->weight), error, 1e-6);
    }
}

// The track in the middle of each pair is a neighbour of both sides and makes them one cluster.
static void merged_vertices_are_split(void **state)
{
    for (int pair = 0; pair < 5; pair++) {
        add_tracks(40, pair, 0, (float)(20 - 2 * pair));
        add_tracks(1, pair + 0.015, 0, 1);
        add_tracks(40, pair + 0.035, 0, (float)(19 - 2 * pair));
    }
    struct vertex_stage stage = find();
    assert_int_equal(stage.count, 10);
    for (uint32_t i = 0; i < stage.count; i++) {
        uint32_t pair = i / 2, side = i % 2;
        assert_near(stage.vertices[i].z, (pair + side * 0.035), 0.001);
        assert_int_equal(stage.vertices[i].track_count, 41 - side);
    }
}

static void no_tracks_and_triplets_make_no_vertex(void **state)
{
    assert_int_equal(find().count, 0);
    add_tracks(2, 0, 0, 1);
    tracks[0].tuplet.count = tracks[1].tuplet.count = 3;
    assert_int_equal(find().count, 0);
}

static void tracks_beyond_the_capacity_are_reported(void **state)
{
    add_tracks(COUNT_OF(tracks), 1, 0, INFINITY);
    struct vertex_stage stage = find();
    assert_true(stage.overflow);
    assert_int_equal(stage.count, 1);
    assert_int_equal(stage.vertices[0].track_count, VERTICES_MOST_TRACKS);
    assert_true(isfinite(stage.vertices[0].sum_pt2));

    for (uint32_t pair = 0; pair < VERTICES_MOST_TRACKS / 2; pair++)
        add_tracks(2, pair * 0.1, 0, 1);
    stage = find();
    assert_false(stage.overflow);
    assert_int_equal(stage.count, VERTICES_MOST_TRACKS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vertices_are_fitted_and_sorted),
        cmocka_unit_test(merged_vertices_are_split),
        cmocka_unit_test(no_tracks_and_triplets_make_no_vertex),
        cmocka_unit_test(tracks_beyond_the_capacity_are_reported),
    };
    queue_open(&queue, &allocator);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    queue_close(&queue);
    allocator_trim(&allocator);
    return failures;
}
