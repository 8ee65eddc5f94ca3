#include "core/tree.h"

#include <search.h>

static _Thread_local struct visitor {
    void (*visit)(void *item, void *context);
    void *context;
} visitor;

static void reach(const void *node, VISIT turn, int depth)
{
    (void)depth;
    if (turn == postorder || turn == leaf)
        visitor.visit(*(void *const *)node, visitor.context);
}

void tree_visit(const void *root, void (*visit)(void *item, void *context), void *context)
{
    struct visitor outer = visitor;
    visitor = (struct visitor){visit, context};
    twalk(root, reach);
    visitor = outer;
}
