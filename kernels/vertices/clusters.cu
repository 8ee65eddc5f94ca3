// Clustering by density: each track follows its nearest denser neighbour, and a track that has
// none is the seed of a vertex.
#include "kernels/runtime/scan.h"
#include "kernels/vertices/steps.h"

// Neighbours are this close in cm, and in standard deviations.
#define NEIGHBOUR_DISTANCE 0.07F
#define NEIGHBOUR_SIGMAS 3.0F

// A seed has this many tracks around it, itself included.
#define SEED_DENSITY 2

// A vaguer track may join a vertex but draws no others to it, or it would bridge two.
#define CORE_MOST_VARIANCE (0.02F * 0.02F)

DEVICE bool neighbours(struct beam_track a, struct beam_track b)
{
    float distance = fabsf(a.z - b.z);
    return distance < NEIGHBOUR_DISTANCE &&
           distance * distance < NEIGHBOUR_SIGMAS * NEIGHBOUR_SIGMAS * (a.variance + b.variance);
}

KERNEL measure_density(struct vertex_work work, uint32_t *densities)
{
    uint32_t count = work.counts->tracks;
    FOR_EACH_IN_GRID (index, count) {
        struct beam_track track = work.tracks[index];
        uint32_t density = 0;
        for (uint32_t other = 0; other < count && track.variance < CORE_MOST_VARIANCE; other++)
            density += neighbours(track, work.tracks[other]);
        densities[index] = density;
    }
}

// Of equal densities the earlier counts as higher, so that following leaders always ends.
KERNEL choose_leaders(struct vertex_work work, const uint32_t *densities, uint32_t *leaders)
{
    uint32_t count = work.counts->tracks;
    FOR_EACH_IN_GRID (index, count) {
        struct beam_track track = work.tracks[index];
        uint32_t leader = index, density = densities[index];
        float nearest = NEIGHBOUR_DISTANCE;
        for (uint32_t other = 0; other < count; other++) {
            float distance = fabsf(work.tracks[other].z - track.z);
            if (distance >= nearest || densities[other] < SEED_DENSITY)
                continue;
            bool denser =
                densities[other] > density || (densities[other] == density && other < index);
            if (denser && neighbours(track, work.tracks[other])) {
                nearest = distance;
                leader = other;
            }
        }
        leaders[index] = leader;
    }
}

// One block.
KERNEL number_vertices(struct vertex_work work, const uint32_t *densities, const uint32_t *leaders,
                       uint32_t *numbers)
{
    uint32_t count = work.counts->tracks;
    FOR_EACH_IN_BLOCK (index, count)
        numbers[index] = leaders[index] == index && densities[index] >= SEED_DENSITY;
    uint32_t seeds = block_scan(numbers, count);
    if (threadIdx.x == 0)
        work.counts->vertices = seeds;

    FOR_EACH_IN_BLOCK (index, count) {
        uint32_t seed = index;
        while (leaders[seed] != seed)
            seed = leaders[seed];
        work.vertex_of[index] = densities[seed] >= SEED_DENSITY ? numbers[seed] : NO_VERTEX;
    }
}

void cluster_tracks(const struct vertex_work *work, struct queue *queue)
{
    uint32_t blocks = blocks_for(work->capacity, VERTEX_THREADS);
    uint32_t *densities = QUEUE_ARRAY(queue, uint32_t, work->capacity);
    uint32_t *leaders = QUEUE_ARRAY(queue, uint32_t, work->capacity);
    uint32_t *numbers = QUEUE_ARRAY(queue, uint32_t, work->capacity);
    LAUNCH(queue, measure_density, blocks, VERTEX_THREADS, *work, densities);
    LAUNCH(queue, choose_leaders, blocks, VERTEX_THREADS, *work, densities, leaders);
    LAUNCH(queue, number_vertices, 1, VERTEX_THREADS, *work, densities, leaders, numbers);
}
