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

static size_t count_losses(const struct survey *survey, const struct branch *branch)
{
    size_t count = 0;
    for (size_t i = 0; i < branch->basket_count; i++)
        count += may_follow_a_loss(survey, branch, i);
    return count;
}

static bool has_its_last_basket(const struct survey *survey, const struct branch *branch)
{
    return survey->closed && branch->basket_count &&
           branch->baskets[branch->basket_count - 1].gaps_before == survey->gap_count;
}

// How many entries lie in each loss. The other branch tells, if it is whole and this has but one.
static uint64_t measure_loss(const struct survey *survey, const struct branch *branch,
                             const struct branch *other)
{
    bool one_each =
        branch->basket_count == 1 && other->basket_count == 1 && !survey->has_later_basket;
    if (branch->entry_count == other->entry_count && (!survey->gap_count || one_each))
        return 0;
    bool measurable = count_losses(survey, branch) == 1 && count_losses(survey, other) == 0 &&
                      has_its_last_basket(survey, branch) && has_its_last_basket(survey, other);
    return measurable && other->entry_count >= branch->entry_count
               ? other->entry_count - branch->entry_count
               : ENTRY_UNKNOWN;
}

static void number_entries(const struct survey *survey, struct branch *branch,
                           const struct branch *other)
{
    uint64_t loss = measure_loss(survey, branch, other), next = 0;
    bool known = true;
    for (size_t i = 0; i < branch->basket_count; i++) {
        if (may_follow_a_loss(survey, branch, i)) {
            known = known && loss != ENTRY_UNKNOWN;
            next += loss;
        }
        branch->baskets[i].first_entry = known ? next : ENTRY_UNKNOWN;
        next += branch->baskets[i].entry_count;
    }
}

void branches_align(struct survey *survey, struct branch *collection)
{
    sort_baskets(collection);
    sort_baskets(&survey->identities);
    number_entries(survey, collection, &survey->identities);
    number_entries(survey, &survey->identities, collection);
}
