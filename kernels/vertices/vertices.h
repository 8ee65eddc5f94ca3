// Primary vertices along the beam, from the tracks of four hits and more. Lengths are in cm.
#pragma once

#include "kernels/tracks/tracks.h"

// The only capacity: every vertex has a track of its own, so there are never more vertices.
#define VERTICES_MOST_TRACKS 4096U
#define VERTICES_LEAST_TRACKS 8U

struct vertex {
    float z;
    float weight; // the inverse of the variance of z
    float chi2;   // with track_count - 1 degrees of freedom
    float sum_pt2;
    uint32_t track_count;
};

struct vertex_stage {
    uint32_t count;
    bool overflow;                 // tracks beyond the capacity were left out
    const struct vertex *vertices; // for the host, by falling sum_pt2; until the queue is recycled
};

BEGIN_C_DECLARATIONS

// Runs on the queue that made the tracks, and waits for it. False if the queue has failed.
bool vertices_find(struct vertex_stage *stage, struct queue *queue,
                   const struct track_stage *tracks, struct variant variant);

END_C_DECLARATIONS
