// From raw pixel data to tracks and vertices, against the simulator's truth.
#include "core/memory.h"
#include "corpus/simulator/digitise_pixel.h"
#include "corpus/simulator/helix.h"
#include "corpus/simulator/simulate.h"
#include "injectors/payload/mutation.h"
#include "kernels/detector/beam.h"
#include "kernels/pixel/stage.h"
#include "kernels/vertices/vertices.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

static struct allocator allocator;
static struct queue conditions_queue, queue;
static struct pixel_device_conditions conditions;

struct result {
    struct track_stage tracks;
    struct vertex_stage vertices;
};

static bool try_to_reconstruct(const struct event *event, defect_set defects, struct result *result)
{
    struct quench_event view = event_view(event);
    struct pixel_stage pixel;
    queue_recycle(&queue);
    pixel_begin(&pixel, &queue, &conditions, &view, (struct variant){.defects = defects});
    bool done =
        pixel_finish(&pixel) &&
        tracks_find(&result->tracks, &queue, &pixel.hits, (struct variant){.defects = defects}) &&
        vertices_find(&result->vertices, &queue, &result->tracks, (struct variant){0});
    event_view_free(&view);
    return done;
}

// Releases the event.
static struct result reconstruct(struct event *event, defect_set defects)
{
    struct result result = {0};
    assert_true(try_to_reconstruct(event, defects, &result));
    event_free(event);
    for (uint32_t i = 0; i < result.tracks.count; i++) {
        const struct track *track = &result.tracks.tracks[i];
        assert_true(isfinite(track->curvature + track->phi + track->impact + track->z +
                             track->cot_theta + track->chi2));
        assert_true(track->variance_curvature > 0 && track->variance_impact > 0 &&
                    track->variance_z > 0);
    }
    for (uint32_t i = 0; i < result.vertices.count; i++) {
        const struct vertex *vertex = &result.vertices.vertices[i];
        assert_true(isfinite(vertex->z + vertex->chi2 + vertex->weight));
        assert_true(i == 0 || vertex->sum_pt2 <= vertex[-1].sum_pt2);
    }
    return result;
}

// The windows are fixed, not taken from the fit's errors, and widen with scattering.
static bool matches(const struct track *track, const struct helix *helix)
{
    double window = 0.005 + 0.5 * fabs(helix->curvature);
    return fabs(track->curvature - helix->curvature) < 0.001 + 0.2 * fabs(helix->curvature) &&
           fabs(remainder(track->phi - helix->phi, 2 * M_PI)) < window &&
           fabs(asinhf(track->cot_theta) - atanh(helix->cos_theta)) < window &&
           fabs(track->z - helix->origin[2]) < 0.1 / helix->sin_theta;
}

struct score {
    double events, main_vertices;
    double wanted, found; // particles above 1 GeV that cross four layers
    double tracks, matched;

    // Sums of squares over the particles found; the first only over those below 10 GeV.
    double pt_error, soft, curvature_pull, impact_pull, z_pull;
};

static double square(double value)
{
    return value * value;
}

static void score_fit(struct score *score, const struct track *track, const struct helix *helix)
{
    double impact = (helix->origin[0] - BEAM_X) * sin(helix->phi) -
                    (helix->origin[1] - BEAM_Y) * cos(helix->phi);
    score->found++;
    score->curvature_pull +=
        square(track->curvature - helix->curvature) / track->variance_curvature;
    score->impact_pull += square(track->impact - impact) / track->variance_impact;
    score->z_pull += square(track->z - helix->origin[2]) / track->variance_z;
    if (fabs(helix->curvature) > GEV_PER_CM_OF_RADIUS / 10) {
        score->soft++;
        score->pt_error += square(helix->curvature / track->curvature - 1);
    }
}

// A particle takes one track at most, so a duplicate counts as a fake.
static void score_event(struct score *score, const struct truth *truth, const struct result *result)
{
    const struct track_stage *stage = &result->tracks;
    bool *taken = memory_allocate(stage->count, sizeof *taken);
    for (size_t i = 0; i < truth->particle_count; i++) {
        const struct particle *particle = &truth->particles[i];
        struct helix helix = helix_of(particle);
        bool wanted = hypot(particle->momentum[0], particle->momentum[1]) > 1 &&
                      __builtin_popcount(particle->pixel_layers) >= 4;
        score->wanted += wanted;
        for (uint32_t k = 0; particle->pixel_layers && k < stage->count; k++) {
            if (taken[k] || !matches(&stage->tracks[k], &helix))
                continue;
            taken[k] = true;
            score->matched++;
            if (wanted)
                score_fit(score, &stage->tracks[k], &helix);
            break;
        }
    }
    free(taken);
    score->tracks += stage->count;
    score->events++;
    score->main_vertices +=
        result->vertices.count > 0 &&
        fabs(result->vertices.vertices[0].z - truth->vertices[0].position[2]) < 0.02;
}

static struct score score_scenario(const char *name, uint64_t events, defect_set defects)
{
    struct score score = {0};
    for (uint64_t number = 1; number <= events; number++) {
        struct event event;
        struct truth truth;
        simulate(scenario_find(name), NULL, 1, number, &event, &truth);
        struct result result = reconstruct(&event, defects);
        assert_int_equal(result.tracks.overflows, 0);
        score_event(&score, &truth, &result);
        truth_free(&truth);
    }
    print_message("%s: efficiency %.1f%% of %.0f, fakes %.1f%% of %.0f, main vertex %.0f of %.0f\n"
                  "    pt resolution %.1f%%; pulls: curvature %.2f, impact %.2f, z %.2f\n",
                  name, 100 * score.found / score.wanted, score.wanted,
                  100 - 100 * score.matched / score.tracks, score.tracks, score.main_vertices,
                  score.events, 100 * sqrt(score.pt_error / score.soft),
                  sqrt(score.curvature_pull / score.found), sqrt(score.impact_pull / score.found),
                  sqrt(score.z_pull / score.found));
    return score;
}

static void assert_good(struct score score)
{
    assert_true(score.found >= 0.9 * score.wanted && score.wanted > 500);
    assert_true(score.matched >= 0.9 * score.tracks);
    assert_true(score.main_vertices >= 0.98 * score.events);
    assert_true(sqrt(score.pt_error / score.soft) < 0.06);
}

static void collisions_are_reconstructed(void **state)
{
    struct score score = score_scenario("collisions", 200, 0);
    assert_good(score);
    assert_near(sqrt(score.curvature_pull / score.found), 1, 0.25);
    assert_near(sqrt(score.impact_pull / score.found), 1, 0.25);
    assert_near(sqrt(score.z_pull / score.found), 1, 0.25);
}

static void heavy_ions_are_reconstructed(void **state)
{
    assert_good(score_scenario("heavy-ion", 4, 0));
}

static void every_scenario_passes(void **state)
{
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++) {
        struct event event;
        simulate(scenario, NULL, 2, 1, &event, NULL);
        reconstruct(&event, 0);
    }
}

// Each also shows that what it adds reaches the track finder.
static void mutated_events_pass(void **state)
{
    struct random random = {1};
    for (const struct mutation *mutation = track_mutations; mutation->name; mutation++) {
        uint32_t tracks = 0;
        for (int round = 0; round < 12; round++) {
            struct event event = {0};
            struct mutation_context context = {.random = &random, .event = &event};
            bool changed = mutation->apply(&context);
            assert_int_equal(changed, event.fed_count > 0);
            mutation->apply(&context);
            tracks += reconstruct(&event, 0).tracks.count;
        }
        assert_true(tracks > 0);
    }
}

// Through the middle of one row of the modules that face the x axis, so all hits have the same y.
static struct event straight_track(void)
{
    struct particle particle = {
        .charge = 1, .straight = true, .origin = {BEAM_X, -0.065, 1}, .momentum = {1, 0, 0.1}};
    struct pixel_charges charges = {0};
    struct event event = {0};
    pixel_deposit_particle(&charges, &particle, NULL);
    pixel_read_out(&charges, &event);
    return event;
}

static void a_straight_track_is_fitted(void **state)
{
    struct event event = straight_track();
    struct track_stage stage = reconstruct(&event, 0).tracks;
    assert_int_equal(stage.count, 1);
    assert_true(stage.tracks[0].curvature == 0);
    assert_near(stage.tracks[0].cot_theta, 0.1, 0.002);
}

static void the_defect_fails_on_a_straight_track(void **state)
{
    struct outcome outcome = RUN("/proc/self/exe", "--with-defect");
    assert_int_not_equal(outcome.status, 0);
    assert_contains(outcome.errors, "!isnan(fit.slope)");
}

static void the_defect_is_quiet_on_collisions(void **state)
{
    assert_good(score_scenario("collisions", 100, DEFECT_BIT(DEFECT_FIT_NAN)));
}

static int run_with_defect(void)
{
    struct event event = straight_track();
    struct result result;
    bool done = try_to_reconstruct(&event, DEFECT_BIT(DEFECT_FIT_NAN), &result);
    event_free(&event);
    return !done;
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collisions_are_reconstructed),
        cmocka_unit_test(heavy_ions_are_reconstructed),
        cmocka_unit_test(every_scenario_passes),
        cmocka_unit_test(mutated_events_pass),
        cmocka_unit_test(a_straight_track_is_fitted),
        cmocka_unit_test(the_defect_fails_on_a_straight_track),
        cmocka_unit_test(the_defect_is_quiet_on_collisions),
    };
    queue_open(&conditions_queue, &allocator);
    queue_open(&queue, &allocator);
    conditions = pixel_upload_conditions(&conditions_queue, pixel_default_conditions());
    int failures = !queue_wait(&conditions_queue);
    if (count > 1 && strcmp(arguments[1], "--with-defect") == 0)
        failures += run_with_defect();
    else
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    queue_close(&queue);
    queue_close(&conditions_queue);
    allocator_trim(&allocator);
    return failures;
}
