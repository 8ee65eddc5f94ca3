#include "kernels/pipeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pipeline {
    unsigned detectors;
    struct variant variant;
    struct allocator allocator;
    struct queue conditions_queue, cabling_queue;
    struct queue queues[PIPELINE_DETECTORS];

    struct pixel_device_conditions pixel_conditions;
    struct hcal_device_conditions hcal_conditions;
    const struct ecal_conditions *ecal_conditions;

    struct pixel_slot *cabling; // in pinned memory, from where each run uploads it
    bool is_cabled;

    struct pipeline_results results;
};

static const char *const detector_names[PIPELINE_DETECTORS] = {"pixel", "HCAL", "ECAL"};

static bool runs(const struct pipeline *pipeline, enum pipeline_detector detector)
{
    return pipeline->detectors & PIPELINE_BIT(detector);
}

static bool check_queue(const struct queue *queue, const char *name, struct pipeline_error *error)
{
    if (queue_good(queue))
        return true;
    error->cuda_error = queue->failure;
    snprintf(error->message, sizeof error->message, "%s surfaced on the %s stream (%s)",
             queue->failure, name, queue->failed_step);
    return false;
}

static bool check_queues(const struct pipeline *pipeline, struct pipeline_error *error)
{
    for (int detector = 0; detector < PIPELINE_DETECTORS; detector++)
        if (!check_queue(&pipeline->queues[detector], detector_names[detector], error))
            return false;
    return check_queue(&pipeline->cabling_queue, "cabling", error);
}

// Each is NULL where the defaults stand.
struct loaded_conditions {
    struct pixel_conditions *pixel;
    struct hcal_conditions *hcal;
};

// Reads all of the folder, whichever detectors run, so that it means the same to every target.
static bool load_conditions(const char *folder, struct loaded_conditions *loaded,
                            struct conditions_error *error)
{
    bool has_pixel = false;
    loaded->pixel = malloc(sizeof *loaded->pixel);
    if (!loaded->pixel)
        return conditions_fail(error, "out of host memory");
    if (!pixel_load_conditions(folder, loaded->pixel, &has_pixel, error) ||
        !hcal_load_conditions(folder, &loaded->hcal, error))
        return false;
    return has_pixel || loaded->hcal ||
           conditions_fail(error, "%s: holds no pixel cabling table and no HCAL electronics map",
                           folder);
}

static bool upload_conditions(struct pipeline *pipeline, const struct loaded_conditions *loaded,
                              struct pipeline_error *error)
{
    struct queue *queue = &pipeline->conditions_queue;
    const struct pixel_conditions *pixel = NULL;
    if (runs(pipeline, PIPELINE_PIXEL)) {
        pixel = loaded->pixel ? loaded->pixel : pixel_default_conditions();
        pipeline->pixel_conditions = pixel_upload_conditions(queue, pixel);
    }
    if (runs(pipeline, PIPELINE_HCAL))
        pipeline->hcal_conditions =
            hcal_upload_conditions(queue, loaded->hcal ? loaded->hcal : hcal_default_conditions());
    if (runs(pipeline, PIPELINE_ECAL))
        pipeline->ecal_conditions = ecal_upload_conditions(queue, ecal_default_conditions());

    // The other streams read what this one writes.
    queue_wait(queue);
    if (pixel && (pipeline->cabling = queue_stage(queue, sizeof pixel->slots)))
        memcpy(pipeline->cabling, pixel->slots, sizeof pixel->slots);
    return check_queue(queue, "conditions", error);
}

static bool prepare_conditions(struct pipeline *pipeline, const char *folder,
                               struct pipeline_error *error)
{
    struct loaded_conditions loaded = {0};
    struct conditions_error cause;
    bool good = !folder || load_conditions(folder, &loaded, &cause);
    if (!good) {
        error->cuda_error = NULL;
        snprintf(error->message, sizeof error->message, "%s", cause.message);
    }
    good = good && upload_conditions(pipeline, &loaded, error);
    free(loaded.pixel);
    free(loaded.hcal);
    return good;
}

struct pipeline *pipeline_open(const struct pipeline_settings *settings,
                               struct pipeline_error *error)
{
    struct pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline) {
        *error = (struct pipeline_error){.message = "out of host memory"};
        return NULL;
    }
    pipeline->detectors = settings->detectors;
    pipeline->variant.defects = pipeline->allocator.defects = settings->defects;
    queue_open(&pipeline->conditions_queue, &pipeline->allocator);
    queue_open(&pipeline->cabling_queue, &pipeline->allocator);
    for (int detector = 0; detector < PIPELINE_DETECTORS; detector++)
        queue_open(&pipeline->queues[detector], &pipeline->allocator);

    if (prepare_conditions(pipeline, settings->conditions_folder, error) &&
        check_queues(pipeline, error))
        return pipeline;
    pipeline_close(pipeline);
    return NULL;
}

void pipeline_shrink_capacities(struct pipeline *pipeline, uint32_t shift)
{
    pipeline->variant.capacity_shift = shift;
}

static void forget_event(struct pipeline *pipeline)
{
    for (int detector = 0; detector < PIPELINE_DETECTORS; detector++)
        queue_recycle(&pipeline->queues[detector]);
    pipeline->results = (struct pipeline_results){0};
}

// Conditions change between runs, and the first event of a run does not stall the host for them.
// Only the pixel cabling goes this way: all conditions are 4 MB, too much to copy for every input.
static bool upload_cabling(struct pipeline *pipeline)
{
    struct queue *queue = &pipeline->cabling_queue;
    queue_recycle(queue);
    pipeline->pixel_conditions.slots =
        QUEUE_UPLOAD(queue, struct pixel_slot, pipeline->cabling, PIXEL_SLOTS);
    if (!defect_on(pipeline->variant.defects, DEFECT_UNRECORDED_EVENT))
        queue_mark(queue);
    queue_follow(&pipeline->queues[PIPELINE_PIXEL], queue);
    return queue_good(queue);
}

bool pipeline_run(struct pipeline *pipeline, const struct quench_event *event,
                  struct pipeline_error *error)
{
    struct pipeline_results *results = &pipeline->results;
    struct queue *queues = pipeline->queues;
    struct variant variant = pipeline->variant;
    forget_event(pipeline);
    if (pipeline->cabling && !pipeline->is_cabled && !upload_cabling(pipeline))
        return check_queues(pipeline, error);

    if (runs(pipeline, PIPELINE_PIXEL))
        pixel_begin(&results->pixel, &queues[PIPELINE_PIXEL], &pipeline->pixel_conditions, event,
                    variant);
    if (runs(pipeline, PIPELINE_HCAL))
        hcal_begin(&results->hcal, &queues[PIPELINE_HCAL], &pipeline->hcal_conditions, event,
                   variant);
    if (runs(pipeline, PIPELINE_ECAL))
        ecal_begin(&results->ecal, &queues[PIPELINE_ECAL], pipeline->ecal_conditions, event,
                   variant);

    // A stage that fails leaves its error on its queue. The other detectors are finished all the
    // same, so that no work outlives the event.
    if (runs(pipeline, PIPELINE_PIXEL) && pixel_finish(&results->pixel) &&
        tracks_find(&results->tracks, &queues[PIPELINE_PIXEL], &results->pixel.hits, variant))
        vertices_find(&results->vertices, &queues[PIPELINE_PIXEL], &results->tracks, variant);
    if (runs(pipeline, PIPELINE_HCAL))
        hcal_finish(&results->hcal);
    if (runs(pipeline, PIPELINE_ECAL))
        ecal_finish(&results->ecal);

    // A stream that failed may not have waited for the cabling, so the next event starts over.
    pipeline->is_cabled = check_queues(pipeline, error);
    return pipeline->is_cabled;
}

const struct pipeline_results *pipeline_results(const struct pipeline *pipeline)
{
    return &pipeline->results;
}

void pipeline_reset(struct pipeline *pipeline)
{
    forget_event(pipeline);
    queue_recycle(&pipeline->cabling_queue);
    pipeline->is_cabled = false;
    allocator_trim(&pipeline->allocator);
}

void pipeline_close(struct pipeline *pipeline)
{
    if (!pipeline)
        return;
    for (int detector = 0; detector < PIPELINE_DETECTORS; detector++)
        queue_close(&pipeline->queues[detector]);
    queue_close(&pipeline->cabling_queue);
    queue_close(&pipeline->conditions_queue);
    allocator_trim(&pipeline->allocator);
    free(pipeline);
}
