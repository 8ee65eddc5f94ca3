#include "campaign/cover.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

// The smallest class that has the feature, and how many of that class do.
struct stake {
    uint32_t size_class : 8, holders : 24;
};

// Each class spans a factor of eight.
static uint8_t class_of(size_t size)
{
    return (uint8_t)((64 - __builtin_clzll(size | 1)) / 3);
}

void cover_add(struct cover *cover, uint64_t id, size_t size, const struct feature_list *features)
{
    if (!cover->stakes)
        cover->stakes = memory_allocate(COVER_FEATURES, sizeof *cover->stakes);
    struct holder *holder = APPEND(cover->holders, cover->count);
    *holder = (struct holder){.id = id, .size_class = class_of(size)};
    struct feature_list *claims = &holder->claims;
    claims->items = memory_allocate(features->count + 1, sizeof *claims->items);
    for (size_t i = 0; i < features->count; i++) {
        struct stake *stake = &cover->stakes[features->items[i]];
        if (!stake->holders || holder->size_class < stake->size_class)
            *stake = (struct stake){.size_class = holder->size_class};
        if (holder->size_class == stake->size_class) {
            stake->holders++;
            claims->items[claims->count++] = features->items[i];
        }
    }
    claims->items = memory_resize(claims->items, claims->count + 1, sizeof *claims->items);
}

// A feature that it alone holds moves to the front, where the next look finds it at once.
bool cover_is_spare(struct cover *cover, size_t index)
{
    const struct holder *holder = &cover->holders[index];
    uint32_t *claims = holder->claims.items;
    for (size_t i = 0; i < holder->claims.count; i++) {
        uint32_t feature = claims[i];
        const struct stake *stake = &cover->stakes[feature];
        if (stake->size_class >= holder->size_class && stake->holders <= 1) {
            claims[i] = claims[0];
            claims[0] = feature;
            return false;
        }
    }
    return true;
}

void cover_remove(struct cover *cover, size_t index)
{
    struct holder *holder = &cover->holders[index];
    for (size_t i = 0; i < holder->claims.count; i++) {
        struct stake *stake = &cover->stakes[holder->claims.items[i]];
        if (stake->size_class == holder->size_class && stake->holders)
            stake->holders--;
    }
    free(holder->claims.items);
    memmove(holder, holder + 1, (--cover->count - index) * sizeof *holder);
}

void cover_free(struct cover *cover)
{
    for (size_t i = 0; i < cover->count; i++)
        free(cover->holders[i].claims.items);
    free(cover->holders);
    free(cover->stakes);
    *cover = (struct cover){0};
}
