// The fill `stale`: fresh memory holds what was freed before it. Only the present input counts, or
// a replay would see other bytes.
#pragma once

#include <stddef.h>

// Before device memory is released.
void stale_remember(const void *host, size_t size);

// For memory that holds zeros.
void stale_fill(void *host, size_t size);

// Small positive integers, as an earlier program might have left.
void stale_make_up(void *host, size_t size);

void stale_restart(void);
