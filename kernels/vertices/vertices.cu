// The order of the steps, with the first and the last: choosing tracks and sorting vertices.
#include "kernels/runtime/scan.h"
#include "kernels/vertices/steps.h"

#include <string.h>

#define LEAST_HITS 4

// So that one track, mismeasured as nearly straight, does not decide which vertex comes first.
#define MOST_PT 75.0F

// One block.
KERNEL load_tracks(struct vertex_work work, const struct track *tracks, uint32_t count,
                   uint32_t *places)
{
    FOR_EACH_IN_BLOCK (index, count)
        places[index] = tracks[index].tuplet.count >= LEAST_HITS;
    uint32_t offered = block_scan(places, count);
    if (threadIdx.x == 0) {
        work.counts->offered = offered;
        work.counts->tracks = min(offered, work.capacity);
    }
    FOR_EACH_IN_BLOCK (index, count) {
        const struct track *track = &tracks[index];
        if (track->tuplet.count < LEAST_HITS || places[index] >= work.capacity)
            continue;
        assert(track->variance_z > 0);
        float pt = track_pt(track->curvature, MOST_PT);
        struct beam_track loaded = {track->z, track->variance_z, pt * pt};
        work.tracks[places[index]] = loaded;
    }
}

KERNEL sort_vertices(struct vertex_work work, struct vertex *sorted)
{
    uint32_t count = work.counts->vertices;
    FOR_EACH_IN_GRID (index, count) {
        float own = work.vertices[index].sum_pt2;
        uint32_t place = 0;
        for (uint32_t other = 0; other < count; other++) {
            float theirs = work.vertices[other].sum_pt2;
            place += theirs > own || (theirs == own && other < index);
        }
        sorted[place] = work.vertices[index];
    }
}

bool vertices_find(struct vertex_stage *stage, struct queue *queue,
                   const struct track_stage *tracks, struct variant variant)
{
    memset(stage, 0, sizeof *stage);
    if (tracks->count == 0)
        return queue_good(queue);

    uint32_t most =
        capacity_shrunk(VERTICES_MOST_TRACKS, VERTICES_LEAST_TRACKS, variant.capacity_shift);
    uint32_t capacity = min(tracks->count, most);
    struct vertex_work work;
    work.capacity = capacity;
    work.counts = QUEUE_ARRAY(queue, struct vertex_counts, 1);
    work.tracks = QUEUE_ARRAY(queue, struct beam_track, capacity);
    work.vertex_of = QUEUE_ARRAY(queue, uint32_t, capacity);
    work.vertices = QUEUE_ARRAY(queue, struct vertex, capacity);
    uint32_t *places = QUEUE_ARRAY(queue, uint32_t, tracks->count);
    struct vertex *sorted = QUEUE_ZEROS(queue, struct vertex, capacity);

    LAUNCH(queue, load_tracks, 1, VERTEX_THREADS, work, tracks->device_tracks, tracks->count,
           places);
    cluster_tracks(&work, queue);
    refine_vertices(&work, queue, variant.defects);
    LAUNCH(queue, sort_vertices, blocks_for(capacity, VERTEX_THREADS), VERTEX_THREADS, work,
           sorted);

    const struct vertex_counts *counts =
        QUEUE_DOWNLOAD(queue, struct vertex_counts, work.counts, 1);
    stage->vertices = QUEUE_DOWNLOAD(queue, struct vertex, sorted, capacity);
    if (!queue_wait(queue))
        return false;
    stage->count = counts->vertices;
    stage->overflow = counts->offered > counts->tracks;
    return true;
}
