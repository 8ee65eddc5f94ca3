#include "kernels/pipeline.h"

#include <stdio.h>
#include <stdlib.h>

struct pipeline {
    unsigned detectors;
    defect_set defects;
    struct allocator allocator;
    struct queue conditions_queue;
    struct queue queues[PIPELINE_DETECTORS];
};

static const char *const detector_names[PIPELINE_DETECTORS] = {"pixel", "HCAL", "ECAL"};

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

static void recycle_queues(struct pipeline *pipeline)
{
    for (int detector = 0; detector < PIPELINE_DETECTORS; detector++)
        queue_recycle(&pipeline->queues[detector]);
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

    if (check_queue(&pipeline->conditions_queue, "conditions", error) &&
        check_queues(pipeline, error))
        return pipeline;
    pipeline_close(pipeline);
    return NULL;
}

bool pipeline_run(struct pipeline *pipeline, const struct quench_event *event,
                  struct pipeline_error *error)
{
    (void)event;
    recycle_queues(pipeline);
    return check_queues(pipeline, error);
}

void pipeline_reset(struct pipeline *pipeline)
{
    recycle_queues(pipeline);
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
