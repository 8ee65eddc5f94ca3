#include "core/features.h"

#include "core/memory.h"

#include <string.h>
#include <xxhash.h>

uint32_t feature_of_count(const char *name, uint64_t place, uint64_t count)
{
    unsigned dropped = count < 4 ? 0 : 62 - (unsigned)__builtin_clzll(count);
    uint64_t level = 2 * (uint64_t)dropped + (count >> dropped);
    return (uint32_t)(XXH3_64bits_withSeed(name, strlen(name), place << 8 | level) %
                      FIRST_HEADROOM_FEATURE);
}

bool feature_set_add(struct feature_set *set, uint32_t feature)
{
    uint64_t bit = UINT64_C(1) << feature % 64;
    return !(__atomic_fetch_or(&set->words[feature / 64], bit, __ATOMIC_RELAXED) & bit);
}

size_t feature_set_join(struct feature_set *set, const struct feature_list *list)
{
    size_t news = 0;
    for (size_t i = 0; i < list->count; i++)
        news += feature_set_add(set, list->items[i]);
    return news;
}

struct feature_list feature_set_take(struct feature_set *set)
{
    struct feature_list list = {0};
    for (uint32_t i = 0; i < COUNT_OF(set->words); i++)
        for (uint64_t *word = &set->words[i]; *word; *word &= *word - 1)
            *APPEND(list.items, list.count) = i * 64 + (uint32_t)__builtin_ctzll(*word);
    return list;
}
