// The steps of vertex finding and what they share. Counts stay on the device until the end.
#pragma once

#include "kernels/runtime/portable.h"
#include "kernels/vertices/vertices.h"

#define VERTEX_THREADS 64
#define NO_VERTEX 0xffffffffU

// A track where it meets the beam.
struct beam_track {
    float z, variance, pt2;
};

struct vertex_counts {
    uint32_t offered; // tracks good enough to use
    uint32_t tracks;  // those of them that there was room for
    uint32_t vertices;
};

// Each array has `capacity` places.
struct vertex_work {
    uint32_t capacity;
    struct vertex_counts *counts;
    struct beam_track *tracks;
    uint32_t *vertex_of; // for each track; or NO_VERTEX
    struct vertex *vertices;
};

BEGIN_C_DECLARATIONS

// Sets `vertex_of` and the number of vertices.
void cluster_tracks(const struct vertex_work *work, struct queue *queue);

// Fits the vertices, splits those that are really two, and fits again.
void refine_vertices(const struct vertex_work *work, struct queue *queue, defect_set defects);

END_C_DECLARATIONS
