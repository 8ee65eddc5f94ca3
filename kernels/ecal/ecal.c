#include "kernels/ecal/ecal.h"

#include "kernels/ecal/steps.h"

const struct ecal_conditions *ecal_upload_conditions(struct queue *queue,
                                                     const struct ecal_conditions *conditions)
{
    return QUEUE_UPLOAD(queue, struct ecal_conditions, conditions, 1);
}

void ecal_begin(struct ecal_stage *stage, struct queue *queue,
                const struct ecal_conditions *device_conditions, const struct quench_event *event,
                struct variant variant)
{
    struct raw_data raw =
        raw_upload(queue, event, ECAL_FED_OF(1), ECAL_FED_OF(ECAL_DCCS), variant.capacity_shift);
    *stage = (struct ecal_stage){
        .dropped_feds = raw.dropped_feds, .queue = queue, .conditions = device_conditions};

    // Cleared here and not by the unpacker, which does not run when ECAL is absent.
    bool cleared = raw.fed_count || !defect_on(variant.defects, DEFECT_ECAL_EMPTY_COUNT);
    stage->device_counts = cleared ? QUEUE_ZEROS(queue, struct ecal_counts, 1)
                                   : QUEUE_ARRAY(queue, struct ecal_counts, 1);
    if (raw.fed_count)
        stage->device_digis = ecal_unpack(queue, &raw, variant.defects, stage->device_counts);
    stage->awaited_counts = QUEUE_DOWNLOAD(queue, struct ecal_counts, stage->device_counts, 1);
}

static bool await_counts(struct ecal_stage *stage)
{
    if (!queue_wait(stage->queue))
        return false;
    stage->counts = *stage->awaited_counts;
    return true;
}

bool ecal_finish(struct ecal_stage *stage)
{
    struct queue *queue = stage->queue;
    if (!await_counts(stage))
        return false;
    uint32_t digi_count = stage->counts.digis;
    if (!digi_count)
        return true;

    const struct ecal_hit *hits = ecal_reconstruct(queue, stage->conditions, stage->device_digis,
                                                   digi_count, stage->device_counts);
    stage->digis = QUEUE_DOWNLOAD(queue, struct ecal_digi, stage->device_digis, digi_count);
    stage->awaited_counts = QUEUE_DOWNLOAD(queue, struct ecal_counts, stage->device_counts, 1);
    if (!await_counts(stage))
        return false;
    stage->hits = QUEUE_DOWNLOAD(queue, struct ecal_hit, hits, stage->counts.hits);
    return queue_wait(queue);
}
