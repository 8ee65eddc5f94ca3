#include "vgpu/device/backing.h"

#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

// Sizes are rounded up to a power of two. Anything larger than the last class is mapped by itself.
#define FIRST_CLASS 8U
#define LAST_CLASS 25U
#define CHUNK_SIZE ((size_t)1 << 20)

static void *free_lists[LAST_CLASS + 1];

static unsigned class_of(size_t size)
{
    return size <= 1U << FIRST_CLASS ? FIRST_CLASS : 64 - (unsigned)__builtin_clzl(size - 1);
}

static char *map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void *take_fresh(unsigned class)
{
    static char *chunk;
    static size_t left;
    size_t size = (size_t)1 << class;
    if (size >= CHUNK_SIZE / 4)
        return map(size);
    if (left < size) {
        chunk = map(CHUNK_SIZE);
        left = chunk ? CHUNK_SIZE : 0;
    }
    return chunk ? chunk + (left -= size) : NULL;
}

void *backing_take(size_t size, int fill)
{
    unsigned class = class_of(size);
    void **memory = class <= LAST_CLASS ? free_lists[class] : NULL;
    bool recycled = memory;
    if (recycled)
        free_lists[class] = *memory;
    else
        memory = class <= LAST_CLASS ? take_fresh(class) : map(size);
    if (memory && fill != BACKING_ANY_CONTENT && (recycled || fill != 0))
        memset(memory, fill, size);
    return memory;
}

void backing_release(void *memory, size_t size)
{
    unsigned class = class_of(size);
    if (class > LAST_CLASS) {
        munmap(memory, size);
    } else {
        *(void **)memory = free_lists[class];
        free_lists[class] = memory;
    }
}
