// For the trees of <search.h>. The C library has twalk_r only from version 2.30 on, and a bundle
// runs on older ones.
#pragma once

// Calls `visit` with each item, in order.
void tree_visit(const void *root, void (*visit)(void *item, void *context), void *context);
