// The steps of track finding and what they hand on. Each sizes its output by counting, scanning
// and then filling, so that no order and no cut-off depends on the schedule. A step that finds the
// queue failed leaves its count at 0.
#pragma once

#include "kernels/detector/beam.h"
#include "kernels/runtime/portable.h"
#include "kernels/tracks/tracks.h"

#define TRACK_THREADS 64

// The tracks that are looked for: from 0.5 GeV, and from the luminous region.
#define MOST_CURVATURE (GEV_PER_CM_OF_RADIUS / 0.5F)
#define MOST_IMPACT 0.15F
#define MOST_Z 14.0F

// A hit as pattern recognition sees it, from the beam line. Ordered by layer and bin of phi.
struct node {
    float x, y, z, r, phi;
    uint32_t hit;
};

// Two nodes that a track may join: a cell of the automaton.
struct doublet {
    uint32_t inner, outer;
};

// Those of tracks.h, as they stand for this event.
struct track_capacities {
    uint32_t hits_per_layer, partners, doublets_per_hit, doublets;
    uint32_t neighbours, tuplets_per_root, tuplets;
};

struct track_work {
    struct variant variant;
    struct track_capacities most;
    const struct pixel_hit *hits;
    uint32_t *overflows;     // as kernels note them
    uint32_t host_overflows; // as the host does
    uint32_t hit_count, node_count, doublet_count, tuplet_count;
    struct node *nodes;
    struct doublet *doublets; // ordered by outer node
    uint32_t *first_doublet;  // for each node and one more; those past doublet_count were left out
    struct tuplet *tuplets;
    struct track *candidates; // one for each tuplet
};

BEGIN_C_DECLARATIONS

void find_doublets(struct track_work *work, struct queue *queue, const struct pixel_hits *hits);
void find_tuplets(struct track_work *work, struct queue *queue);
void fit_tuplets(struct track_work *work, struct queue *queue);

// Turns `count` counts into offsets and waits for their total. A total above `most` is cut to it,
// and `overflow` is noted.
uint32_t wait_for_room(struct track_work *work, struct queue *queue, uint32_t *counts,
                       uint32_t count, uint32_t most, uint32_t overflow);

END_C_DECLARATIONS
