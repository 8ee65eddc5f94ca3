// The vertex fit, a weighted mean, and the splitting of vertices that fit badly. One block each.
#include "kernels/vertices/steps.h"

// A vertex is tried as two above this chi-square for each degree of freedom, and stays two if the
// halves lie this many standard deviations apart.
#define SPLIT_CHI2 4.0F
#define SPLIT_SIGMAS 4.0F
#define SPLIT_LEAST_TRACKS 4
#define SPLIT_MOST_ROUNDS 20

static_assert(VERTICES_MOST_TRACKS <= 65536, "a member is 16 bits");

KERNEL fit_vertices(struct vertex_work work)
{
    uint32_t track_count = work.counts->tracks, vertex_count = work.counts->vertices;
    FOR_EACH_IN_BLOCK (index, vertex_count) {
        struct vertex empty = {0, 0, 0, 0, 0};
        work.vertices[index] = empty;
    }
    __syncthreads();

    FOR_EACH_IN_BLOCK (index, track_count) {
        if (work.vertex_of[index] == NO_VERTEX)
            continue;
        assert(work.vertex_of[index] < vertex_count);
        struct beam_track track = work.tracks[index];
        struct vertex *vertex = &work.vertices[work.vertex_of[index]];
        atomicAdd(&vertex->z, track.z / track.variance);
        atomicAdd(&vertex->weight, 1 / track.variance);
        atomicAdd(&vertex->sum_pt2, track.pt2);
        atomicAdd(&vertex->track_count, 1);
    }
    __syncthreads();

    FOR_EACH_IN_BLOCK (index, vertex_count) {
        struct vertex *vertex = &work.vertices[index];
        assert(vertex->weight > 0);
        vertex->z /= vertex->weight;
    }
    __syncthreads();

    FOR_EACH_IN_BLOCK (index, track_count) {
        if (work.vertex_of[index] == NO_VERTEX)
            continue;
        struct vertex *vertex = &work.vertices[work.vertex_of[index]];
        float distance = work.tracks[index].z - vertex->z;
        atomicAdd(&vertex->chi2, distance * distance / work.tracks[index].variance);
    }
}

// The tracks of the vertex in hand, each in its lower (0) or upper (1) half.
struct halves {
    uint32_t count;
    uint16_t members[VERTICES_MOST_TRACKS];
    uint8_t sides[VERTICES_MOST_TRACKS];
    float sums[2], weights[2]; // of z from the vertex
};

// One thread has emptied the list.
DEVICE void gather_members(const struct vertex_work *work, uint32_t vertex, struct halves *halves)
{
    __syncthreads();
    FOR_EACH_IN_BLOCK (index, work->counts->tracks) {
        if (work->vertex_of[index] != vertex)
            continue;
        uint32_t place = atomicAdd(&halves->count, 1);
        halves->members[place] = (uint16_t)index;
        halves->sides[place] = work->tracks[index].z > work->vertices[vertex].z;
    }
    __syncthreads();
}

DEVICE void weigh_halves(const struct vertex_work *work, float centre, struct halves *halves)
{
    FOR_EACH_IN_BLOCK (side, 2)
        halves->sums[side] = halves->weights[side] = 0;
    __syncthreads();
    FOR_EACH_IN_BLOCK (place, halves->count) {
        struct beam_track track = work->tracks[halves->members[place]];
        atomicAdd(&halves->sums[halves->sides[place]], (track.z - centre) / track.variance);
        atomicAdd(&halves->weights[halves->sides[place]], 1 / track.variance);
    }
    __syncthreads();
}

// Moves tracks to the nearer half until none moves. True, in every thread alike, if that leaves
// two distinct halves, each with tracks.
DEVICE bool separate_halves(const struct vertex_work *work, float centre, struct halves *halves)
{
    for (uint32_t round = 0; round < SPLIT_MOST_ROUNDS; round++) {
        weigh_halves(work, centre, halves);
        if (halves->weights[0] == 0 || halves->weights[1] == 0)
            return false;
        float low = halves->sums[0] / halves->weights[0],
              high = halves->sums[1] / halves->weights[1];
        float variance = 1 / halves->weights[0] + 1 / halves->weights[1];
        bool moved = false;
        FOR_EACH_IN_BLOCK (place, halves->count) {
            bool side = work->tracks[halves->members[place]].z - centre > (low + high) / 2;
            moved |= side != halves->sides[place];
            halves->sides[place] = side;
        }
        if (!__syncthreads_or(moved))
            return (high - low) * (high - low) > SPLIT_SIGMAS * SPLIT_SIGMAS * variance;
    }
    return false;
}

KERNEL split_vertices(struct vertex_work work, defect_set defects)
{
    __shared__ struct halves halves;
    uint32_t fitted = work.counts->vertices, total = fitted;
    __syncthreads(); // everyone has the count before it changes
    for (uint32_t index = 0; index < fitted; index++) {
        // The last thread is the likeliest to have had no track to move.
        if (threadIdx.x == blockDim.x - 1)
            halves.count = 0;
        struct vertex vertex = work.vertices[index];
        if (vertex.track_count < SPLIT_LEAST_TRACKS ||
            vertex.chi2 < SPLIT_CHI2 * (float)(vertex.track_count - 1))
            continue;
        gather_members(&work, index, &halves);
        if (separate_halves(&work, vertex.z, &halves)) {
            assert(total < work.capacity);
            FOR_EACH_IN_BLOCK (place, halves.count)
                if (halves.sides[place])
                    work.vertex_of[halves.members[place]] = total;
            total++;
        }
        // Or a fast thread would empty the list for the next vertex while slow ones still move
        // tracks by it, and could leave the new vertex with none.
        if (!defect_on(defects, DEFECT_VERTEX_BARRIER))
            __syncthreads();
    }
    if (threadIdx.x == 0)
        work.counts->vertices = total;
}

void refine_vertices(const struct vertex_work *work, struct queue *queue, defect_set defects)
{
    LAUNCH(queue, fit_vertices, 1, VERTEX_THREADS, *work);
    LAUNCH(queue, split_vertices, 1, VERTEX_THREADS, *work, defects);
    LAUNCH(queue, fit_vertices, 1, VERTEX_THREADS, *work);
}
