#include "vgpu/checks/knowledge.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

#define FAN_OUT (1U << KNOWLEDGE_LEVEL_BITS)

struct knowledge {
    uint32_t holders;
    uint32_t era;
    uint32_t present; // a bit for each child
    struct knowledge *children[];
};

static uint32_t count_of(uint32_t set)
{
    return (uint32_t)__builtin_popcount(set);
}

static uint32_t branch_of(uint64_t thread, uint32_t level)
{
    return 1U << (thread >> level * KNOWLEDGE_LEVEL_BITS) % FAN_OUT;
}

static struct knowledge *child_of(const struct knowledge *node, uint32_t branch)
{
    return node->present & branch ? node->children[count_of(node->present & (branch - 1))] : NULL;
}

static struct knowledge *hold(struct knowledge *node)
{
    if (node)
        node->holders++;
    return node;
}

static void let_go(struct knowledge *node)
{
    if (!node || --node->holders)
        return;
    for (uint32_t i = 0; i < count_of(node->present); i++)
        let_go(node->children[i]);
    free(node);
}

// It takes over the hold on each child.
static struct knowledge *make_node(uint32_t era, uint32_t present, struct knowledge **children)
{
    size_t size = count_of(present) * sizeof(void *);
    struct knowledge *node = memory_resize(NULL, 1, sizeof *node + size);
    *node = (struct knowledge){.holders = 1, .era = era, .present = present};
    memcpy(node->children, children, size);
    return node;
}

// Gives one of the two if the other adds nothing to it, so that later joins stop early.
static struct knowledge *joined(struct knowledge *a, struct knowledge *b)
{
    if (!a || !b || a == b)
        return hold(a ? a : b);
    struct knowledge *children[FAN_OUT];
    uint32_t count = 0, present = a->present | b->present;
    bool is_a = a->era >= b->era, is_b = b->era >= a->era;
    for (uint32_t rest = present; rest; rest &= rest - 1) {
        struct knowledge *of_a = child_of(a, rest & -rest), *of_b = child_of(b, rest & -rest);
        children[count] = joined(of_a, of_b);
        is_a &= children[count] == of_a;
        is_b &= children[count++] == of_b;
    }
    if (!is_a && !is_b)
        return make_node(MAX(a->era, b->era), present, children);
    while (count)
        let_go(children[--count]);
    return hold(is_a ? a : b);
}

void knowledge_join(struct knowledge **known, struct knowledge *news)
{
    if (!news || news == *known)
        return;
    struct knowledge *before = *known;
    *known = joined(before, news);
    let_go(before);
}

static void add_node(struct knowledge **known, uint32_t levels, uint64_t thread, enum spread spread,
                     struct knowledge *news)
{
    for (uint32_t level = spread; level < levels; level++)
        news = make_node(0, branch_of(thread, level), &news);
    knowledge_join(known, news);
    let_go(news);
}

void knowledge_add(struct knowledge **known, uint32_t levels, uint64_t thread, enum spread spread,
                   uint32_t era)
{
    add_node(known, levels, thread, spread, make_node(era, 0, known));
}

void knowledge_add_lanes(struct knowledge **known, uint32_t levels, uint64_t thread, uint32_t lanes,
                         uint32_t era)
{
    struct knowledge *leaf = make_node(era, 0, known), *children[FAN_OUT];
    for (uint32_t i = 0; i < count_of(lanes); i++)
        children[i] = hold(leaf);
    add_node(known, levels, thread, SPREAD_WARP, make_node(0, lanes, children));
    let_go(leaf);
}

void knowledge_clear(struct knowledge **known)
{
    let_go(*known);
    *known = NULL;
}

bool knowledge_has(const struct knowledge *known, uint32_t levels, uint64_t thread, uint32_t era)
{
    while (known && era >= known->era)
        known = levels ? child_of(known, branch_of(thread, --levels)) : NULL;
    return known;
}
