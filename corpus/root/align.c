// Says which entries of the tree each basket holds. An event under another's number would be worse
// than one with no number, so what cannot be told for certain stays unknown.
#include "core/memory.h"
#include "corpus/root/survey.h"

#include <stdlib.h>

// ROOT puts a small basket into any free gap that fits, so the order of the file can be wrong.
static void sort_baskets(struct branch *branch)
{
    size_t count = branch->basket_count, placed = 0;
    struct basket *sorted = memory_allocate(count, sizeof *sorted);
    for (; placed < count; placed++) {
        const struct basket *basket = &branch->baskets[placed];
        if (basket->number >= count || sorted[basket->number].offset)
            break;
        sorted[basket->number] = *basket;
    }
    for (size_t i = 0; placed == count && i < count; i++)
        branch->baskets[i] = sorted[i];
    free(sorted);
}

static bool may_follow_a_loss(const struct survey *survey, const struct branch *branch,
                              size_t index)
{
    const struct basket *basket = &branch->baskets[index];
    if (survey->has_first_basket && survey->has_later_basket)
        return basket->number != (index ? (uint16_t)(basket[-1].number + 1) : 0);
    return basket->gaps_before != (index ? basket[-1].gaps_before : 0);
}

static bool may_have_losses(const struct survey *survey, const struct branch *branch)
{
    for (size_t i = 0; i < branch->basket_count; i++)
        if (may_follow_a_loss(survey, branch, i))
            return true;
    return false;
}

static bool has_its_last_basket(const struct survey *survey, const struct branch *branch)
{
    return survey->closed && branch->basket_count &&
           branch->baskets[branch->basket_count - 1].gaps_before == survey->gap_count;
}

// Counts from the start up to the first loss, and from the end back to the last.
static void number_entries(const struct survey *survey, struct branch *branch,
                           const struct branch *other)
{
    bool one_each =
        branch->basket_count == 1 && other->basket_count == 1 && !survey->has_later_basket;
    bool whole = branch->entry_count == other->entry_count && (!survey->gap_count || one_each);
    size_t counted = 0;
    uint64_t next = 0;
    for (; counted < branch->basket_count && (whole || !may_follow_a_loss(survey, branch, counted));
         counted++) {
        branch->baskets[counted].first_entry = next;
        next += branch->baskets[counted].entry_count;
    }
    bool known = has_its_last_basket(survey, branch) && has_its_last_basket(survey, other);
    uint64_t end = may_have_losses(survey, other) ? ENTRY_END : other->entry_count;
    for (size_t i = branch->basket_count; i-- > counted;) {
        struct basket *basket = &branch->baskets[i];
        known = known && end >= next + basket->entry_count;
        end -= basket->entry_count;
        basket->first_entry = known ? end : ENTRY_UNKNOWN;
        known = known && !may_follow_a_loss(survey, branch, i);
    }
}

void branches_align(struct survey *survey, struct branch *collection)
{
    sort_baskets(collection);
    sort_baskets(&survey->identities);
    number_entries(survey, collection, &survey->identities);
    number_entries(survey, &survey->identities, collection);
}
