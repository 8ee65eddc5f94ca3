#include "core/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *require(void *memory, size_t count, size_t size)
{
    if (!memory) {
        fprintf(stderr, "quench: out of memory (%zu items of %zu bytes)\n", count, size);
        abort();
    }
    return memory;
}

void *memory_allocate(size_t count, size_t size)
{
    return require(calloc(MAX(count, 1), MAX(size, 1)), count, size);
}

void *memory_resize(void *items, size_t count, size_t size)
{
    return require(reallocarray(items, MAX(count, 1), MAX(size, 1)), count, size);
}

void *memory_copy(const void *bytes, size_t size)
{
    void *copy = memory_resize(NULL, size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

void *memory_grow(void *items, size_t count, size_t size)
{
    if ((count & (count - 1)) == 0)
        items = memory_resize(items, count * 2, size);
    memset((char *)items + count * size, 0, size);
    return items;
}
