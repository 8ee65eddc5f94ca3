// Changes to the bits and words between a FED's header and trailer, with no regard to their
// meaning.
#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/fed.h"
#include "injectors/payload/any_fed.h"

#define MAX_INSERTED_WORDS 4096

// Some consecutive items of a FED's body. The detectors pack items of 16, 32 and 64 bits.
struct span {
    struct fed *fed;
    uint8_t *bytes;
    size_t size;
    size_t item_size;
};

static size_t body_size(const struct fed *fed)
{
    return (fed->block.size / FED_WORD - 2) * FED_WORD;
}

static uint8_t *pick_place(struct random *random, const struct fed *fed, size_t size,
                           size_t item_size)
{
    size_t places = (body_size(fed) - size) / item_size + 1;
    return fed->block.bytes + FED_WORD + random_below(random, places) * item_size;
}

static size_t pick_item_size(struct random *random)
{
    return (size_t)2 << random_below(random, 3);
}

static bool pick_span(const struct mutation_context *context, const struct event *event,
                      size_t item_size, size_t max_items, struct span *span)
{
    struct fed *fed = pick_fed(context, event, 3);
    if (!fed)
        return false;
    size_t items = MIN(max_items, body_size(fed) / item_size);
    size_t size = random_magnitude(context->random, (uint32_t)items) * item_size;
    *span = (struct span){fed, pick_place(context->random, fed, size, item_size), size, item_size};
    return true;
}

static bool pick_items(const struct mutation_context *context, size_t max_items, struct span *span)
{
    return pick_span(context, context->event, pick_item_size(context->random), max_items, span);
}

static bool sealed(const struct span *span)
{
    seal_fed(span->fed);
    return true;
}

static bool flip_bits(struct mutation_context *context)
{
    struct span span;
    if (!pick_items(context, 64, &span))
        return false;
    for (uint32_t flips = random_magnitude(context->random, 8); flips; flips--) {
        uint32_t bit = random_below(context->random, span.size * 8);
        span.bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    return sealed(&span);
}

// Gives one field the same new value in every item of the span.
static bool set_field_in(struct mutation_context *context, size_t max_items)
{
    struct span span;
    if (!pick_items(context, max_items, &span))
        return false;
    struct random *random = context->random;
    unsigned item_bits = (unsigned)span.item_size * 8;
    unsigned width = 1 + random_below(random, MIN(item_bits, 32));
    unsigned low = random_below(random, item_bits - width + 1);
    if (random_chance(random, 0.5))
        low &= ~7U; // Most fields start on a byte.
    uint32_t value = 0;
    for (size_t offset = 0; offset < span.size; offset += span.item_size) {
        uint64_t item = 0;
        memcpy(&item, span.bytes + offset, span.item_size);
        if (offset == 0)
            value = pick_field_value(random, bits_get(item, low + width - 1, low), width);
        item = bits_set(item, low + width - 1, low, value);
        memcpy(span.bytes + offset, &item, span.item_size);
    }
    return sealed(&span);
}

static bool set_field(struct mutation_context *context)
{
    return set_field_in(context, 1);
}

static bool set_field_in_run(struct mutation_context *context)
{
    return set_field_in(context, SIZE_MAX);
}

static bool fill_items(struct mutation_context *context)
{
    struct span span;
    if (!pick_items(context, SIZE_MAX, &span))
        return false;
    uint64_t own = 0;
    memcpy(&own, span.bytes, span.item_size);
    const uint64_t items[] = {own, 0, UINT64_MAX, random_next(context->random)};
    const uint64_t *item = &items[random_below(context->random, COUNT_OF(items))];
    for (size_t offset = 0; offset < span.size; offset += span.item_size)
        memcpy(span.bytes + offset, item, span.item_size);
    return sealed(&span);
}

static const struct event *donor_or_own(const struct mutation_context *context)
{
    return context->donor ? context->donor : context->event;
}

static bool copy_items(struct mutation_context *context)
{
    struct span to, from;
    if (!pick_items(context, SIZE_MAX, &to))
        return false;
    struct mutation_context same = *context;
    same.detectors = detector_of_fed(to.fed->id);
    if (!pick_span(&same, donor_or_own(context), to.item_size, SIZE_MAX, &from))
        return false;
    memmove(to.bytes, from.bytes, MIN(to.size, from.size));
    return sealed(&to);
}

static bool swap_items(struct mutation_context *context)
{
    struct span span;
    if (!pick_items(context, 64, &span))
        return false;
    uint8_t *other = pick_place(context->random, span.fed, span.size, span.item_size);
    for (size_t i = 0; i < span.size; i++) {
        uint8_t byte = span.bytes[i];
        span.bytes[i] = other[i];
        other[i] = byte;
    }
    return sealed(&span);
}

// Inserts a span of words over and over, next to itself or anywhere in its block.
static bool insert_words(struct mutation_context *context)
{
    struct span span;
    if (!pick_span(context, context->event, FED_WORD, MAX_INSERTED_WORDS, &span))
        return false;
    struct random *random = context->random;
    struct buffer *block = &span.fed->block;
    uint8_t *place =
        random_chance(random, 0.5) ? span.bytes : pick_place(random, span.fed, 0, FED_WORD);
    uint32_t max_copies = (uint32_t)(MAX_INSERTED_WORDS * FED_WORD / span.size);
    uint32_t copies = random_chance(random, 0.7) ? 1 : random_magnitude(random, max_copies);

    struct buffer longer = {0};
    buffer_append(&longer, block->bytes, (size_t)(place - block->bytes));
    while (copies--)
        buffer_append(&longer, span.bytes, span.size);
    buffer_append(&longer, place, (size_t)(block->bytes + block->size - place));
    buffer_free(block);
    *block = longer;
    return sealed(&span);
}

static bool remove_words(struct mutation_context *context)
{
    struct span span;
    if (!pick_span(context, context->event, FED_WORD, SIZE_MAX, &span))
        return false;
    struct buffer *block = &span.fed->block;
    uint8_t *rest = span.bytes + span.size;
    memmove(span.bytes, rest, (size_t)(block->bytes + block->size - rest));
    buffer_resize(block, block->size - span.size);
    return sealed(&span);
}

// The span keeps its size, so that the words after it stay aligned. Half the time it is the whole
// body, since the engine looks in it for the operands of comparisons.
static bool ask_engine(struct mutation_context *context)
{
    struct span span;
    if (!context->mutate_bytes || !pick_span(context, context->event, FED_WORD, SIZE_MAX, &span))
        return false;
    if (random_chance(context->random, 0.5)) {
        span.bytes = span.fed->block.bytes + FED_WORD;
        span.size = body_size(span.fed);
    }
    context->mutate_bytes(span.bytes, span.size, span.size);
    return sealed(&span);
}

const struct mutation word_mutations[] = {
    {"flip-bits", FOR_ALL, 10, flip_bits},
    {"set-field", FOR_ALL, 15, set_field},
    {"set-field-in-run", FOR_ALL, 5, set_field_in_run},
    {"fill-items", FOR_ALL, 3, fill_items},
    {"copy-items", FOR_ALL, 5, copy_items},
    {"swap-items", FOR_ALL, 4, swap_items},
    {"insert-words", FOR_ALL, 4, insert_words},
    {"remove-words", FOR_ALL, 4, remove_words},
    {"engine-bytes", FOR_ALL, 10, ask_engine},
    {0},
};
