// The whole reconstruction: raw data in, hits, clusters, tracks and vertices out.
#pragma once

#include "kernels/defects.h"
#include "kernels/detector/conditions_file.h"
#include "kernels/ecal/ecal.h"
#include "kernels/hcal/hcal.h"
#include "kernels/pixel/stage.h"
#include "kernels/vertices/vertices.h"

#include <quench/event.h>

// Tracks and vertices are part of the pixel detector's work.
enum pipeline_detector { PIPELINE_PIXEL, PIPELINE_HCAL, PIPELINE_ECAL, PIPELINE_DETECTORS };

#define PIPELINE_BIT(detector) (1U << (detector))
#define PIPELINE_ALL (PIPELINE_BIT(PIPELINE_DETECTORS) - 1)

struct pipeline_settings {
    unsigned detectors; // of PIPELINE_BIT
    defect_set defects;
    const char *conditions_folder; // NULL for the default conditions
};

struct pipeline_error {
    // The name of the CUDA error; NULL if the fault is not CUDA's, such as bad conditions.
    const char *cuda_error;
    // For a CUDA error, its name and where it surfaced, which need not be its cause.
    char message[sizeof(struct conditions_error)];
};

// Each stage's header says what it holds. The stages of a detector that is not run are zero.
struct pipeline_results {
    struct pixel_stage pixel;
    struct track_stage tracks;
    struct vertex_stage vertices;
    struct hcal_stage hcal;
    struct ecal_stage ecal;
};

struct pipeline;

// Loads the conditions and uploads them. A folder that holds no conditions at all is an error.
// NULL on failure.
struct pipeline *pipeline_open(const struct pipeline_settings *settings,
                               struct pipeline_error *error);

// From the next event on, each fixed capacity is divided by 2 to this power, down to its floor.
void pipeline_shrink_capacities(struct pipeline *pipeline, uint32_t shift);

// Reconstructs one event, the detectors side by side, and waits for all of them.
bool pipeline_run(struct pipeline *pipeline, const struct quench_event *event,
                  struct pipeline_error *error);

// Of the last event, if it succeeded. They last until the next event or reset.
const struct pipeline_results *pipeline_results(const struct pipeline *pipeline);

// Gives back every buffer of past events and empties the allocator's cache, also after a device
// fault, so that the next event meets the pipeline as the first did. It begins a new run,
// whose first event uploads the cabling again; the other conditions stay.
void pipeline_reset(struct pipeline *pipeline);

// Takes NULL too.
void pipeline_close(struct pipeline *pipeline);
