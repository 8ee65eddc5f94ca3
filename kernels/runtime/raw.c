#include "kernels/runtime/raw.h"

#include "kernels/runtime/capacity.h"

#include <string.h>

#define WORD sizeof(uint64_t)

struct selection {
    uint32_t first, last; // ids
    uint32_t most_feds, most_words;
};

// Counts what fits. Given somewhere to put it, it also copies it.
static struct raw_data gather(const struct quench_event *event, struct selection selection,
                              struct raw_fed *feds, uint64_t *words)
{
    struct raw_data raw = {0};
    for (size_t i = 0; i < event->fed_count; i++) {
        const struct quench_fed *fed = &event->feds[i];
        if (fed->id < selection.first || fed->id > selection.last || !fed->size)
            continue;
        if (raw.fed_count == selection.most_feds ||
            fed->size > (selection.most_words - raw.word_count) * WORD) {
            raw.dropped_feds++;
            continue;
        }
        uint32_t padded = (uint32_t)((fed->size + WORD - 1) / WORD);
        if (feds) {
            feds[raw.fed_count] = (struct raw_fed){.id = fed->id,
                                                   .offset = raw.word_count,
                                                   .words = (uint32_t)(fed->size / WORD),
                                                   .size = (uint32_t)fed->size};
            words[raw.word_count + padded - 1] = 0;
            memcpy(words + raw.word_count, fed->bytes, fed->size);
        }
        raw.fed_count++;
        raw.word_count += padded;
    }
    return raw;
}

struct raw_data raw_upload(struct queue *queue, const struct quench_event *event, uint32_t first,
                           uint32_t last, uint32_t capacity_shift)
{
    struct selection selection = {first, last,
                                  capacity_shrunk(RAW_MOST_FEDS, RAW_LEAST_FEDS, capacity_shift),
                                  capacity_shrunk(RAW_MOST_WORDS, RAW_LEAST_WORDS, capacity_shift)};

    // The table goes first, so that a read past the last FED also leaves the allocation.
    struct raw_data raw = gather(event, selection, NULL, NULL);
    size_t size = raw.fed_count * sizeof(struct raw_fed) + raw.word_count * WORD;
    struct raw_fed *staged = queue_stage(queue, size);
    if (!staged)
        return (struct raw_data){0};
    raw = gather(event, selection, staged, (uint64_t *)(staged + raw.fed_count));
    raw.feds = queue_upload(queue, staged, size);
    queue_release(queue, staged);
    if (!queue_good(queue))
        return (struct raw_data){0};
    raw.words = (const uint64_t *)(raw.feds + raw.fed_count);
    return raw;
}
