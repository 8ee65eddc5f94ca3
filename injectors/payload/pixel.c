// Mutations of pixel data in detector terms, under the default cabling.
#include "corpus/detectors/pixel.h"
#include "core/bytes.h"
#include "core/memory.h"
#include "injectors/payload/mutation.h"

#include <stdlib.h>

#define MODULE_PIXELS (PIXEL_ROWS * PIXEL_COLUMNS)

// About 2 MB of words.
#define MOST_NEW_PIXELS 500000U

#define MOST_NEW_WORDS 4096U

// Large changes are dear, so mostly a second draw cuts them down.
static uint32_t draw_size(struct random *random, uint32_t limit)
{
    uint32_t size = random_magnitude(random, limit);
    return random_chance(random, 0.7) ? random_magnitude(random, size) : size;
}

// The ADC values of a set of pixels: all equal, or spread over a range.
struct levels {
    int32_t low, high;
};

static struct levels draw_levels(struct random *random)
{
    int32_t any = random_between(random, 0, PIXEL_FULL_SCALE);
    const struct levels choices[] = {
        {0, 0}, {PIXEL_FULL_SCALE, PIXEL_FULL_SCALE}, {any, any}, {0, PIXEL_FULL_SCALE}, {40, 160},
    };
    return choices[random_below(random, COUNT_OF(choices))];
}

static uint16_t draw_adc(struct random *random, struct levels levels)
{
    return (uint16_t)random_between(random, levels.low, levels.high);
}

// A FED that can be decoded, each word as likely as another; or NULL.
static struct fed *pick_pixel_fed(const struct mutation_context *context, struct pixel_fed *decoded)
{
    struct fed *picked = NULL;
    size_t total = 0;
    for (size_t i = 0; i < context->event->fed_count; i++) {
        struct fed *fed = &context->event->feds[i];
        size_t weight = pixel_is_fed(fed->id) ? fed->block.size : 0;
        total += weight;
        if (random_below(context->random, total) < weight)
            picked = fed;
    }
    return picked && pixel_decode(pixel_default_conditions(), picked, decoded) ? picked : NULL;
}

// Adding pixels

static struct pixel draw_pixel(struct random *random, uint32_t module, struct levels levels)
{
    uint32_t place = random_below(random, (uint64_t)MODULE_PIXELS);
    return (struct pixel){(uint16_t)module, (uint16_t)(place % PIXEL_ROWS),
                          (uint16_t)(place / PIXEL_ROWS), draw_adc(random, levels)};
}

// Mostly a pixel of the event, or else any.
static struct pixel pick_pixel(const struct mutation_context *context)
{
    struct random *random = context->random;
    struct levels levels = draw_levels(random);
    struct pixel pixel = draw_pixel(random, random_below(random, PIXEL_MODULES), levels);
    struct pixel_fed decoded = {0};
    if (random_chance(random, 0.75) && pick_pixel_fed(context, &decoded) && decoded.count) {
        const struct pixel_word *word = &decoded.words[random_below(random, decoded.count)];
        pixel = pixel_word_is_hit(word) ? word->pixel : pixel;
    }
    pixel_fed_free(&decoded);
    return pixel;
}

static bool add_pixels(struct mutation_context *context, struct pixel_list *list)
{
    bool any = list->count > 0;
    pixel_add_to_event(pixel_default_conditions(), context->event, list);
    pixel_list_free(list);
    return any;
}

static bool sprinkle(struct mutation_context *context, uint32_t first_module, uint32_t end_module,
                     uint32_t count)
{
    struct random *random = context->random;
    struct levels levels = draw_levels(random);
    struct pixel_list list = {0};
    while (list.count < count) {
        uint32_t module = first_module + random_below(random, end_module - first_module);
        pixel_list_add(&list, draw_pixel(random, module, levels));
    }
    return add_pixels(context, &list);
}

// Noise in one layer, or everywhere.
static bool raise_occupancy(struct mutation_context *context)
{
    uint32_t layer = random_below(context->random, PIXEL_LAYERS);
    uint32_t count = draw_size(context->random, MOST_NEW_PIXELS);
    if (random_chance(context->random, 0.5))
        return sprinkle(context, 0, PIXEL_MODULES, count);
    return sprinkle(context, pixel_first_module(layer), pixel_first_module(layer + 1), count);
}

static bool crowd_module(struct mutation_context *context)
{
    uint32_t module = pick_pixel(context).module;
    return sprinkle(context, module, module + 1, draw_size(context->random, MODULE_PIXELS));
}

// Fills a rectangle at a pixel, up to the whole module, with every `step`th row and column.
static bool fill_rectangle(struct mutation_context *context, uint32_t step)
{
    struct random *random = context->random;
    struct pixel corner = pick_pixel(context);
    struct levels levels = draw_levels(random);
    uint32_t rows = MIN(random_magnitude(random, 2 * PIXEL_ROWS), PIXEL_ROWS);
    uint32_t columns = MIN(random_magnitude(random, 2 * PIXEL_COLUMNS), PIXEL_COLUMNS);
    uint32_t first_row = MIN(corner.row, PIXEL_ROWS - rows);
    uint32_t first_column = MIN(corner.column, PIXEL_COLUMNS - columns);
    struct pixel_list list = {0};
    for (uint32_t column = first_column; column < first_column + columns; column += step)
        for (uint32_t row = first_row; row < first_row + rows; row += step)
            pixel_list_add(&list, (struct pixel){corner.module, (uint16_t)row, (uint16_t)column,
                                                 draw_adc(random, levels)});
    return add_pixels(context, &list);
}

static bool add_large_cluster(struct mutation_context *context)
{
    return fill_rectangle(context, 1);
}

// As many separate hits as can lie that close.
static bool add_lattice(struct mutation_context *context)
{
    return fill_rectangle(context, (uint32_t)random_between(context->random, 2, 4));
}

// A ring and the pixel at its centre do not touch, yet give two hits at one point.
static bool add_coincident_hits(struct mutation_context *context)
{
    struct pixel centre = pick_pixel(context);
    int32_t reach = 2 * (int32_t)random_magnitude(context->random, 16);
    struct pixel_list list = {0};
    for (int32_t across = -reach; across <= reach; across++) {
        for (int32_t along = -reach; along <= reach; along++) {
            uint32_t row = (uint32_t)(centre.row + across);
            uint32_t column = (uint32_t)(centre.column + along);
            if (MAX(abs(across), abs(along)) % 2 == 0 && row < PIXEL_ROWS && column < PIXEL_COLUMNS)
                pixel_list_add(&list, (struct pixel){centre.module, (uint16_t)row, (uint16_t)column,
                                                     centre.adc});
        }
    }
    return add_pixels(context, &list);
}

// Changing the words of one FED

struct span {
    struct pixel_fed fed;
    size_t first, count; // the words to work on; there may be none
};

// False if it changed nothing.
typedef bool span_editor(struct span *span, struct random *random);

static bool edit_span(struct mutation_context *context, span_editor *edit)
{
    struct span span = {0};
    struct fed *fed = pick_pixel_fed(context, &span.fed);
    if (!fed)
        return false;
    span.count = random_magnitude(context->random, (uint32_t)span.fed.count);
    span.first = random_below(context->random, span.fed.count - span.count + 1);
    bool changed = edit(&span, context->random);
    if (changed)
        pixel_encode(pixel_default_conditions(), &span.fed, &fed->block);
    pixel_fed_free(&span.fed);
    return changed;
}

// Gives the address of `count` new words before word `at`.
static struct pixel_word *open_gap(struct pixel_fed *fed, size_t at, size_t count)
{
    size_t after = fed->count - at;
    for (size_t i = 0; i < count; i++)
        APPEND(fed->words, fed->count)->raw = PIXEL_FILLER_WORD;
    memmove(fed->words + at + count, fed->words + at, after * sizeof *fed->words);
    return fed->words + at;
}

static struct pixel_word raw_word(uint32_t raw)
{
    return (struct pixel_word){.pixel.module = PIXEL_NO_MODULE, .raw = raw};
}

static bool repeat_words(struct span *span, struct random *random)
{
    if (!span->count)
        return false;
    size_t count = span->count * draw_size(random, MAX(MODULE_PIXELS / (uint32_t)span->count, 1));
    struct pixel_word *copies = open_gap(&span->fed, span->first + span->count, count);
    bool same_adc = random_chance(random, 0.5);
    for (size_t i = 0; i < count; i++) {
        copies[i] = span->fed.words[span->first + i % span->count];
        if (!same_adc)
            copies[i].pixel.adc = draw_adc(random, (struct levels){0, PIXEL_FULL_SCALE});
    }
    return true;
}

static void swap_words(struct pixel_word *a, struct pixel_word *b)
{
    struct pixel_word word = *a;
    *a = *b;
    *b = word;
}

// Reverses the span, or swaps its words with others of the span or of the whole FED.
static bool disorder_words(struct span *span, struct random *random)
{
    struct pixel_word *words = span->fed.words, *own = span->count ? words + span->first : NULL;
    uint32_t way = span->count > 1 ? random_below(random, 3) : 2;
    for (size_t i = 0; i < span->count; i++) {
        if (way == 0 && i < span->count / 2)
            swap_words(&own[i], &own[span->count - 1 - i]);
        else if (way == 1)
            swap_words(&own[i], &own[random_below(random, span->count)]);
        else if (way == 2)
            swap_words(&own[i], &words[random_below(random, span->fed.count)]);
    }
    return span->fed.count > 1;
}

static bool set_levels(struct span *span, struct random *random)
{
    struct levels levels = draw_levels(random);
    for (size_t i = span->first; i < span->first + span->count; i++)
        span->fed.words[i].pixel.adc = draw_adc(random, levels);
    return span->count > 0;
}

// Fillers, and the words in which a FED reports on itself, on any link and with any content.
static bool add_special_words(struct span *span, struct random *random)
{
    size_t count = draw_size(random, MOST_NEW_WORDS);
    struct pixel_word *words = open_gap(&span->fed, span->first, count);
    int32_t code = random_between(random, PIXEL_CODE_ROC_ERROR - 1, PIXEL_CODE_EVENT_NUMBER);
    for (size_t i = 0; i < count; i++) {
        uint32_t raw = (uint32_t)bits_set(random_next(random), 25, 21, (uint64_t)code);
        words[i] = raw_word(code < PIXEL_CODE_ROC_ERROR ? PIXEL_FILLER_WORD : raw);
    }
    return true;
}

// Sets one field to zero, to just beyond the values that it may have, or to anything.
static bool misaddress_words(struct span *span, struct random *random)
{
    static const struct field {
        unsigned high, low;
        uint32_t beyond;
    } fields[] = {
        {31, 26, PIXEL_FED_LINKS + 1}, {25, 21, PIXEL_LINK_ROCS + 1}, {20, 16, ROC_COLUMNS / 2},
        {15, 8, 2 * ROC_ROWS + 2},     {20, 15, ROC_COLUMNS},         {14, 8, ROC_ROWS},
    };
    const struct field *field = &fields[random_below(random, COUNT_OF(fields))];
    const uint64_t values[] = {0, field->beyond, random_next(random)};
    uint64_t value = values[random_below(random, COUNT_OF(values))];
    for (size_t i = span->first; i < span->first + span->count; i++) {
        struct pixel_word *word = &span->fed.words[i];
        *word = raw_word((uint32_t)bits_set(word->raw, field->high, field->low, value));
    }
    return span->count > 0;
}

// Removing pixels

static bool remove_modules(struct mutation_context *context, uint32_t first, uint32_t end)
{
    const struct pixel_conditions *conditions = pixel_default_conditions();
    bool any = false;
    for (size_t i = 0; i < context->event->fed_count; i++) {
        struct fed *fed = &context->event->feds[i];
        struct pixel_fed decoded;
        pixel_decode(conditions, fed, &decoded);
        size_t kept = 0;
        for (size_t word = 0; word < decoded.count; word++)
            if (decoded.words[word].pixel.module < first || decoded.words[word].pixel.module >= end)
                decoded.words[kept++] = decoded.words[word];
        if (kept < decoded.count) {
            decoded.count = kept;
            pixel_encode(conditions, &decoded, &fed->block);
            any = true;
        }
        pixel_fed_free(&decoded);
    }
    return any;
}

static bool empty_modules(struct mutation_context *context)
{
    uint32_t first = pick_pixel(context).module;
    return remove_modules(context, first, first + random_magnitude(context->random, PIXEL_MODULES));
}

static bool empty_layers(struct mutation_context *context)
{
    uint32_t count = MIN(random_magnitude(context->random, 2 * PIXEL_LAYERS), PIXEL_LAYERS);
    uint32_t first = random_below(context->random, PIXEL_LAYERS - count + 1);
    return remove_modules(context, pixel_first_module(first), pixel_first_module(first + count));
}

#define SPAN_MUTATION(editor)                                    \
    static bool apply_##editor(struct mutation_context *context) \
    {                                                            \
        return edit_span(context, editor);                       \
    }

SPAN_MUTATION(repeat_words)
SPAN_MUTATION(disorder_words)
SPAN_MUTATION(set_levels)
SPAN_MUTATION(add_special_words)
SPAN_MUTATION(misaddress_words)

const struct mutation pixel_mutations[] = {
    {"pixel-occupancy", FOR_PIXEL, 5, raise_occupancy},
    {"pixel-crowded-module", FOR_PIXEL, 5, crowd_module},
    {"pixel-large-cluster", FOR_PIXEL, 5, add_large_cluster},
    {"pixel-lattice", FOR_PIXEL, 5, add_lattice},
    {"pixel-coincident-hits", FOR_PIXEL, 5, add_coincident_hits},
    {"pixel-repeats", FOR_PIXEL, 5, apply_repeat_words},
    {"pixel-word-order", FOR_PIXEL, 5, apply_disorder_words},
    {"pixel-adc", FOR_PIXEL, 5, apply_set_levels},
    {"pixel-special-words", FOR_PIXEL, 5, apply_add_special_words},
    {"pixel-addresses", FOR_PIXEL, 10, apply_misaddress_words},
    {"pixel-empty-modules", FOR_PIXEL, 5, empty_modules},
    {"pixel-empty-layers", FOR_PIXEL, 5, empty_layers},
    {0},
};
