// The CUDA build against the serial build. Both define the same names, so the serial one is a
// module that is loaded apart.
#include "core/memory.h"
#include "corpus/simulator/simulate.h"
#include "kernels/pipeline.h"
#include "tests/support/testing.h"

#include <dlfcn.h>
#include <stdlib.h>

#define MOST_VALUES 4

// One result of a stage: what identifies it in either build, and what was computed for it.
struct item {
    uint64_t key;
    double values[MOST_VALUES];
};

struct items {
    struct item *items;
    size_t count;
};

static void add(struct items *list, struct item item)
{
    *APPEND(list->items, list->count) = item;
}

static uint64_t mix(uint64_t key, uint64_t value)
{
    return random_next(&(struct random){key}) ^ value;
}

static void list_pixel_digis(const struct pipeline_results *results, struct items *list)
{
    for (uint32_t i = 0; i < results->pixel.counts.digis; i++) {
        const struct pixel_digi *digi = &results->pixel.digis[i];
        struct pixel pixel = digi->pixel;
        uint64_t key = mix(mix(mix(mix(i, pixel.module), pixel.row), pixel.column), pixel.adc);
        add(list, (struct item){mix(key, digi->cluster), {digi->charge}});
    }
}

static void list_pixel_hits(const struct pipeline_results *results, struct items *list)
{
    for (uint32_t i = 0; i < results->pixel.hits.layer_start[PIXEL_LAYERS]; i++) {
        const struct pixel_hit *hit = &results->pixel.host_hits[i];
        add(list, (struct item){mix(i, hit->module), {hit->x, hit->y, hit->z}});
    }
}

static void list_tracks(const struct pipeline_results *results, struct items *list)
{
    for (uint32_t i = 0; i < results->tracks.count; i++) {
        const struct track *track = &results->tracks.tracks[i];
        uint64_t key = 0;
        for (uint32_t hit = 0; hit < track->tuplet.count; hit++)
            key = mix(key, track->tuplet.hits[hit]);
        add(list,
            (struct item){key, {track->curvature, track->impact, track->z, track->cot_theta}});
    }
}

static void list_vertices(const struct pipeline_results *results, struct items *list)
{
    for (uint32_t i = 0; i < results->vertices.count; i++) {
        const struct vertex *vertex = &results->vertices.vertices[i];
        add(list, (struct item){mix(i, vertex->track_count), {vertex->z}});
    }
}

static void list_hcal_hits(const struct pipeline_results *results, struct items *list)
{
    for (uint32_t i = 0; i < results->hcal.counts.hits; i++)
        add(list, (struct item){results->hcal.hits[i].cell, {results->hcal.hits[i].energy}});
}

static void list_hcal_clusters(const struct pipeline_results *results, struct items *list)
{
    for (uint32_t i = 0; i < results->hcal.counts.clusters; i++) {
        const struct hcal_cluster *cluster = &results->hcal.clusters[i];
        const float *position = cluster->position;
        add(list, (struct item){results->hcal.hits[cluster->seed].cell,
                                {cluster->energy, position[0], position[1], position[2]}});
    }
}

static void list_ecal_digis(const struct pipeline_results *results, struct items *list)
{
    for (uint32_t i = 0; i < results->ecal.counts.digis; i++) {
        uint64_t key = results->ecal.digis[i].channel;
        for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
            key = mix(key, results->ecal.digis[i].samples[sample]);
        add(list, (struct item){.key = key});
    }
}

static void list_ecal_hits(const struct pipeline_results *results, struct items *list)
{
    for (uint32_t i = 0; i < results->ecal.counts.hits; i++)
        add(list, (struct item){results->ecal.hits[i].channel, {results->ecal.hits[i].energy}});
}

// Rounding can carry an item across a cut, so some stages may have a share of items that the other
// build lacks. Values of items that both have must all be within the tolerance.
static const struct stage {
    const char *name;
    void (*list)(const struct pipeline_results *results, struct items *list);
    double unmatched_share;
    double tolerances[MOST_VALUES];
} stages[] = {
    {"pixel digis", list_pixel_digis, 0, {1}},                // electrons
    {"pixel hits", list_pixel_hits, 0, {1e-4, 1e-4, 1e-4}},   // cm
    {"tracks", list_tracks, 0.005, {1e-6, 2e-4, 2e-4, 1e-4}}, // 1/cm, cm, cm, cot theta
    {"vertices", list_vertices, 0.05, {2e-4}},                // cm
    {"HCAL hits", list_hcal_hits, 0.001, {1e-3}},             // GeV
    {"HCAL clusters", list_hcal_clusters, 0.005, {0.01, 0.02, 0.02, 0.02}}, // GeV, cm
    {"ECAL digis", list_ecal_digis, 0, {0}},
    {"ECAL hits", list_ecal_hits, 0.001, {0.01}}, // GeV
};

struct comparison {
    size_t matched, unmatched;
    double worst; // of the differences, each as a share of its tolerance
};

static int compare_keys(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void compare(const struct stage *stage, const struct pipeline_results *cuda,
                    const struct pipeline_results *serial, struct comparison *comparison)
{
    struct items ours = {0}, theirs = {0};
    stage->list(cuda, &ours);
    stage->list(serial, &theirs);
    size_t matched = 0;
    if (theirs.count)
        qsort(theirs.items, theirs.count, sizeof *theirs.items, compare_keys);
    for (size_t i = 0; i < ours.count && theirs.count; i++) {
        const struct item *item = &ours.items[i];
        const struct item *twin =
            bsearch(item, theirs.items, theirs.count, sizeof *item, compare_keys);
        matched += twin != NULL;
        for (int value = 0; twin && value < MOST_VALUES && stage->tolerances[value] > 0; value++) {
            double difference = fabs(item->values[value] - twin->values[value]);
            assert_false(isnan(difference));
            comparison->worst = fmax(comparison->worst, difference / stage->tolerances[value]);
        }
    }
    assert_true(matched <= theirs.count);
    comparison->matched += matched;
    comparison->unmatched += ours.count + theirs.count - 2 * matched;
    free(ours.items);
    free(theirs.items);
}

static void assert_unpacked_alike(const struct pipeline_results *cuda,
                                  const struct pipeline_results *serial)
{
    assert_memory_equal(&cuda->pixel.counts, &serial->pixel.counts, sizeof cuda->pixel.counts);
    assert_memory_equal(&cuda->hcal.counts, &serial->hcal.counts,
                        offsetof(struct hcal_counts, hits));
    assert_int_equal(cuda->ecal.counts.towers, serial->ecal.counts.towers);
    assert_memory_equal(cuda->ecal.counts.faults, serial->ecal.counts.faults,
                        sizeof cuda->ecal.counts.faults);
}

static void *serial_module;

// The serial build's own `function`.
#define SERIAL(function) ((__typeof__(function) *)dlsym(serial_module, #function))

static void run_both(struct pipeline *cuda, struct pipeline *serial, const struct event *event,
                     struct comparison *comparisons)
{
    struct pipeline_error error;
    struct quench_event view = event_view(event);
    assert_done(pipeline_run(cuda, &view, &error), &error);
    assert_done(SERIAL(pipeline_run)(serial, &view, &error), &error);
    event_view_free(&view);

    const struct pipeline_results *expected = SERIAL(pipeline_results)(serial);
    assert_unpacked_alike(pipeline_results(cuda), expected);
    for (size_t stage = 0; stage < COUNT_OF(stages); stage++)
        compare(&stages[stage], pipeline_results(cuda), expected, &comparisons[stage]);
}

static void both_builds_agree_in_every_scenario(void **state)
{
    serial_module = dlopen(SERIAL_MODULE, RTLD_NOW | RTLD_LOCAL);
    assert_non_null(serial_module);
    struct pipeline_settings settings = {.detectors = PIPELINE_ALL};
    struct pipeline_error error;
    struct pipeline *cuda = pipeline_open(&settings, &error);
    assert_done(cuda, &error);
    struct pipeline *serial = SERIAL(pipeline_open)(&settings, &error);
    assert_done(serial, &error);

    struct comparison comparisons[COUNT_OF(stages)] = {0};
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++) {
        uint64_t count = scenario == scenario_find("collisions") ? 30 : 1;
        for (uint64_t number = 1; number <= count; number++) {
            struct event event;
            simulate(scenario, NULL, 1, number, &event, NULL);
            run_both(cuda, serial, &event, comparisons);
            event_free(&event);
        }
    }
    pipeline_close(cuda);
    SERIAL(pipeline_close)(serial);

    for (size_t stage = 0; stage < COUNT_OF(stages); stage++) {
        struct comparison found = comparisons[stage];
        print_message("%-14s %6zu in both, %3zu in one; largest difference %.2f of the tolerance\n",
                      stages[stage].name, found.matched, found.unmatched, found.worst);
        assert_true(found.matched > 0 && found.worst <= 1);
        assert_true((double)found.unmatched <=
                    stages[stage].unmatched_share * (double)found.matched);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(both_builds_agree_in_every_scenario)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
