// From clusters to hits: sums over their digis, the charge cut, and a position for each survivor.
// The sums are of integers, so their order does not matter.
#include "kernels/pixel/steps.h"
#include "kernels/runtime/scan.h"

// A cluster needs more electrons than this.
#define INNERMOST_CHARGE_CUT 2000U
#define CHARGE_CUT 4000U

// In cm: the width that diffusion adds to a cluster, and the errors of a position that charge
// sharing gives along each local axis.
#define DIFFUSED_WIDTH 0.002F
#define SHARED_ERROR_X 0.0008F
#define SHARED_ERROR_Y 0.002F

// The part of a pixel's width within which a track leaves all its charge there.
#define UNSHARED_PART 0.75F

// The maximum that the hit-clamp defect restores.
#define FIXED_HITS (48U * 1024)
#define LEAST_FIXED_HITS 128U

// A cluster seen along one local axis: its first and last row or column, and the charge in each.
struct extent {
    uint32_t first, last;
    uint32_t first_charge, last_charge;
};

struct cluster {
    struct extent extents[2];
    uint32_t module, pixels, charge;
};

struct coordinate {
    float position, variance;
};

DEVICE uint32_t line_of(struct pixel pixel, int axis)
{
    return axis == LOCAL_X ? pixel.row : pixel.column;
}

DEVICE uint32_t cluster_of(const struct pixel_digi *digi, const uint32_t *first_cluster)
{
    uint32_t index = first_cluster[digi->pixel.module] + digi->cluster;
    assert(index < first_cluster[digi->pixel.module + 1]);
    return index;
}

KERNEL open_clusters(struct cluster *clusters, uint32_t count)
{
    struct cluster empty = {{{PIXEL_ROWS, 0, 0, 0}, {PIXEL_COLUMNS, 0, 0, 0}}, 0, 0, 0};
    FOR_EACH_IN_GRID (i, count)
        clusters[i] = empty;
}

KERNEL sum_clusters(struct pixel_buffers buffers, uint32_t digis, struct cluster *clusters)
{
    FOR_EACH_IN_GRID (i, digis) {
        struct pixel_digi digi = buffers.digis[i];
        if (!digi_is_valid(&digi))
            continue;
        struct cluster *cluster = &clusters[cluster_of(&digi, buffers.first_cluster)];
        if (atomicAdd(&cluster->pixels, 1U) == 0)
            cluster->module = digi.pixel.module;
        atomicAdd(&cluster->charge, digi.charge);
        for (int axis = LOCAL_X; axis <= LOCAL_Y; axis++) {
            atomicMin(&cluster->extents[axis].first, line_of(digi.pixel, axis));
            atomicMax(&cluster->extents[axis].last, line_of(digi.pixel, axis));
        }
    }
}

KERNEL sum_cluster_edges(struct pixel_buffers buffers, uint32_t digis, struct cluster *clusters)
{
    FOR_EACH_IN_GRID (i, digis) {
        struct pixel_digi digi = buffers.digis[i];
        if (!digi_is_valid(&digi))
            continue;
        struct cluster *cluster = &clusters[cluster_of(&digi, buffers.first_cluster)];
        for (int axis = LOCAL_X; axis <= LOCAL_Y; axis++) {
            struct extent *extent = &cluster->extents[axis];
            if (line_of(digi.pixel, axis) == extent->first)
                atomicAdd(&extent->first_charge, digi.charge);
            if (line_of(digi.pixel, axis) == extent->last)
                atomicAdd(&extent->last_charge, digi.charge);
        }
    }
}

KERNEL cut_on_charge(const struct cluster *clusters, uint32_t count, uint32_t *kept)
{
    FOR_EACH_IN_GRID (i, count) {
        assert(clusters[i].pixels > 0);
        bool innermost = pixel_layer_of(clusters[i].module) == 0;
        kept[i] = clusters[i].charge > (innermost ? INNERMOST_CHARGE_CUT : CHARGE_CUT);
    }
}

DEVICE float edge_of(int axis, uint32_t line)
{
    return axis == LOCAL_X ? pixel_row_edge(line) : pixel_column_edge(line);
}

// The inner rows or columns say nothing of where the track was. The path's two ends lie in the
// outer ones, which share what is left of its expected `length` as they share their charge.
DEVICE struct coordinate measure(struct extent extent, int axis, float length)
{
    float low = edge_of(axis, extent.first), high = edge_of(axis, extent.last + 1);
    float unshared = UNSHARED_PART * (high - low);
    struct coordinate result = {(low + high) / 2, unshared * unshared / 12};
    if (extent.first == extent.last)
        return result;

    float inner_low = edge_of(axis, extent.first + 1), inner_high = edge_of(axis, extent.last);
    float outer = (inner_low - low) + (high - inner_high), ends = length - (inner_high - inner_low);
    bool as_expected = ends > 0 && ends < outer;
    float imbalance = ((float)extent.last_charge - (float)extent.first_charge) /
                      (float)(extent.last_charge + extent.first_charge);
    float error = axis == LOCAL_X ? SHARED_ERROR_X : SHARED_ERROR_Y;
    result.position = (inner_low + inner_high + imbalance * (as_expected ? ends : outer / 2)) / 2;
    result.variance = error * error * (as_expected ? 1 : 2);
    return result;
}

DEVICE float dot(const float a[3], const float b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

DEVICE struct pixel_hit hit_of(const struct cluster *cluster, const struct pixel_frame *frame)
{
    const struct extent *rows = &cluster->extents[LOCAL_X], *columns = &cluster->extents[LOCAL_Y];
    float point[3] = {frame->centre[0], frame->centre[1], frame->centre[2]}, variances[2];

    // The track is taken to come straight from the centre of the detector.
    float depth = fabsf(dot(frame->centre, frame->axes[LOCAL_NORMAL]));
    for (int axis = LOCAL_X; axis <= LOCAL_Y; axis++) {
        struct extent extent = cluster->extents[axis];
        float offset = dot(frame->centre, frame->axes[axis]) + edge_of(axis, extent.last);
        float length = PIXEL_THICKNESS * fabsf(offset) / depth + DIFFUSED_WIDTH;
        struct coordinate local = measure(extent, axis, length);
        for (int i = 0; i < 3; i++)
            point[i] += local.position * frame->axes[axis][i];
        variances[axis] = local.variance;
    }

    struct pixel_hit hit;
    hit.x = point[0];
    hit.y = point[1];
    hit.z = point[2];
    hit.variance_phi = variances[LOCAL_X];
    hit.variance_along = variances[LOCAL_Y];
    hit.charge = cluster->charge;
    hit.module = (uint16_t)cluster->module;
    hit.pixels = (uint16_t)cluster->pixels;
    hit.rows = (uint16_t)(rows->last - rows->first + 1);
    hit.columns = (uint16_t)(columns->last - columns->first + 1);
    return hit;
}

KERNEL make_hits(struct pixel_buffers buffers, const struct cluster *clusters, uint32_t count,
                 const uint32_t *hits_before, uint32_t capacity, const struct pixel_frame *frames)
{
    FOR_EACH_IN_GRID (i, count) {
        uint32_t hit = hits_before[i];
        if (hits_before[i + 1] == hit)
            continue;
        assert(hit < capacity);
        buffers.hits[hit] = hit_of(&clusters[i], &frames[clusters[i].module]);
    }
    FOR_EACH_IN_GRID (layer, PIXEL_LAYERS + 1)
        buffers.counts->layer_start[layer] =
            hits_before[buffers.first_cluster[pixel_first_module(layer)]];
}

void pixel_make_hits(struct pixel_stage *stage)
{
    struct queue *queue = stage->queue;
    struct pixel_buffers *device = &stage->device;
    uint32_t digis = stage->counts.digis, digi_blocks = blocks_for(digis, PIXEL_THREADS);
    uint32_t count = stage->counts.clusters, blocks = blocks_for(count, PIXEL_THREADS);
    struct cluster *clusters = QUEUE_ARRAY(queue, struct cluster, count);
    uint32_t *hits_before = QUEUE_ARRAY(queue, uint32_t, count + 1);

    // Any cluster may become a hit, so hits have no limit of their own.
    uint32_t capacity = count;
    if (defect_on(stage->variant.defects, DEFECT_HIT_CLAMP))
        capacity = capacity_shrunk(FIXED_HITS, LEAST_FIXED_HITS, stage->variant.capacity_shift);
    device->hits = QUEUE_ARRAY(queue, struct pixel_hit, capacity);

    LAUNCH(queue, open_clusters, blocks, PIXEL_THREADS, clusters, count);
    LAUNCH(queue, sum_clusters, digi_blocks, PIXEL_THREADS, *device, digis, clusters);
    LAUNCH(queue, sum_cluster_edges, digi_blocks, PIXEL_THREADS, *device, digis, clusters);
    LAUNCH(queue, cut_on_charge, blocks, PIXEL_THREADS, clusters, count, hits_before);
    queue_scan(queue, hits_before, count);
    LAUNCH(queue, make_hits, blocks, PIXEL_THREADS, *device, clusters, count, hits_before, capacity,
           stage->conditions.frames);
}
