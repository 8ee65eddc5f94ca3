#include "kernels/hcal/steps.h"

struct hcal_device_conditions hcal_upload_conditions(struct queue *queue,
                                                     const struct hcal_conditions *conditions)
{
    struct hcal_device_conditions device;
    device.cells = QUEUE_UPLOAD(queue, struct hcal_cell, conditions->cells, HCAL_CELLS);
    device.cell_at_address =
        QUEUE_UPLOAD(queue, uint16_t, conditions->cell_at_address, HCAL_ADDRESSES);
    device.pulse_shape = QUEUE_UPLOAD(queue, float, conditions->pulse_shape, HCAL_PULSE_SAMPLES);
    return device;
}

static const struct hcal_counts *download_counts(const struct hcal_stage *stage)
{
    return QUEUE_DOWNLOAD(stage->queue, struct hcal_counts, stage->device_counts, 1);
}

static bool await_counts(struct hcal_stage *stage, const struct hcal_counts *counts)
{
    if (!queue_wait(stage->queue))
        return false;
    stage->counts = *counts;
    return true;
}

void hcal_begin(struct hcal_stage *stage, struct queue *queue,
                const struct hcal_device_conditions *conditions, const struct quench_event *event,
                struct variant variant)
{
    *stage = (struct hcal_stage){.queue = queue, .conditions = *conditions, .variant = variant};
    struct raw_data raw =
        raw_upload(queue, event, HCAL_FIRST_FED, HCAL_LAST_FED, variant.capacity_shift);
    stage->dropped_feds = raw.dropped_feds;
    stage->device_counts = QUEUE_ZEROS(queue, struct hcal_counts, 1);
    if (raw.fed_count) {
        struct hcal_digis digis = hcal_unpack(stage, &raw);
        hcal_make_hits(stage, &digis);
    }
    stage->early_counts = download_counts(stage);
}

bool hcal_finish(struct hcal_stage *stage)
{
    struct queue *queue = stage->queue;
    if (!await_counts(stage, stage->early_counts))
        return false;
    // The grids below are sized from the counts, and a launch of no blocks is an error.
    if (!stage->counts.hits && !defect_on(stage->variant.defects, DEFECT_ZERO_BLOCKS))
        return true;

    struct hcal_topology topology = hcal_find_groups(stage);
    const struct hcal_totals *totals =
        QUEUE_DOWNLOAD(queue, struct hcal_totals, topology.totals, 1);
    stage->hits = QUEUE_DOWNLOAD(queue, struct hcal_hit, stage->device_hits, stage->counts.hits);
    if (!await_counts(stage, download_counts(stage)))
        return false;
    if (!stage->counts.clusters)
        return true;

    const struct hcal_cluster *clusters = hcal_make_clusters(stage, &topology, *totals);
    stage->clusters = QUEUE_DOWNLOAD(queue, struct hcal_cluster, clusters, stage->counts.clusters);
    return await_counts(stage, download_counts(stage));
}
