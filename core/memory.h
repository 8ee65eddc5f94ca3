// Host allocation that never returns NULL: running out ends the process with a message. Check a
// size that came from a file against its limit before asking for it. Release with free().
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define SWAP(a, b)              \
    do {                        \
        __auto_type kept = (a); \
        (a) = (b);              \
        (b) = kept;             \
    } while (0)

// Zeroed room for `count` items.
void *memory_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_copy(const void *bytes, size_t size) __attribute__((returns_nonnull));

// Makes room for item number `count` and zeroes it. The capacity is not stored: it is the next
// power of two, so the array must have grown through this function alone. It may shrink freely.
void *memory_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

// Adds a zeroed item to the array `items` of `count` items and gives its address. Addresses of
// earlier items do not survive.
// NOLINTBEGIN(bugprone-sizeof-expression): the items may well be pointers
#define APPEND(items, count) \
    ((items) = memory_grow(items, count, sizeof(__typeof__(*(items)))), &(items)[(count)++])
// NOLINTEND(bugprone-sizeof-expression)
