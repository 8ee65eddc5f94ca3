#include "kernels/pipeline.h"

#include <stdio.h>
#include <stdlib.h>

struct pipeline {
    unsigned detectors;
    defect_set defects;
    struct allocator allocator;
    struct queue conditions_queue;
    struct queue queues[PIPELINE_DETECTORS];

    const struct ecal_conditions *ecal_conditions;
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
    return true;
}

static bool prepare_conditions(struct pipeline *pipeline, struct pipeline_error *error)
{
    struct queue *queue = &pipeline->conditions_queue;
    if (runs(pipeline, PIPELINE_ECAL))
        pipeline->ecal_conditions = ecal_upload_conditions(queue, ecal_default_conditions());

    // The other streams read what this one wrote.
    queue_wait(queue);
    return check_queue(queue, "conditions", error);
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
    pipeline->defects = settings->defects;
    queue_open(&pipeline->conditions_queue, &pipeline->allocator);
    for (int detector = 0; detector < PIPELINE_DETECTORS; detector++)
        queue_open(&pipeline->queues[detector], &pipeline->allocator);

    if (prepare_conditions(pipeline, error) && check_queues(pipeline, error))
        return pipeline;
    pipeline_close(pipeline);
    return NULL;
}

static void forget_event(struct pipeline *pipeline)
{
    for (int detector = 0; detector < PIPELINE_DETECTORS; detector++)
        queue_recycle(&pipeline->queues[detector]);
    pipeline->results = (struct pipeline_results){0};
}

bool pipeline_run(struct pipeline *pipeline, const struct quench_event *event,
                  struct pipeline_error *error)
{
    struct pipeline_results *results = &pipeline->results;
    struct queue *queues = pipeline->queues;
    forget_event(pipeline);

    if (runs(pipeline, PIPELINE_ECAL))
        ecal_begin(&results->ecal, &queues[PIPELINE_ECAL], pipeline->ecal_conditions, event,
                   pipeline->defects);

    // A stage that fails leaves its error on its queue.
    if (runs(pipeline, PIPELINE_ECAL))
        ecal_finish(&results->ecal);
    return check_queues(pipeline, error);
}

const struct pipeline_results *pipeline_results(const struct pipeline *pipeline)
{
    return &pipeline->results;
}

void pipeline_reset(struct pipeline *pipeline)
{
    forget_event(pipeline);
    allocator_trim(&pipeline->allocator);
}

void pipeline_close(struct pipeline *pipeline)
{
    if (!pipeline)
        return;
    for (int detector = 0; detector < PIPELINE_DETECTORS; detector++)
        queue_close(&pipeline->queues[detector]);
    queue_close(&pipeline->conditions_queue);
    allocator_trim(&pipeline->allocator);
    free(pipeline);
}
