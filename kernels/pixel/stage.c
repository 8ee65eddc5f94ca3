#include "kernels/pixel/steps.h"

#include <string.h>

struct pixel_device_conditions pixel_upload_conditions(struct queue *queue,
                                                       const struct pixel_conditions *conditions)
{
    return (struct pixel_device_conditions){
        .frames = queue_upload(queue, conditions->frames, sizeof conditions->frames),
        .slots = queue_upload(queue, conditions->slots, sizeof conditions->slots),
        .gains = queue_upload(queue, conditions->gains, sizeof conditions->gains),
    };
}

static void request_counts(struct pixel_stage *stage)
{
    stage->awaited_counts =
        QUEUE_DOWNLOAD(stage->queue, struct pixel_counts, stage->device.counts, 1);
}

static bool await_counts(struct pixel_stage *stage)
{
    if (!queue_wait(stage->queue))
        return false;
    stage->counts = *stage->awaited_counts;
    return true;
}

void pixel_begin(struct pixel_stage *stage, struct queue *queue,
                 const struct pixel_device_conditions *conditions, const struct quench_event *event,
                 struct variant variant)
{
    struct raw_data raw =
        raw_upload(queue, event, PIXEL_FIRST_FED, PIXEL_LAST_FED, variant.capacity_shift);
    *stage = (struct pixel_stage){.queue = queue,
                                  .variant = variant,
                                  .conditions = *conditions,
                                  .word_count = 2 * raw.word_count,
                                  .dropped_feds = raw.dropped_feds};
    stage->device.counts = QUEUE_ZEROS(queue, struct pixel_counts, 1);
    if (raw.fed_count) {
        pixel_unpack(stage, &raw);
        pixel_group_by_module(stage);
    }
    request_counts(stage);
}

bool pixel_finish(struct pixel_stage *stage)
{
    if (!await_counts(stage))
        return false;
    if (stage->counts.digis) {
        pixel_cluster(stage);
        request_counts(stage);
        if (!await_counts(stage))
            return false;
        pixel_make_hits(stage);
        request_counts(stage);
        if (!await_counts(stage))
            return false;
    }

    struct queue *queue = stage->queue;
    const struct pixel_buffers *device = &stage->device;
    const struct pixel_counts *counts = &stage->counts;
    stage->hits.hits = device->hits;
    memcpy(stage->hits.layer_start, counts->layer_start, sizeof counts->layer_start);
    stage->host_hits =
        QUEUE_DOWNLOAD(queue, struct pixel_hit, device->hits, counts->layer_start[PIXEL_LAYERS]);
    stage->digis = QUEUE_DOWNLOAD(queue, struct pixel_digi, device->digis, counts->digis);
    stage->errors = QUEUE_DOWNLOAD(queue, struct pixel_error, device->errors, counts->errors);
    return queue_wait(queue);
}
