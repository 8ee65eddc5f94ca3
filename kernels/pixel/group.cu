// Brings each module's pixels together, however the words were ordered: a counting sort.
//
// Each hit has a label, and hits of equal label form a group. The label is the module.
#include "kernels/pixel/steps.h"
#include "kernels/runtime/scan.h"

struct labels {
    uint32_t count;
    const uint32_t *runs_before; // for each word, if runs are the labels; otherwise NULL
    uint32_t *first_digi;        // sizes, and then their prefix sums
    uint32_t *group;             // whether it is in use, and then the prefix sums
    uint32_t *filled;            // how many of its keys are in place
};

DEVICE uint32_t label_of(const struct labels *labels, const struct pixel *words, uint32_t word)
{
    return labels->runs_before ? labels->runs_before[word + 1] - 1 : words[word].module;
}

// Marks each hit whose module is not that of the hit before it.
KERNEL mark_module_changes(const struct pixel *words, uint32_t count, uint32_t *changes)
{
    FOR_EACH_IN_GRID (word, count) {
        uint32_t module = words[word].module, previous = PIXEL_NO_MODULE;
        if (module != PIXEL_NO_MODULE)
            for (uint32_t i = word; i > 0 && previous == PIXEL_NO_MODULE; i--)
                previous = words[i - 1].module;
        changes[word] = module != previous;
    }
}

KERNEL count_pixels(const struct pixel *words, uint32_t count, struct labels labels)
{
    FOR_EACH_IN_GRID (word, count)
        if (words[word].module != PIXEL_NO_MODULE)
            atomicAdd(&labels.first_digi[label_of(&labels, words, word)], 1U);
}

// One block.
KERNEL place_groups(struct labels labels, struct pixel_counts *counts)
{
    FOR_EACH_IN_BLOCK (label, labels.count)
        labels.group[label] = labels.first_digi[label] > 0;
    uint32_t digis = block_scan(labels.first_digi, labels.count);
    uint32_t groups = block_scan(labels.group, labels.count);
    if (threadIdx.x == 0) {
        counts->digis = labels.first_digi[labels.count] = digis;
        counts->modules = groups;
    }
}

KERNEL fill_groups(uint32_t count, struct labels labels, struct pixel_buffers buffers)
{
    FOR_EACH_IN_GRID (word, count) {
        struct pixel pixel = buffers.words[word];
        if (pixel.module == PIXEL_NO_MODULE)
            continue;
        uint32_t label = label_of(&labels, buffers.words, word), first = labels.first_digi[label];
        struct pixel_group group = {pixel.module, first, labels.first_digi[label + 1] - first};
        uint32_t place = atomicAdd(&labels.filled[label], 1U);
        assert(place < group.count);
        buffers.keys[first + place] = key_of(pixel);
        if (place == 0)
            buffers.groups[labels.group[label]] = group;
    }
}

// The defect: every change of module in the order of the words is taken for a new module.
static void label_by_runs(struct pixel_stage *stage, struct labels *labels)
{
    uint32_t count = stage->word_count;
    uint32_t *changes = QUEUE_ARRAY(stage->queue, uint32_t, count + 1);
    LAUNCH(stage->queue, mark_module_changes, blocks_for(count, PIXEL_THREADS), PIXEL_THREADS,
           stage->device.words, count, changes);
    queue_scan(stage->queue, changes, count);
    labels->count = count;
    labels->runs_before = changes;
}

void pixel_group_by_module(struct pixel_stage *stage)
{
    struct queue *queue = stage->queue;
    struct pixel_buffers *device = &stage->device;
    struct labels labels = {PIXEL_MODULES, NULL, NULL, NULL, NULL};
    if (defect_on(stage->variant.defects, DEFECT_PIXEL_SPLIT_MODULE))
        label_by_runs(stage, &labels);

    uint32_t count = stage->word_count, blocks = blocks_for(count, PIXEL_THREADS);
    labels.first_digi = QUEUE_ZEROS(queue, uint32_t, labels.count + 1);
    labels.filled = QUEUE_ZEROS(queue, uint32_t, labels.count);
    labels.group = QUEUE_ARRAY(queue, uint32_t, labels.count);
    device->groups = QUEUE_ARRAY(queue, struct pixel_group, labels.count);
    device->keys = QUEUE_ARRAY(queue, uint32_t, count);
    LAUNCH(queue, count_pixels, blocks, PIXEL_THREADS, device->words, count, labels);
    LAUNCH(queue, place_groups, 1, PIXEL_THREADS, labels, device->counts);
    LAUNCH(queue, fill_groups, blocks, PIXEL_THREADS, count, labels, *device);
}
