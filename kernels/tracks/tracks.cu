// The order of the steps, and the last of them: quality cuts and the removal of duplicates.
#include "kernels/runtime/scan.h"
#include "kernels/tracks/steps.h"

#include <string.h>

#define MOST_CHI2 8.0F

// Three hits line up by chance far more often than four, so they must also point at the beam.
#define TRIPLET_MOST_CHI2 5.0F
#define TRIPLET_MOST_IMPACT_SIGMAS 3.0F

// A candidate's rank, lowest best:  31:30 hits short of the most | 29:17 chi-square | 16:0 index
#define RANK_CHI2_STEPS (1U << 13)
#define UNRANKED 0xffffffffU

static_assert((TRACKS_MOST_TUPLETS - 1) >> 17 == 0 && TRACK_MOST_HITS - 3 < 4, "a rank has room");

DEVICE bool good_quality(const struct track *track)
{
    float most_impact2 =
        TRIPLET_MOST_IMPACT_SIGMAS * TRIPLET_MOST_IMPACT_SIGMAS * track->variance_impact;
    if (track->tuplet.count == 3 &&
        !(track->chi2 < TRIPLET_MOST_CHI2 && track->impact * track->impact < most_impact2))
        return false;
    return track->chi2 < MOST_CHI2 && fabsf(track->curvature) < MOST_CURVATURE &&
           fabsf(track->impact) < MOST_IMPACT && fabsf(track->z) < MOST_Z;
}

DEVICE uint32_t rank_of(const struct track *track, uint32_t index)
{
    if (!good_quality(track))
        return UNRANKED;
    uint32_t chi2 = (uint32_t)(track->chi2 / MOST_CHI2 * (RANK_CHI2_STEPS - 2));
    return (TRACK_MOST_HITS - track->tuplet.count) << 30 | chi2 << 17 | index;
}

// Each hit goes to the best of the candidates that use it.
KERNEL claim_hits(struct track_work work, uint32_t *owners)
{
    FOR_EACH_IN_GRID (index, work.tuplet_count) {
        const struct track *track = &work.candidates[index];
        uint32_t rank = rank_of(track, index);
        for (uint32_t i = 0; rank != UNRANKED && i < track->tuplet.count; i++)
            atomicMin(&owners[track->tuplet.hits[i]], rank);
    }
}

// A candidate is a duplicate if it lost half its hits, rounded down.
KERNEL reject_duplicates(struct track_work work, const uint32_t *owners, uint32_t *kept)
{
    FOR_EACH_IN_GRID (index, work.tuplet_count) {
        const struct track *track = &work.candidates[index];
        uint32_t rank = rank_of(track, index), lost = 0;
        for (uint32_t i = 0; i < track->tuplet.count; i++)
            lost += owners[track->tuplet.hits[i]] != rank;
        kept[index] = rank != UNRANKED && lost < track->tuplet.count / 2;
    }
}

KERNEL pack_tracks(struct track_work work, const uint32_t *places, struct track *tracks)
{
    FOR_EACH_IN_GRID (index, work.tuplet_count)
        if (places[index + 1] > places[index])
            tracks[places[index]] = work.candidates[index];
}

uint32_t wait_for_room(struct track_work *work, struct queue *queue, uint32_t *counts,
                       uint32_t count, uint32_t most, uint32_t overflow)
{
    if (!queue_good(queue))
        return 0;
    queue_scan(queue, counts, count);
    const uint32_t *total = QUEUE_DOWNLOAD(queue, uint32_t, counts + count, 1);
    if (!queue_wait(queue))
        return 0;
    if (*total > most)
        work->host_overflows |= overflow;
    return min(*total, most);
}

static void select_tracks(struct track_stage *stage, struct track_work *work, struct queue *queue)
{
    uint32_t count = work->tuplet_count, blocks = blocks_for(count, TRACK_THREADS);
    uint32_t *owners =
        (uint32_t *)queue_allocate_filled(queue, 0xff, sizeof *owners * work->hit_count);
    uint32_t *places = QUEUE_ARRAY(queue, uint32_t, count + 1);
    LAUNCH(queue, claim_hits, blocks, TRACK_THREADS, *work, owners);
    LAUNCH(queue, reject_duplicates, blocks, TRACK_THREADS, *work, owners, places);

    stage->count = wait_for_room(work, queue, places, count, count, 0);
    if (stage->count == 0)
        return;
    struct track *tracks = QUEUE_ARRAY(queue, struct track, stage->count);
    LAUNCH(queue, pack_tracks, blocks, TRACK_THREADS, *work, places, tracks);
    stage->device_tracks = tracks;
    stage->tracks = QUEUE_DOWNLOAD(queue, struct track, tracks, stage->count);
}

static struct track_capacities capacities_at(uint32_t shift)
{
    struct track_capacities most;
    most.hits_per_layer = capacity_shrunk(TRACKS_MOST_HITS_PER_LAYER, 64, shift);
    most.partners = capacity_shrunk(TRACKS_MOST_PARTNERS, 8, shift);
    most.doublets_per_hit = capacity_shrunk(TRACKS_MOST_DOUBLETS_PER_HIT, 6, shift);
    most.doublets = capacity_shrunk(TRACKS_MOST_DOUBLETS, 256, shift);
    most.neighbours = capacity_shrunk(TRACKS_MOST_NEIGHBOURS, 2, shift);
    most.tuplets_per_root = capacity_shrunk(TRACKS_MOST_TUPLETS_PER_ROOT, 2, shift);
    most.tuplets = capacity_shrunk(TRACKS_MOST_TUPLETS, 32, shift);
    return most;
}

bool tracks_find(struct track_stage *stage, struct queue *queue, const struct pixel_hits *hits,
                 struct variant variant)
{
    struct track_work work;
    memset(&work, 0, sizeof work);
    memset(stage, 0, sizeof *stage);
    work.variant = variant;
    work.most = capacities_at(variant.capacity_shift);
    work.hits = hits->hits;
    work.hit_count = hits->layer_start[PIXEL_LAYERS];
    if (work.hit_count == 0)
        return queue_good(queue);

    work.overflows = QUEUE_ZEROS(queue, uint32_t, 1);
    find_doublets(&work, queue, hits);
    if (work.doublet_count > 0)
        find_tuplets(&work, queue);
    if (work.tuplet_count > 0) {
        fit_tuplets(&work, queue);
        select_tracks(stage, &work, queue);
    }
    const uint32_t *overflows = QUEUE_DOWNLOAD(queue, uint32_t, work.overflows, 1);
    if (!queue_wait(queue)) {
        stage->count = 0;
        return false;
    }
    stage->doublet_count = work.doublet_count;
    stage->tuplet_count = work.tuplet_count;
    stage->overflows = *overflows | work.host_overflows;
    return true;
}
