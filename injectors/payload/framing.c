// Changes to the header and trailer of a FED, and to the list of FEDs in an event.
#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/fed.h"
#include "injectors/payload/any_fed.h"

#include <string.h>

#define MAX_REPEATS 64
#define MAX_NEW_WORDS 256
#define MAX_CHAINED_WORDS 8

static const struct frame_field {
    bool in_trailer;
    unsigned high, low;
} frame_fields[] = {
    {false, 63, 60}, // marker
    {false, 59, 56}, // trigger type
    {false, 55, 32}, // Level-1 id
    {false, 31, 20}, // bunch crossing
    {false, 19, 8},  // FED id
    {false, 7, 4},   // format version
    {false, 3, 3},   // another header follows
    {true, 63, 60},  // marker
    {true, 55, 32},  // length
    {true, 31, 16},  // CRC-16
    {true, 15, 14},  // wrong FED id, link error
    {true, 11, 8},   // event status
    {true, 7, 4},    // throttling state
    {true, 3, 3},    // another trailer precedes
    {true, 2, 2},    // the CRC was modified
};

static size_t index_of(const struct mutation_context *context, const struct fed *fed)
{
    return (size_t)(fed - context->event->feds);
}

static void add_copy(struct event *event, struct fed original)
{
    buffer_append(&event_add_fed(event, original.id)->block, original.block.bytes,
                  original.block.size);
}

static bool set_frame_field(struct mutation_context *context)
{
    struct fed *fed = pick_fed(context, context->event, 2);
    if (!fed)
        return false;
    struct frame_field field = frame_fields[random_below(context->random, COUNT_OF(frame_fields))];
    uint8_t *place = fed->block.bytes + (field.in_trailer ? fed->block.size - FED_WORD : 0);
    uint64_t word = load_le64(place);
    uint32_t old = bits_get(word, field.high, field.low);
    uint32_t value = pick_field_value(context->random, old, field.high - field.low + 1);
    store_le64(place, bits_set(word, field.high, field.low, value == old ? old ^ 1 : value));
    bool is_length_or_crc = field.in_trailer && field.low >= 16 && field.high <= 55;
    if (!is_length_or_crc)
        seal_fed(fed);
    return true;
}

// Several headers or trailers, of which each but the innermost announces another.
static bool chain_frame_words(struct mutation_context *context)
{
    struct random *random = context->random;
    struct fed *fed = pick_fed(context, context->event, 2);
    if (!fed)
        return false;
    bool in_trailer = random_chance(random, 0.5);
    for (uint32_t left = random_magnitude(random, MAX_CHAINED_WORDS); left > 0; left--) {
        size_t size = fed->block.size, start = in_trailer ? size - FED_WORD : 0;
        buffer_resize(&fed->block, size + FED_WORD);
        uint8_t *word = fed->block.bytes + start;
        memmove(word + FED_WORD, word, size - start);
        word += in_trailer ? FED_WORD : 0;
        store_le64(word, bits_set(load_le64(word), 3, 3, 1));
    }
    seal_fed(fed);
    return true;
}

// Files a block under another id, mostly with a header that agrees.
static bool change_id(struct mutation_context *context)
{
    struct random *random = context->random;
    struct fed *fed = pick_fed(context, context->event, 0);
    if (!fed)
        return false;
    const uint32_t ids[] = {pick_fed(context, context->event, 0)->id, fed->id + 1, fed->id - 1,
                            pick_fed_id(random, detector_of_fed(fed->id)),
                            pick_fed_id(random, context->detectors)};
    fed->id = ids[random_below(random, COUNT_OF(ids))];
    if (fed->block.size >= FED_WORD && random_chance(random, 0.8)) {
        store_le64(fed->block.bytes, bits_set(load_le64(fed->block.bytes), 19, 8, fed->id));
        seal_fed(fed);
    }
    return true;
}

// The transfer broke off, at a word or at any byte, or ran on into zeros. Nothing is sealed.
static bool change_size(struct mutation_context *context)
{
    struct random *random = context->random;
    struct fed *fed = pick_fed(context, context->event, 1);
    if (!fed)
        return false;
    size_t unit = random_chance(random, 0.7) ? FED_WORD : 1, size = fed->block.size;
    size_t change = random_magnitude(random, (uint32_t)(size / unit)) * unit;
    const size_t sizes[] = {size - change, change - unit, size + change};
    buffer_resize(&fed->block, sizes[random_below(random, COUNT_OF(sizes))]);
    return true;
}

// Leaves no bytes at all, or a good frame around the first few words.
static bool empty_fed(struct mutation_context *context)
{
    struct fed *fed = pick_fed(context, context->event, 2);
    if (!fed)
        return false;
    if (random_chance(context->random, 0.3)) {
        buffer_resize(&fed->block, 0);
        return true;
    }
    uint32_t words = (uint32_t)(fed->block.size / FED_WORD);
    buffer_resize(&fed->block, random_magnitude(context->random, words - 1) * FED_WORD);
    fed_end(&fed->block);
    seal_fed(fed);
    return true;
}

static bool add_fed(struct mutation_context *context)
{
    struct random *random = context->random;
    struct fed *fed = event_add_fed(context->event, pick_fed_id(random, context->detectors));
    fed_begin(&fed->block, fed_header_for(context->event, fed->id));
    for (uint32_t words = random_magnitude(random, MAX_NEW_WORDS); words > 1; words--)
        fed_append_word(&fed->block, random_next(random));
    fed_end(&fed->block);
    seal_fed(fed);
    return true;
}

static bool repeat_fed(struct mutation_context *context)
{
    struct random *random = context->random;
    const struct fed *fed = pick_fed(context, context->event, 0);
    if (!fed)
        return false;
    struct fed original = *fed;
    uint32_t copies = random_chance(random, 0.8) ? 1 : random_magnitude(random, MAX_REPEATS);
    while (copies--)
        add_copy(context->event, original);
    return true;
}

static bool reorder_feds(struct mutation_context *context)
{
    struct event *event = context->event;
    if (event->fed_count < 2)
        return false;
    uint32_t swaps = random_magnitude(context->random, (uint32_t)event->fed_count);
    while (swaps--) {
        size_t one = random_below(context->random, event->fed_count);
        event_swap_feds(event, one, random_below(context->random, event->fed_count));
    }
    return true;
}

static bool drop_fed(struct mutation_context *context)
{
    const struct fed *fed = pick_fed(context, context->event, 0);
    if (fed)
        event_remove_fed(context->event, index_of(context, fed));
    return fed != NULL;
}

// Keeps a run of neighbours, which tend to read neighbouring parts of one detector.
static bool drop_most_feds(struct mutation_context *context)
{
    struct event *event = context->event;
    const struct fed *fed = pick_fed(context, event, 0);
    if (!fed || event->fed_count < 2)
        return false;
    size_t first = index_of(context, fed);
    size_t count = random_magnitude(context->random, (uint32_t)event->fed_count / 2);
    for (size_t i = event->fed_count; i-- > 0;)
        if (i < first || i >= first + count)
            event_remove_fed(event, i);
    return true;
}

static bool drop_detectors(struct mutation_context *context)
{
    unsigned detector = pick_detector(context->random, context->detectors);
    unsigned others = context->detectors & ~detector;
    return keep_detectors(context->event,
                          others && random_chance(context->random, 0.3) ? others : detector);
}

// Takes the donor's FEDs in a range of ids, up to a whole detector, in place of our own.
static bool splice_feds(struct mutation_context *context)
{
    const struct event *donor = context->donor;
    const struct fed *centre = donor ? pick_fed(context, donor, 0) : NULL;
    if (!centre)
        return false;
    uint32_t reach = random_magnitude(context->random, 256) - 1;
    uint32_t first = centre->id, last = centre->id;
    unsigned detector = detector_of_fed(centre->id);
    while (centre->id - first < reach && detector_of_fed(first - 1) == detector)
        first--;
    while (last - centre->id < reach && detector_of_fed(last + 1) == detector)
        last++;
    event_remove_feds(context->event, first, last);
    for (size_t i = 0; i < donor->fed_count; i++)
        if (donor->feds[i].id >= first && donor->feds[i].id <= last)
            add_copy(context->event, donor->feds[i]);
    return true;
}

const struct mutation framing_mutations[] = {
    {"set-frame-field", FOR_ALL, 6, set_frame_field},
    {"chain-frame-words", FOR_ALL, 2, chain_frame_words},
    {"change-id", FOR_ALL, 3, change_id},
    {"change-size", FOR_ALL, 3, change_size},
    {"empty-fed", FOR_ALL, 3, empty_fed},
    {"add-fed", FOR_ALL, 1, add_fed},
    {"repeat-fed", FOR_ALL, 3, repeat_fed},
    {"reorder-feds", FOR_ALL, 2, reorder_feds},
    {"drop-fed", FOR_ALL, 3, drop_fed},
    {"drop-most-feds", FOR_ALL, 5, drop_most_feds},
    {"drop-detectors", FOR_ALL, 8, drop_detectors},
    // Heavy, because few mutations are given a donor.
    {"splice-feds", FOR_ALL, 40, splice_feds},
    {0},
};
