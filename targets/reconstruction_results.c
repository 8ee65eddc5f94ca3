// Atomics decide where hits and clusters lie in their arrays and in which order floats are summed,
// so a row names its item by what it is, and sums have a tolerance. Rounding can also carry an item
// across a cut, which is what the shares of strays allow for.
#include "targets/reconstruction_results.h"

#define EXACT(name) \
    {               \
        name, 0, 0  \
    }
#define ROUNDED(name, absolute) \
    {                           \
        name, absolute, 1e-4    \
    }

#define STAGE(title, stray_share, ...)                                              \
    do {                                                                            \
        static const struct quench_column columns[] = {__VA_ARGS__};                \
        list->stage(title, columns, sizeof columns / sizeof *columns, stray_share); \
    } while (0)

#define ROW(...) list->row((const double[]){__VA_ARGS__})

// For a struct that holds only uint32_t.
static void list_counts(const char *title, const void *counts, size_t size,
                        const struct quench_results *list)
{
    STAGE(title, 0, EXACT("counter"), EXACT("count"));
    for (uint32_t i = 0; i < size / sizeof i; i++)
        ROW(i, ((const uint32_t *)counts)[i]);
}

static void list_pixel(const struct pixel_stage *pixel, const struct quench_results *list)
{
    STAGE("pixel errors", 0, EXACT("fed"), EXACT("code"), EXACT("word"));
    for (uint32_t i = 0; i < pixel->counts.errors; i++)
        ROW(pixel->errors[i].fed, pixel->errors[i].code, pixel->errors[i].word);

    STAGE("pixel digis", 0, EXACT("module"), EXACT("column"), EXACT("row"), EXACT("adc"),
          EXACT("cluster"), {"charge", 1, 0});
    for (uint32_t i = 0; i < pixel->counts.digis; i++) {
        const struct pixel_digi *digi = &pixel->digis[i];
        if (digi->cluster != PIXEL_DIGI_TRUNCATED)
            ROW(digi->pixel.module, digi->pixel.column, digi->pixel.row, digi->pixel.adc,
                digi->cluster, digi->charge);
    }
    list_counts("pixel counts", &pixel->counts, sizeof pixel->counts, list);

    STAGE("pixel hits", 0, EXACT("hit"), EXACT("module"), EXACT("pixels"), {"x", 1e-4, 0},
          {"y", 1e-4, 0}, {"z", 1e-4, 0});
    for (uint32_t i = 0; i < pixel->hits.layer_start[PIXEL_LAYERS]; i++) {
        const struct pixel_hit *hit = &pixel->host_hits[i];
        ROW(i, hit->module, hit->pixels, hit->x, hit->y, hit->z);
    }
}

static void list_tracks(const struct track_stage *tracks, const struct quench_results *list)
{
    _Static_assert(TRACK_MOST_HITS == 6, "each hit has a column");
    STAGE("tracks", 0.005, EXACT("hit"), EXACT("hit"), EXACT("hit"), EXACT("hit"), EXACT("hit"),
          EXACT("hit"), ROUNDED("curvature", 1e-6), ROUNDED("impact", 2e-4), ROUNDED("z", 2e-4),
          ROUNDED("cot theta", 1e-4));
    for (uint32_t i = 0; i < tracks->count; i++) {
        const struct track *track = &tracks->tracks[i];
        const uint32_t *hits = track->tuplet.hits;
        ROW(hits[0], hits[1], hits[2], hits[3], hits[4], hits[5], track->curvature, track->impact,
            track->z, track->cot_theta);
    }
}

static void list_vertices(const struct vertex_stage *vertices, const struct quench_results *list)
{
    STAGE("vertices", 0.05, ROUNDED("z", 2e-4), EXACT("tracks"));
    for (uint32_t i = 0; i < vertices->count; i++)
        ROW(vertices->vertices[i].z, vertices->vertices[i].track_count);
}

static void list_hcal(const struct hcal_stage *hcal, const struct quench_results *list)
{
    list_counts("HCAL counts", &hcal->counts, offsetof(struct hcal_counts, hits), list);

    STAGE("HCAL hits", 0.001, EXACT("cell"), ROUNDED("energy", 1e-3));
    for (uint32_t i = 0; i < hcal->counts.hits; i++)
        ROW(hcal->hits[i].cell, hcal->hits[i].energy);

    STAGE("HCAL clusters", 0.005, EXACT("seed cell"), ROUNDED("energy", 0.01), {"x", 0.02, 0},
          {"y", 0.02, 0}, {"z", 0.02, 0});
    for (uint32_t i = 0; i < hcal->counts.clusters; i++) {
        const struct hcal_cluster *cluster = &hcal->clusters[i];
        ROW(hcal->hits[cluster->seed].cell, cluster->energy, cluster->position[0],
            cluster->position[1], cluster->position[2]);
    }
}

static void list_ecal(const struct ecal_stage *ecal, const struct quench_results *list)
{
    list_counts("ECAL faults", ecal->counts.faults, sizeof ecal->counts.faults, list);

    STAGE("ECAL digis", 0, EXACT("channel"), EXACT("sample"), EXACT("value"));
    for (uint32_t i = 0; i < ecal->counts.digis; i++)
        for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
            ROW(ecal->digis[i].channel, sample, ecal->digis[i].samples[sample]);

    STAGE("ECAL hits", 0.001, EXACT("channel"), ROUNDED("energy", 0.01));
    for (uint32_t i = 0; i < ecal->counts.hits; i++)
        ROW(ecal->hits[i].channel, ecal->hits[i].energy);
}

void reconstruction_list(const struct pipeline_results *results, const struct quench_results *list)
{
    list_pixel(&results->pixel, list);
    list_tracks(&results->tracks, list);
    list_vertices(&results->vertices, list);
    list_hcal(&results->hcal, list);
    list_ecal(&results->ecal, list);
}
