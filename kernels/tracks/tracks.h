// Tracks from pixel hits. Lengths are in cm. The same hits give the same tracks in the same order,
// whatever the schedule, and also when a capacity is reached.
#pragma once

#include "kernels/pixel/hits.h"
#include "kernels/runtime/queue.h"
#include "kernels/variant.h"

// The longest path through the layer pairs: three barrel layers and three disks.
#define TRACK_MOST_HITS 6

// Capacities. What lies beyond one is left out, and its bit of `overflows` is set.
#define TRACKS_MOST_HITS_PER_LAYER 16384U
#define TRACKS_MOST_PARTNERS 512U // hits of one inner layer that are tried with one outer hit
#define TRACKS_MOST_DOUBLETS_PER_HIT 192U
#define TRACKS_MOST_DOUBLETS (1U << 19)
#define TRACKS_MOST_NEIGHBOURS 15U // doublets that continue one doublet inwards
#define TRACKS_MOST_TUPLETS_PER_ROOT 64U
#define TRACKS_MOST_TUPLETS (1U << 17)

enum track_overflow {
    OVERFLOW_LAYER_HITS = 1,
    OVERFLOW_PARTNERS = 2,
    OVERFLOW_HIT_DOUBLETS = 4,
    OVERFLOW_DOUBLETS = 8,
    OVERFLOW_NEIGHBOURS = 16,
    OVERFLOW_ROOT_TUPLETS = 32,
    OVERFLOW_TUPLETS = 64,
};

// Indices of pixel hits, from the inside out. Unused places hold 0.
struct tuplet {
    uint32_t count;
    uint32_t hits[TRACK_MOST_HITS];
};

// A helix, described where it passes closest to the beam line.
struct track {
    struct tuplet tuplet;
    float curvature; // 1/cm, positive anticlockwise, which is a negative charge; 0 if straight
    float phi;
    float impact; // how far the beam lies to the left of the track
    float z;
    float cot_theta;
    float variance_curvature, variance_impact, variance_z;
    float chi2; // of circle and line together, for each of the 2 count - 5 degrees of freedom
};

struct track_stage {
    uint32_t doublet_count, tuplet_count, count;
    uint32_t overflows; // enum track_overflow
    const struct track *device_tracks;
    const struct track *tracks; // for the host; both last until the queue is recycled
};

// In GeV. A track too stiff to measure reads as `most`.
HOST_DEVICE float track_pt(float curvature, float most)
{
    float bend = curvature < 0 ? -curvature : curvature;
    return bend * most > GEV_PER_CM_OF_RADIUS ? GEV_PER_CM_OF_RADIUS / bend : most;
}

BEGIN_C_DECLARATIONS

// Runs on the queue that made the hits, and waits for it. False if the queue has failed.
bool tracks_find(struct track_stage *stage, struct queue *queue, const struct pixel_hits *hits,
                 struct variant variant);

END_C_DECLARATIONS
