// Finds the groups of pixels that touch by a side or a corner, a block of threads to each module.
// The module is sorted in shared memory, so nothing here depends on the order of its words.
#include "kernels/pixel/steps.h"
#include "kernels/runtime/scan.h"

// Of a pixel's eight neighbours, those that sort after it.
#define MOST_NEIGHBOURS 4

#define MOST_THREADS 256

// A module in shared memory.
struct sensor {
    uint32_t count, end_column;
    uint32_t keys[PIXEL_MODULE_CAPACITY];

    // A pixel of the same cluster that sorts no later; in the end, the cluster's number.
    uint32_t parents[PIXEL_MODULE_CAPACITY];
};

DEVICE uint32_t key_column(uint32_t key)
{
    return key_place(key) / PLACES_PER_COLUMN;
}

// Loads as many whole columns of an overfull module as fit.
DEVICE void load_truncated(struct sensor *sensor, const uint32_t *keys, uint32_t count,
                           uint32_t capacity)
{
    uint32_t *starts = sensor->parents;
    FOR_EACH_IN_BLOCK (column, PIXEL_COLUMNS + 1)
        starts[column] = 0;
    __syncthreads();
    FOR_EACH_IN_BLOCK (i, count)
        atomicAdd(&starts[key_column(keys[i])], 1U);
    block_scan(starts, PIXEL_COLUMNS + 1);
    FOR_EACH_IN_BLOCK (column, PIXEL_COLUMNS) {
        if (starts[column] <= capacity && starts[column + 1] > capacity) {
            sensor->end_column = column;
            sensor->count = starts[column];
        }
    }
    __syncthreads();
    FOR_EACH_IN_BLOCK (i, count)
        if (key_column(keys[i]) < sensor->end_column)
            sensor->keys[atomicAdd(&starts[key_column(keys[i])], 1U)] = keys[i];
}

DEVICE void load(struct sensor *sensor, const uint32_t *keys, uint32_t count, uint32_t capacity)
{
    if (count > capacity) {
        load_truncated(sensor, keys, count, capacity);
    } else {
        FOR_EACH_IN_BLOCK (i, count)
            sensor->keys[i] = keys[i];
        if (threadIdx.x == 0)
            sensor->count = count;
    }
    __syncthreads();
}

// A bitonic sort in which every comparison ascends, so that it needs no padding.
DEVICE void sort(uint32_t *keys, uint32_t count)
{
    for (uint32_t half = 1; half < count; half *= 2) {
        for (uint32_t stride = half; stride > 0; stride /= 2) {
            uint32_t flip = stride == half ? 2 * half - 1 : stride;
            FOR_EACH_IN_BLOCK (low, count) {
                uint32_t high = low ^ flip;
                if (high > low && high < count && keys[low] > keys[high]) {
                    uint32_t key = keys[low];
                    keys[low] = keys[high];
                    keys[high] = key;
                }
            }
            __syncthreads();
        }
    }
}

// Of several words for one pixel the first in sorted order counts, which has the highest ADC.
DEVICE bool is_repeat(const struct sensor *sensor, uint32_t i)
{
    return i > 0 && key_place(sensor->keys[i - 1]) == key_place(sensor->keys[i]);
}

// Appends the pixels after pixel `i` whose places are from `low` to `high`.
DEVICE uint32_t list_neighbours(const struct sensor *sensor, uint32_t i, uint32_t low,
                                uint32_t high, defect_set defects, uint32_t *neighbours,
                                uint32_t count)
{
    uint32_t other = i + 1;
    for (uint32_t end = sensor->count; other < end;) {
        uint32_t middle = (other + end) / 2;
        if (key_place(sensor->keys[middle]) < low)
            other = middle + 1;
        else
            end = middle;
    }
    for (; other < sensor->count && key_place(sensor->keys[other]) <= high; other++) {
        // The list has room for distinct pixels only.
        if (is_repeat(sensor, other) && !defect_on(defects, DEFECT_PIXEL_DUPLICATES))
            continue;
        assert(count < MOST_NEIGHBOURS);
        neighbours[count++] = other;
    }
    return count;
}

// Other threads are joining trees meanwhile, so even the reads are atomic. It halves the path.
DEVICE uint32_t find_root(uint32_t *parents, uint32_t i)
{
    for (uint32_t parent; (parent = atomicAdd(&parents[i], 0U)) != i;) {
        uint32_t grandparent = atomicAdd(&parents[parent], 0U);
        atomicMin(&parents[i], grandparent);
        i = grandparent;
    }
    return i;
}

// The later root goes under the earlier, so a cluster's root is its first pixel on any schedule.
DEVICE void join(uint32_t *parents, uint32_t a, uint32_t b)
{
    do {
        uint32_t root_a = find_root(parents, a), root_b = find_root(parents, b);
        a = min(root_a, root_b);
        b = max(root_a, root_b);
    } while (a != b && atomicCAS(&parents[b], b, a) != b);
}

DEVICE void connect(struct sensor *sensor, defect_set defects)
{
    FOR_EACH_IN_BLOCK (i, sensor->count)
        sensor->parents[i] = i;
    __syncthreads();
    FOR_EACH_IN_BLOCK (i, sensor->count) {
        if (is_repeat(sensor, i))
            continue;
        uint32_t place = key_place(sensor->keys[i]), beside = place + PLACES_PER_COLUMN;
        uint32_t neighbours[MOST_NEIGHBOURS];
        uint32_t count = list_neighbours(sensor, i, place + 1, place + 1, defects, neighbours, 0);
        count = list_neighbours(sensor, i, beside - 1, beside + 1, defects, neighbours, count);
        while (count > 0)
            join(sensor->parents, i, neighbours[--count]);
    }
    __syncthreads();
}

// One thread. Parents come first, so a single pass turns the trees into numbers.
DEVICE uint32_t number_clusters(struct sensor *sensor)
{
    uint32_t *parents = sensor->parents, clusters = 0;
    for (uint32_t i = 0; i < sensor->count; i++) {
        if (is_repeat(sensor, i))
            parents[i] = PIXEL_DIGI_REPEATED;
        else
            parents[i] = parents[i] == i ? clusters++ : parents[parents[i]];
    }
    return clusters;
}

// Later steps use a digi's cluster as an index, so what was cut off must say that it has none.
DEVICE void write_digis(const struct sensor *sensor, struct pixel_group group,
                        const struct pixel_buffers *buffers, defect_set defects)
{
    FOR_EACH_IN_BLOCK (i, group.count) {
        struct pixel_digi digi = {{(uint16_t)group.module, 0, 0, 0}, 0, PIXEL_DIGI_TRUNCATED};
        if (i < sensor->count) {
            digi.pixel = key_pixel(group.module, sensor->keys[i]);
            digi.cluster = sensor->parents[i];
        } else if (defect_on(defects, DEFECT_PIXEL_TRUNCATION)) {
            digi.cluster = group.first + i;
        }
        if (digi.cluster == PIXEL_DIGI_REPEATED)
            atomicAdd(&buffers->counts->repeated, 1U);
        buffers->digis[group.first + i] = digi;
    }
    if (threadIdx.x == 0 && sensor->count < group.count)
        atomicAdd(&buffers->counts->truncated, group.count - sensor->count);
}

KERNEL find_clusters(struct pixel_buffers buffers, uint32_t capacity, defect_set defects)
{
    __shared__ struct sensor sensor;
    struct pixel_group group = buffers.groups[blockIdx.x];
    load(&sensor, buffers.keys + group.first, group.count, capacity);
    sort(sensor.keys, sensor.count);
    connect(&sensor, defects);
    if (threadIdx.x == 0) {
        uint32_t clusters = number_clusters(&sensor);
        uint32_t clusters_already_in_module =
            atomicExch(&buffers.first_cluster[group.module], clusters);
        assert(clusters_already_in_module == 0);
        atomicAdd(&buffers.counts->clusters, clusters);
    }
    __syncthreads();
    write_digis(&sensor, group, &buffers, defects);
}

KERNEL calibrate_digis(struct pixel_digi *digis, uint32_t count, const struct pixel_gain *gains)
{
    FOR_EACH_IN_GRID (i, count) {
        if (!digi_is_valid(&digis[i]))
            continue;
        struct pixel_gain gain = gains[pixel_gain_index(digis[i].pixel)];
        // Fused by hand, so that every build rounds to the same electron.
        float electrons = fmaf(digis[i].pixel.adc, gain.slope, gain.offset);
        digis[i].charge = (uint32_t)fmaxf(electrons, PIXEL_LEAST_CHARGE);
    }
}

void pixel_cluster(struct pixel_stage *stage)
{
    struct queue *queue = stage->queue;
    struct pixel_buffers *device = &stage->device;
    uint32_t digis = stage->counts.digis, modules = stage->counts.modules;
    uint32_t capacity = capacity_shrunk(PIXEL_MODULE_CAPACITY, PIXEL_LEAST_MODULE_CAPACITY,
                                        stage->variant.capacity_shift);
    device->digis = QUEUE_ARRAY(queue, struct pixel_digi, digis);
    device->first_cluster = QUEUE_ZEROS(queue, uint32_t, PIXEL_MODULES + 1);
    LAUNCH(queue, find_clusters, modules, threads_for(digis / modules, MOST_THREADS), *device,
           capacity, stage->variant.defects);
    queue_scan(queue, device->first_cluster, PIXEL_MODULES);
    LAUNCH(queue, calibrate_digis, blocks_for(digis, PIXEL_THREADS), PIXEL_THREADS, device->digis,
           digis, stage->conditions.gains);
}
