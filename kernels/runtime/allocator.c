#include "kernels/runtime/allocator.h"

#include "kernels/runtime/backend.h"

#include <assert.h>
#include <quench/pieces.h>
#include <stdlib.h>

// Quench sees an overrun into the slack of a block, but the serial build's sanitizer does not. So a
// new block has none, and a reused one at most an eighth.
#define SLACK_DIVISOR 8

// Sizes that never recur would pile up in the cache; the oldest go when it holds more than this.
#define CACHED_BLOCK_LIMIT 1024

static void drop_event(struct block *block)
{
    if (block->event)
        backend_destroy_event(block->event);
    block->event = NULL;
}

static bool is_idle(struct block *block)
{
    if (block->event && backend_has_passed(block->event))
        drop_event(block);
    return !block->event;
}

static void await_from(const struct allocator *allocator, struct block *block)
{
    for (; block; block = block->next)
        if (defect_on(allocator->defects, DEFECT_HANG_AFTER_ERROR))
            while (!is_idle(block))
                continue;
        else if (block->event)
            backend_await(block->event);
}

static void free_from(struct block **link)
{
    while (*link) {
        struct block *block = *link;
        *link = block->next;
        drop_event(block);
        // This fails only on a device that has failed already, and that has been reported.
        backend_free((enum memory_place)block->place, block->memory);
        free(block);
    }
}

static struct block *take_cached(struct allocator *allocator, int place, size_t size)
{
    struct block **link = &allocator->cached;
    for (size_t seen = 0; *link && seen < CACHED_BLOCK_LIMIT; link = &(*link)->next, seen++) {
        struct block *block = *link;
        if (block->place == place && block->size >= size &&
            block->size - size <= size / SLACK_DIVISOR && is_idle(block)) {
            *link = block->next;
            return block;
        }
    }
    await_from(allocator, *link);
    free_from(link);
    return NULL;
}

static struct block *take_new(struct allocator *allocator, int place, size_t size,
                              const char **failure)
{
    struct block *block = malloc(sizeof *block);
    if (!block) {
        *failure = "out of host memory";
        return NULL;
    }
    *block = (struct block){.size = size, .place = place};
    *failure = backend_allocate((enum memory_place)place, size, &block->memory);
    if (*failure && allocator->cached) {
        await_from(allocator, allocator->cached);
        allocator_trim(allocator);
        *failure = backend_allocate((enum memory_place)place, size, &block->memory);
    }
    if (!*failure)
        return block;
    free(block);
    return NULL;
}

struct block *allocator_take(struct allocator *allocator, int place, size_t size,
                             const char **failure)
{
    size_t room = size ? size : 1; // An empty array still gets an address of its own.
    struct block *block = take_cached(allocator, place, room);
    block = block ? block : take_new(allocator, place, room, failure);
    if (block)
        block->memory = quench_name_piece(
            block->memory, size, place == PINNED ? "pinned buffer" : "device buffer", QUENCH_BLOCK);
    return block;
}

void allocator_release(struct allocator *allocator, struct block *block)
{
    block->memory = quench_release_piece(block->memory);
    block->next = allocator->cached;
    allocator->cached = block;
}

void allocator_release_behind(struct allocator *allocator, struct block *block, void *stream)
{
    const char *failure = backend_create_event(&block->event);
    if (!failure)
        failure = backend_record(stream, block->event);
    if (!failure) {
        allocator_release(allocator, block);
        return;
    }
    if (defect_on(allocator->defects, DEFECT_ALLOCATOR_ERROR_PATH))
        assert(!failure);

    // The caller may be dealing with an error already, so a release raises none of its own. A
    // device that has failed for good says so again at the next call.
    backend_wait(stream);
    block->memory = quench_release_piece(block->memory);
    block->next = NULL;
    free_from(&block);
}

void allocator_trim(struct allocator *allocator)
{
    free_from(&allocator->cached);
}
