#include "core/memory.h"
#include "corpus/simulator/helix.h"
#include "corpus/simulator/simulate.h"
#include "tests/support/testing.h"

#include <string.h>

static void a_positive_particle_turns_clockwise(void **state)
{
    // 1 GeV in 3.8 T has a radius of 87.78 cm.
    struct particle particle = {.charge = 1, .momentum = {1, 0, 1}};
    struct helix helix = helix_of(&particle);
    double quarter = 87.78 * M_PI / 2, position[3], direction[3], path;
    helix_position(&helix, quarter * sqrt(2), position);
    helix_direction(&helix, quarter * sqrt(2), direction);
    assert_near(position[0], 87.78, 0.01);
    assert_near(position[1], -87.78, 0.01);
    assert_near(position[2], quarter, 0.01);
    assert_near(direction[1], -sqrt(0.5), 1e-4);

    assert_true(helix_cross_plane(&helix, quarter, &path));
    assert_near(path, quarter * sqrt(2), 1e-9);
    assert_false(helix_cross_plane(&helix, -1, &path));
    assert_true(helix_cross_cylinder(&helix, 175, 0, &path));
    assert_false(helix_cross_cylinder(&helix, 176, 0, &path));
}

static bool inside(const struct helix *helix, double path, double radius)
{
    double position[3];
    helix_position(helix, path, position);
    return hypot(position[0], position[1]) < radius;
}

static void cylinders_are_crossed_where_small_steps_cross_them(void **state)
{
    const double step = 0.05, radius = 16;
    struct random random = {1};
    int crossings = 0;
    for (int i = 0; i < 300; i++) {
        struct particle particle = {.charge = i % 3 - 1, .straight = i % 7 == 0};
        double scale = i % 5 ? 0.2 : 1e12, after = 0, path;
        for (int axis = 0; axis < 3; axis++) {
            particle.origin[axis] = random_normal(&random, 0, 12);
            particle.momentum[axis] = random_normal(&random, 0, scale);
        }
        struct helix helix = helix_of(&particle);
        for (int steps = 0; steps < 4000; steps++) {
            if (inside(&helix, steps * step, radius) == inside(&helix, (steps + 1) * step, radius))
                continue;
            assert_true(helix_cross_cylinder(&helix, radius, after, &path));
            assert_near(path, (steps + 0.5) * step, step);
            after = path;
            crossings++;
        }
        assert_true(!helix_cross_cylinder(&helix, radius, after, &path) || path > 4000 * step);
    }
    assert_true(crossings > 200);
}

static bool same_bytes(const struct event *a, const struct event *b)
{
    bool same = a->fed_count == b->fed_count;
    for (size_t i = 0; same && i < a->fed_count; i++) {
        const struct buffer *left = &a->feds[i].block, *right = &b->feds[i].block;
        same = left->size == right->size && memcmp(left->bytes, right->bytes, left->size) == 0;
    }
    return same;
}

static void the_seed_decides_the_event(void **state)
{
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++) {
        struct event events[3];
        assert_ptr_equal(scenario_find(scenario->name), scenario);
        for (size_t i = 0; i < COUNT_OF(events); i++)
            simulate(scenario, NULL, i / 2, 7, &events[i], NULL);
        bool empty = strcmp(scenario->name, "empty") == 0;
        assert_int_equal(events[0].number, 7);
        assert_int_equal(events[0].fed_count == 0, empty);
        assert_true(same_bytes(&events[0], &events[1]));
        assert_int_equal(same_bytes(&events[0], &events[2]), empty);
        for (size_t i = 0; i < COUNT_OF(events); i++)
            event_free(&events[i]);
    }
    assert_null(scenario_find("collision"));
}

static void collisions_are_small(void **state)
{
    for (uint64_t number = 1; number <= 20; number++) {
        struct event event;
        struct truth truth;
        simulate(scenario_find("collisions"), NULL, 1, number, &event, &truth);
        size_t charged = 0;
        for (size_t i = 0; i < truth.particle_count; i++)
            charged += truth.particles[i].charge != 0;
        assert_in_range(charged, 60, 120);
        assert_in_range(truth.vertex_count, 3, 5);
        assert_in_range(event_size(&event), 1000, 64000);
        event_free(&event);
        truth_free(&truth);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_positive_particle_turns_clockwise),
        cmocka_unit_test(cylinders_are_crossed_where_small_steps_cross_them),
        cmocka_unit_test(the_seed_decides_the_event),
        cmocka_unit_test(collisions_are_small),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
