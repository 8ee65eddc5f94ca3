#include "corpus/window.h"

#include "core/memory.h"

#include <assert.h>
#include <string.h>

#define STEP_SIZE ((size_t)64 << 10)
#define LARGE_SIZE ((size_t)16 << 20)

void window_open(struct window *window, int descriptor)
{
    *window = (struct window){.source = source_of_descriptor(descriptor)};
    window->packing = source_packing(window->source);
    buffer_resize(&window->bytes, 0);
}

uint64_t window_end(const struct window *window)
{
    return window->start + window->bytes.size;
}

static void end_source(struct window *window)
{
    window->broken = !source_close(window->source, &window->cause);
    window->source = NULL;
}

size_t window_look(struct window *window, uint64_t offset, size_t size, const uint8_t **bytes)
{
    assert(offset >= window->released);
    struct buffer *held = &window->bytes;
    while (window->source && window_end(window) < offset + size) {
        size_t count =
            source_read(window->source, (char *)buffer_extend(held, STEP_SIZE), STEP_SIZE);
        held->size -= STEP_SIZE - count;
        if (count < STEP_SIZE)
            end_source(window);
    }
    size_t place = MIN(offset - window->start, held->size);
    *bytes = held->bytes + place;
    return MIN(size, held->size - place);
}

void window_release(struct window *window, uint64_t offset)
{
    struct buffer *held = &window->bytes;
    window->released = MAX(window->released, offset);
    size_t dropped = MIN(window->released - window->start, held->size), kept = held->size - dropped;
    // Moving the rest must be worth it.
    if (dropped < MAX(STEP_SIZE, kept / 8))
        return;
    memmove(held->bytes, held->bytes + dropped, kept);
    held->size = kept;
    window->start += dropped;
    if (held->capacity > LARGE_SIZE) {
        held->capacity = kept + 1;
        held->bytes = memory_resize(held->bytes, held->capacity, 1);
    }
}

void window_close(struct window *window)
{
    if (window->source)
        end_source(window);
    buffer_free(&window->bytes);
}
