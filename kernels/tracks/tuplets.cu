// The cellular automaton. A doublet's neighbours are those that end where it starts and continue
// its helix. A root is nobody's neighbour, and each path from a root to its end is a tuplet.
#include "kernels/tracks/circle.h"
#include "kernels/tracks/steps.h"

// How far the middle of three hits may stray from a line in r and z: for the hits' own errors, in
// cm, and for scattering, in radians.
#define STRAY_BY_RESOLUTION 0.02F
#define STRAY_BY_SCATTERING 0.01F

// Three hits measure the circle less well than the whole track, on which the cuts proper fall.
#define TRIPLET_LEEWAY 1.5F

// The storage that the track-overflow defect restores.
#define FIXED_TUPLETS (32U * 1024)
#define LEAST_FIXED_TUPLETS 32U

struct cell {
    uint8_t count;
    uint8_t neighbours[TRACKS_MOST_NEIGHBOURS]; // places among the doublets that end at its start
};

static_assert(TRACKS_MOST_DOUBLETS_PER_HIT <= 256, "a neighbour is a byte");

DEVICE bool aligned_along_beam(const struct node *a, const struct node *b, const struct node *c)
{
    float r = c->r - a->r, z = c->z - a->z, inner_step = b->r - a->r;
    float area = inner_step * z - (b->z - a->z) * r;
    float stray = STRAY_BY_RESOLUTION + STRAY_BY_SCATTERING * inner_step * (r - inner_step) / r;
    return area * area < stray * stray * (r * r + z * z);
}

DEVICE bool comes_from_beam(const struct node *a, const struct node *b, const struct node *c)
{
    struct point first = point_at(a->x, a->y), last = point_at(c->x, c->y);
    float curvature = curvature_through(first, point_at(b->x, b->y), last);
    float impact = circle_offset(circle_between(first, last, curvature), point_at(0, 0));
    return fabsf(curvature) < TRIPLET_LEEWAY * MOST_CURVATURE &&
           fabsf(impact) < TRIPLET_LEEWAY * MOST_IMPACT;
}

// `continued` counts, for each doublet, those whose neighbour it is.
KERNEL connect_cells(struct track_work work, struct cell *cells, uint32_t *continued)
{
    FOR_EACH_IN_GRID (index, work.doublet_count) {
        struct doublet doublet = work.doublets[index];
        struct node middle = work.nodes[doublet.inner], last = work.nodes[doublet.outer];
        uint32_t begin = work.first_doublet[doublet.inner], count = 0;
        uint32_t end = work.first_doublet[doublet.inner + 1];
        assert(end <= index); // inner layers come first, so none of these was left out
        for (uint32_t other = begin; other < end; other++) {
            const struct node *first = &work.nodes[work.doublets[other].inner];
            if (!aligned_along_beam(first, &middle, &last) ||
                !comes_from_beam(first, &middle, &last))
                continue;
            if (count == work.most.neighbours) {
                atomicOr(work.overflows, OVERFLOW_NEIGHBOURS);
                break;
            }
            cells[index].neighbours[count++] = (uint8_t)(other - begin);
            atomicAdd(&continued[other], 1);
        }
        cells[index].count = (uint8_t)count;
    }
}

// `path` holds doublets from the outside in.
DEVICE void write_tuplet(struct tuplet *tuplet, const struct track_work *work, const uint32_t *path,
                         uint32_t length)
{
    tuplet->count = length + 1;
    for (uint32_t i = 0; i < length; i++)
        tuplet->hits[i] = work->nodes[work->doublets[path[length - 1 - i]].inner].hit;
    tuplet->hits[length] = work->nodes[work->doublets[path[0]].outer].hit;
    for (uint32_t i = length + 1; i < TRACK_MOST_HITS; i++)
        tuplet->hits[i] = 0;
}

// Goes depth first through up to `most` paths and gives their number. `found` may be NULL.
DEVICE uint32_t walk_from_root(const struct track_work *work, const struct cell *cells,
                               uint32_t root, uint32_t most, struct tuplet *found)
{
    uint32_t path[TRACK_MOST_HITS - 1], visited[TRACK_MOST_HITS - 1], length = 1, count = 0;
    path[0] = root;
    visited[0] = 0;
    while (length > 0 && count < most) {
        uint32_t top = length - 1;
        const struct cell *cell = &cells[path[top]];
        if (visited[top] < cell->count) {
            assert(length < TRACK_MOST_HITS - 1);
            uint32_t begin = work->first_doublet[work->doublets[path[top]].inner];
            path[length] = begin + cell->neighbours[visited[top]++];
            visited[length++] = 0;
            continue;
        }
        if (cell->count == 0 && found)
            write_tuplet(&found[count], work, path, length);
        count += cell->count == 0;
        length--;
    }
    return count;
}

KERNEL count_tuplets(struct track_work work, const struct cell *cells, const uint32_t *continued,
                     uint32_t *counts)
{
    FOR_EACH_IN_GRID (root, work.doublet_count) {
        uint32_t count = 0;
        if (!continued[root] && cells[root].count > 0)
            count = walk_from_root(&work, cells, root, work.most.tuplets_per_root + 1, NULL);
        if (count > work.most.tuplets_per_root)
            atomicOr(work.overflows, OVERFLOW_ROOT_TUPLETS);
        counts[root] = min(count, work.most.tuplets_per_root);
    }
}

KERNEL fill_tuplets(struct track_work work, const struct cell *cells, const uint32_t *first_tuplet)
{
    FOR_EACH_IN_GRID (root, work.doublet_count) {
        uint32_t first = first_tuplet[root], end = min(first_tuplet[root + 1], work.tuplet_count);
        if (first >= end)
            continue;
        uint32_t count = walk_from_root(&work, cells, root, end - first, &work.tuplets[first]);
        assert(count == end - first);
    }
}

void find_tuplets(struct track_work *work, struct queue *queue)
{
    uint32_t count = work->doublet_count, blocks = blocks_for(count, TRACK_THREADS);
    struct cell *cells = QUEUE_ARRAY(queue, struct cell, count);
    uint32_t *continued = QUEUE_ZEROS(queue, uint32_t, count);
    uint32_t *first_tuplet = QUEUE_ARRAY(queue, uint32_t, count + 1);
    LAUNCH(queue, connect_cells, blocks, TRACK_THREADS, *work, cells, continued);
    LAUNCH(queue, count_tuplets, blocks, TRACK_THREADS, *work, cells, continued, first_tuplet);

    bool unchecked = defect_on(work->variant.defects, DEFECT_TRACK_OVERFLOW);
    work->tuplet_count =
        wait_for_room(work, queue, first_tuplet, count, unchecked ? UINT32_MAX : work->most.tuplets,
                      OVERFLOW_TUPLETS);
    if (work->tuplet_count == 0)
        return;
    uint32_t room = unchecked ? capacity_shrunk(FIXED_TUPLETS, LEAST_FIXED_TUPLETS,
                                                work->variant.capacity_shift)
                              : work->tuplet_count;
    work->tuplets = QUEUE_ARRAY(queue, struct tuplet, room);
    LAUNCH(queue, fill_tuplets, blocks, TRACK_THREADS, *work, cells, first_tuplet);
}
