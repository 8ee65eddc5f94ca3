// The compiled kernels that a bundle carries (core/stock.h), in a folder for each level of
// processor. Unlike the cache's, their keys depend on nothing in the machine: neither on a
// compiler, nor on the sources, nor on where the bundle lies.
#pragma once

#include "vgpu/codegen/cache.h"

// The translations that are to join the stock for these, as an array to free(); or none.
struct compilation *stock_orders(const struct compilation *compilations, size_t count,
                                 size_t *order_count);

// Takes in one of those from its entry in the cache.
bool stock_keep(struct compilation *order, const char *entry);

// Loads those that are in stock, for the best level that this processor runs.
void stock_load(struct compilation *compilations, size_t count, unlocked_caller *call_unlocked);

// In a bundle, adds to the error of one that could not be compiled what it was wanted for.
void stock_explain(struct compilation *compilation);
