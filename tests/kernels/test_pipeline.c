#include "core/control.h"
#include "core/file.h"
#include "corpus/detectors/ecal.h"
#include "corpus/simulator/simulate.h"
#include "kernels/pipeline.h"
#include "tests/support/testing.h"

#include <string.h>

static struct pipeline *open_pipeline(unsigned detectors, defect_set defects, const char *folder)
{
    struct pipeline_error error;
    struct pipeline *pipeline =
        pipeline_open(&(struct pipeline_settings){detectors, defects, folder}, &error);
    assert_done(pipeline, &error);
    return pipeline;
}

// How much each stage gave.
struct yield {
    uint32_t pixel_hits, tracks, vertices, hcal_hits, hcal_clusters, ecal_hits;
};

static struct yield run(struct pipeline *pipeline, const char *scenario, uint64_t number)
{
    struct event event;
    struct pipeline_error error;
    simulate(scenario_find(scenario), NULL, 1, number, &event, NULL);
    struct quench_event view = event_view(&event);
    assert_done(pipeline_run(pipeline, &view, &error), &error);
    event_view_free(&view);
    event_free(&event);

    const struct pipeline_results *results = pipeline_results(pipeline);
    return (struct yield){results->pixel.hits.layer_start[PIXEL_LAYERS],
                          results->tracks.count,
                          results->vertices.count,
                          results->hcal.counts.hits,
                          results->hcal.counts.clusters,
                          results->ecal.counts.hits};
}

static void assert_same_yield(struct yield left, struct yield right)
{
    assert_memory_equal(&left, &right, sizeof left);
}

static void every_scenario_passes(void **state)
{
    struct pipeline *pipeline = open_pipeline(PIPELINE_ALL, 0, NULL);
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++) {
        struct yield yield = run(pipeline, scenario->name, 1);
        if (scenario->generate)
            assert_true(yield.pixel_hits && yield.ecal_hits);
        else
            assert_same_yield(yield, (struct yield){0});
    }
    pipeline_close(pipeline);
}

static void ordinary_events_pass_with_every_defect_on(void **state)
{
    struct pipeline *pipeline = open_pipeline(PIPELINE_ALL, DEFECT_BIT(DEFECT_COUNT) - 1, NULL);
    for (uint64_t number = 1; number <= 20; number++) {
        struct yield yield = run(pipeline, "collisions", number);
        assert_true(yield.tracks && yield.vertices && yield.hcal_clusters && yield.ecal_hits);
        run(pipeline, "quiet", number);
    }
    pipeline_close(pipeline);
}

static void small_events_overflow_shrunken_capacities(void **state)
{
    struct pipeline *pipeline = open_pipeline(PIPELINE_ALL, 0, NULL);
    const struct pipeline_results *results = pipeline_results(pipeline);
    struct yield full = run(pipeline, "collisions", 1);
    uint32_t track_overflows = 0;
    bool truncated = false, vertex_overflow = false;
    for (uint32_t shift = 1; shift <= MAX_CAPACITY_SHIFT; shift++) {
        pipeline_shrink_capacities(pipeline, shift);
        const char *scenario = shift % 2 ? "collisions" : "degenerate-hits";
        assert_true(run(pipeline, scenario, shift).pixel_hits);
        truncated |= results->pixel.counts.truncated > 0;
        track_overflows |= results->tracks.overflows;
        vertex_overflow |= results->vertices.overflow;
    }
    assert_true(truncated);
    assert_true(vertex_overflow);
    assert_int_equal(track_overflows, 2 * OVERFLOW_TUPLETS - 1);

    pipeline_shrink_capacities(pipeline, 0);
    assert_same_yield(run(pipeline, "collisions", 1), full);
    pipeline_close(pipeline);
}

static void an_event_leaves_nothing_to_the_next(void **state)
{
    struct pipeline *pipeline = open_pipeline(PIPELINE_ALL, 0, NULL);
    struct yield first = run(pipeline, "collisions", 1);
    run(pipeline, "collisions", 2);
    assert_same_yield(run(pipeline, "collisions", 1), first);
    pipeline_reset(pipeline);
    assert_null(pipeline_results(pipeline)->tracks.tracks);
    assert_same_yield(run(pipeline, "collisions", 1), first);
    pipeline_close(pipeline);
}

static void each_detector_runs_alone(void **state)
{
    struct pipeline *pipeline = open_pipeline(PIPELINE_ALL, 0, NULL);
    struct yield all = run(pipeline, "collisions", 1);
    pipeline_close(pipeline);
    const struct yield expected[PIPELINE_DETECTORS] = {
        [PIPELINE_PIXEL] = {.pixel_hits = all.pixel_hits,
                            .tracks = all.tracks,
                            .vertices = all.vertices},
        [PIPELINE_HCAL] = {.hcal_hits = all.hcal_hits, .hcal_clusters = all.hcal_clusters},
        [PIPELINE_ECAL] = {.ecal_hits = all.ecal_hits},
    };
    for (int detector = 0; detector < PIPELINE_DETECTORS; detector++) {
        pipeline = open_pipeline(PIPELINE_BIT(detector), 0, NULL);
        assert_same_yield(run(pipeline, "collisions", 1), expected[detector]);
        pipeline_close(pipeline);
    }
}

static void assert_folder_refused(const char *folder, const char *cause)
{
    struct pipeline_error error;
    assert_null(pipeline_open(&(struct pipeline_settings){PIPELINE_ALL, 0, folder}, &error));
    assert_null(error.cuda_error);
    assert_contains(error.message, folder);
    assert_contains(error.message, cause);
}

static void a_folder_without_conditions_is_refused(void **state)
{
    struct error error;
    const char *folder = scratch_path("conditions");
    assert_folder_refused(folder, "cannot list");
    assert_done(file_make_folder(folder, &error), &error);
    assert_done(file_write(scratch_path("conditions/notes.txt"), "hello\n", 6, &error), &error);
    assert_folder_refused(folder, "holds no");
}

// The map cables one cell, so HCAL falls silent while the others keep their defaults.
static void a_folder_replaces_only_what_it_holds(void **state)
{
    struct error error;
    const char *folder = scratch_path("map"), *map = "# map\n0 30 10 u 0 0 0 0 HB 10 71 4\n";
    assert_done(file_make_folder(folder, &error), &error);
    assert_done(file_write(scratch_path("map/emap.txt"), map, strlen(map), &error), &error);

    struct pipeline *usual = open_pipeline(PIPELINE_ALL, 0, NULL);
    struct pipeline *recabled = open_pipeline(PIPELINE_ALL, 0, folder);
    struct yield expected = run(usual, "collisions", 1);
    expected.hcal_hits = expected.hcal_clusters = 0;
    assert_same_yield(run(recabled, "collisions", 1), expected);
    pipeline_close(usual);
    pipeline_close(recabled);
}

// Only the virtual GPU can end a kernel that does not end.
#ifndef SERIAL_BUILD
#include <cuda_runtime_api.h>
#include <dlfcn.h>

static unsigned hangs, other_findings;

static void count_finding(const struct finding *finding)
{
    bool expected = finding->kind == KIND_HANG && strcmp(finding->entry, "unpack_dccs") == 0;
    ++*(expected ? &hangs : &other_findings);
}

static void fail_on_refusal(const char *what)
{
    fail_msg("refused: %s", what);
}

static size_t free_device_memory(void)
{
    size_t available, total;
    assert_int_equal(cudaMemGetInfo(&available, &total), cudaSuccess);
    return available;
}

static void a_hang_is_reported_and_the_next_event_is_right(void **state)
{
    static const struct control_listener listener = {count_finding, fail_on_refusal};
    const struct control *control = dlsym(RTLD_DEFAULT, CONTROL_SYMBOL);
    control->listen(&listener);
    control->set_step_budget(1 << 22);

    struct event event = {0};
    struct ecal_block block = ecal_block_for(&event, 20);
    struct buffer *bytes = &event_add_fed(&event, ECAL_FED_OF(20))->block;
    ecal_block_crystal(&block, (struct ecal_address){20, 1, 1, 1});
    ecal_encode(&block, bytes);
    ecal_set((uint64_t *)bytes->bytes + ecal_tower_position(&block, 0), ECAL_TOWER_LENGTH, 0);
    struct quench_event view = event_view(&event);

    struct pipeline_error error;
    struct pipeline *sound = open_pipeline(PIPELINE_ALL, 0, NULL);
    struct pipeline *faulty =
        open_pipeline(PIPELINE_ALL, DEFECT_BIT(DEFECT_ECAL_ZERO_LENGTH), NULL);
    assert_done(pipeline_run(sound, &view, &error), &error);
    size_t available = free_device_memory();
    assert_false(pipeline_run(faulty, &view, &error));
    assert_string_equal(error.cuda_error, "cudaErrorLaunchTimeout");
    assert_contains(error.message, "cudaErrorLaunchTimeout surfaced on the ");
    assert_int_equal(hangs, 1);

    pipeline_reset(faulty);
    control->begin_input(&(struct environment){0});
    assert_int_equal(free_device_memory(), available);
    assert_same_yield(run(faulty, "collisions", 1), run(sound, "collisions", 1));
    assert_int_equal(other_findings, 0);
    pipeline_close(sound);
    pipeline_close(faulty);
    event_view_free(&view);
    event_free(&event);
    ecal_block_free(&block);
}

static unsigned stream_races, suspects, errors;

static void count_by_kind(const struct finding *finding)
{
    stream_races += finding->kind == KIND_STREAM_RACE && finding->severity == SEVERITY_WARNING;
    suspects += finding->severity == SEVERITY_WARNING;
    errors += finding->severity == SEVERITY_ERROR;
}

// One input of a campaign. It gives the number of pixel hits.
static uint32_t run_under(struct pipeline *pipeline, const struct quench_event *event,
                          uint64_t seed, enum fill fill)
{
    const struct control *control = dlsym(RTLD_DEFAULT, CONTROL_SYMBOL);
    struct pipeline_error error;
    control->listen(&(struct control_listener){count_by_kind, fail_on_refusal});
    control->begin_input(&(struct environment){.schedule_seed = seed, .fill = fill});
    stream_races = suspects = errors = 0;
    pipeline_run(pipeline, event, &error);
    uint32_t hits = pipeline_results(pipeline)->pixel.hits.layer_start[PIXEL_LAYERS];
    control->drain();
    pipeline_reset(pipeline);
    return hits;
}

static void an_unrecorded_event_is_a_race_in_every_input_and_bites_in_some(void **state)
{
    struct event event;
    simulate(scenario_find("collisions"), NULL, 1, 1, &event, NULL);
    struct quench_event view = event_view(&event);
    unsigned pixel = PIPELINE_BIT(PIPELINE_PIXEL);
    struct pipeline *sound = open_pipeline(pixel, 0, NULL);
    struct pipeline *faulty = open_pipeline(pixel, DEFECT_BIT(DEFECT_UNRECORDED_EVENT), NULL);
    uint32_t right = run_under(sound, &view, 0, FILL_ZERO), hits = right;
    uint64_t seed = 0;
    for (; hits == right; seed += hits == right) {
        assert_in_range(seed, 0, 20);
        hits = run_under(faulty, &view, seed, FILL_ZERO);
        assert_int_equal(stream_races, 2); // the conflict, and the wait
    }
    assert_true(seed > 0);
    assert_int_equal(run_under(sound, &view, seed, FILL_JUNK), right);
    assert_int_equal(suspects + errors, 0);
    pipeline_close(sound);
    pipeline_close(faulty);
    event_view_free(&view);
    event_free(&event);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_scenario_passes),
        cmocka_unit_test(ordinary_events_pass_with_every_defect_on),
        cmocka_unit_test(small_events_overflow_shrunken_capacities),
        cmocka_unit_test(an_event_leaves_nothing_to_the_next),
        cmocka_unit_test(each_detector_runs_alone),
        cmocka_unit_test(a_folder_without_conditions_is_refused),
        cmocka_unit_test(a_folder_replaces_only_what_it_holds),
#ifndef SERIAL_BUILD
        cmocka_unit_test(a_hang_is_reported_and_the_next_event_is_right),
        cmocka_unit_test(an_unrecorded_event_is_a_race_in_every_input_and_bites_in_some),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
