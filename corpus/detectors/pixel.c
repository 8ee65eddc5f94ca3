#include "corpus/detectors/pixel.h"

#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/fed.h"

#include <stdlib.h>

#define DATA_WORD 4

void pixel_list_add(struct pixel_list *list, struct pixel pixel)
{
    *APPEND(list->pixels, list->count) = pixel;
}

void pixel_list_free(struct pixel_list *list)
{
    free(list->pixels);
    *list = (struct pixel_list){0};
}

static struct pixel_word decode_word(const struct pixel_conditions *conditions, uint32_t fed,
                                     uint32_t raw)
{
    struct pixel_word word = {.pixel.module = PIXEL_NO_MODULE, .raw = raw};
    uint32_t link = pixel_word_link(raw), roc = pixel_word_roc(raw);
    if (pixel_is_link(link) && pixel_is_roc(roc)) {
        struct pixel_slot slot = conditions->slots[pixel_slot_index(fed, link, roc)];
        if (slot.module != PIXEL_NO_MODULE)
            pixel_read_word(slot, raw, &word.pixel);
    }
    return word;
}

bool pixel_decode(const struct pixel_conditions *conditions, const struct fed *fed,
                  struct pixel_fed *decoded)
{
    const struct buffer *block = &fed->block;
    *decoded = (struct pixel_fed){.id = fed->id};
    if (!pixel_is_fed(fed->id) || block->size < 2 * FED_WORD || block->size % FED_WORD)
        return false;
    size_t end = block->size - FED_WORD;
    decoded->header = load_le64(block->bytes);
    decoded->trailer = load_le64(block->bytes + end);
    if (end > FED_WORD && load_le32(block->bytes + end - DATA_WORD) == PIXEL_FILLER_WORD)
        end -= DATA_WORD;
    for (size_t offset = FED_WORD; offset < end; offset += DATA_WORD)
        *APPEND(decoded->words, decoded->count) =
            decode_word(conditions, fed->id, load_le32(block->bytes + offset));
    return true;
}

static struct pixel_channel channel_of(const struct pixel_conditions *conditions,
                                       struct pixel pixel)
{
    if (pixel.module >= PIXEL_MODULES || pixel.row >= PIXEL_ROWS || pixel.column >= PIXEL_COLUMNS ||
        pixel.adc > PIXEL_FULL_SCALE)
        return (struct pixel_channel){0};
    return conditions->channels[pixel.module][pixel_roc_of(pixel)];
}

void pixel_encode(const struct pixel_conditions *conditions, const struct pixel_fed *decoded,
                  struct buffer *block)
{
    buffer_resize(block, 0);
    fed_append_word(block, decoded->header);
    for (size_t i = 0; i < decoded->count; i++) {
        const struct pixel_word *word = &decoded->words[i];
        struct pixel_channel channel = channel_of(conditions, word->pixel);
        if (!pixel_word_is_hit(word))
            store_le32(buffer_extend(block, DATA_WORD), word->raw);
        else if (channel.fed == decoded->id)
            store_le32(buffer_extend(block, DATA_WORD), pixel_write_word(channel, word->pixel));
    }
    buffer_extend(block, block->size % FED_WORD);
    fed_append_word(block, decoded->trailer);
    fed_seal(block);
}

void pixel_fed_free(struct pixel_fed *decoded)
{
    free(decoded->words);
    *decoded = (struct pixel_fed){0};
}

void pixel_read_event(const struct pixel_conditions *conditions, const struct event *event,
                      struct pixel_list *list)
{
    for (size_t i = 0; i < event->fed_count; i++) {
        struct pixel_fed decoded;
        pixel_decode(conditions, &event->feds[i], &decoded);
        for (size_t word = 0; word < decoded.count; word++)
            if (pixel_word_is_hit(&decoded.words[word]))
                pixel_list_add(list, decoded.words[word].pixel);
        pixel_fed_free(&decoded);
    }
}

static void make_empty(const struct event *event, struct fed *fed)
{
    fed_begin(&fed->block, fed_header_for(event, fed->id));
    fed_end(&fed->block);
}

void pixel_add_feds(const struct pixel_conditions *conditions, struct event *event)
{
    for (uint32_t id = PIXEL_FIRST_FED; id <= PIXEL_LAST_FED; id++) {
        uint32_t slot = pixel_slot_index(id, 1, 1), end = pixel_slot_index(id + 1, 1, 1);
        while (slot < end && conditions->slots[slot].module == PIXEL_NO_MODULE)
            slot++;
        if (slot < end && !event_find_fed(event, id))
            make_empty(event, event_add_fed(event, id));
    }
}

// A new pixel, and where it goes: before the old word `position` of its FED.
struct insertion {
    size_t position, order;
    struct pixel pixel;
};

static int compare_insertions(const void *left, const void *right)
{
    const struct insertion *a = left, *b = right;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    if (a->pixel.module != b->pixel.module)
        return a->pixel.module - b->pixel.module;
    return (a->order > b->order) - (a->order < b->order);
}

// Modules that are new to the FED go after everything else.
static struct insertion *plan_insertions(const struct pixel_fed *old, const struct pixel_list *list)
{
    uint32_t module_end[PIXEL_MODULES] = {0};
    for (size_t i = 0; i < old->count; i++)
        if (pixel_word_is_hit(&old->words[i]))
            module_end[old->words[i].pixel.module] = (uint32_t)i + 1;
    struct insertion *plan = memory_allocate(list->count, sizeof *plan);
    for (size_t i = 0; i < list->count; i++) {
        uint32_t end = module_end[list->pixels[i].module];
        plan[i] = (struct insertion){end ? end : SIZE_MAX, i, list->pixels[i]};
    }
    qsort(plan, list->count, sizeof *plan, compare_insertions);
    return plan;
}

static void add_to_fed(const struct pixel_conditions *conditions, struct event *event, uint32_t id,
                       const struct pixel_list *list)
{
    struct fed *fed = event_find_fed(event, id);
    fed = fed ? fed : event_add_fed(event, id);
    struct pixel_fed old;
    while (!pixel_decode(conditions, fed, &old))
        make_empty(event, fed);

    struct insertion *plan = plan_insertions(&old, list);
    struct pixel_fed merged = old;
    merged.count += list->count;
    merged.words = memory_allocate(merged.count, sizeof *merged.words);
    for (size_t kept = 0, added = 0; kept + added < merged.count;) {
        struct pixel_word *word = &merged.words[kept + added];
        if (kept < old.count && (added == list->count || kept < plan[added].position))
            *word = old.words[kept++];
        else
            word->pixel = plan[added++].pixel;
    }
    pixel_encode(conditions, &merged, &fed->block);
    pixel_fed_free(&merged);
    pixel_fed_free(&old);
    free(plan);
}

void pixel_add_to_event(const struct pixel_conditions *conditions, struct event *event,
                        const struct pixel_list *list)
{
    struct pixel_list by_fed[PIXEL_FEDS] = {0};
    for (size_t i = 0; i < list->count; i++) {
        uint32_t id = channel_of(conditions, list->pixels[i]).fed;
        if (id)
            pixel_list_add(&by_fed[id - PIXEL_FIRST_FED], list->pixels[i]);
    }
    for (uint32_t i = 0; i < PIXEL_FEDS; i++) {
        if (by_fed[i].count)
            add_to_fed(conditions, event, PIXEL_FIRST_FED + i, &by_fed[i]);
        pixel_list_free(&by_fed[i]);
    }
}
