#include "kernels/runtime/queue.h"

#include "kernels/runtime/backend.h"

static void note(struct queue *queue, const char *step, const char *failure)
{
    if (failure && queue_good(queue)) {
        queue->failure = failure;
        queue->failed_step = step;
    }
}

void queue_open(struct queue *queue, struct allocator *allocator)
{
    *queue = (struct queue){.allocator = allocator};
    note(queue, "creating a stream", backend_create_stream(&queue->stream));
    if (queue_good(queue))
        note(queue, "creating an event", backend_create_event(&queue->event));
}

void queue_close(struct queue *queue)
{
    queue_recycle(queue);
    if (queue->stream)
        backend_destroy_stream(queue->stream);
    if (queue->event)
        backend_destroy_event(queue->event);
    queue->stream = queue->event = NULL;
}

void queue_recycle(struct queue *queue)
{
    backend_wait(queue->stream);
    while (queue->blocks) {
        struct block *block = queue->blocks;
        queue->blocks = block->next;
        allocator_release(queue->allocator, block);
    }
    queue->failure = queue->failed_step = NULL;
}

static void *take(struct queue *queue, enum memory_place place, size_t size)
{
    if (!queue_good(queue))
        return NULL;
    const char *failure = NULL;
    struct block *block = allocator_take(queue->allocator, (int)place, size, &failure);
    note(queue, "allocating", failure);
    if (!block)
        return NULL;
    block->next = queue->blocks;
    queue->blocks = block;
    return block->memory;
}

static void *take_copy(struct queue *queue, enum memory_place place, const void *from, size_t size)
{
    void *to = take(queue, place, size);
    if (to && size)
        note(queue, "copying", backend_copy(queue->stream, to, from, size));
    return to;
}

void *queue_allocate(struct queue *queue, size_t size)
{
    return take(queue, ON_DEVICE, size);
}

void *queue_allocate_filled(struct queue *queue, int byte, size_t size)
{
    void *memory = take(queue, ON_DEVICE, size);
    if (memory && size)
        note(queue, "filling", backend_fill(queue->stream, memory, byte, size));
    return memory;
}

void *queue_upload(struct queue *queue, const void *host, size_t size)
{
    return take_copy(queue, ON_DEVICE, host, size);
}

void *queue_stage(struct queue *queue, size_t size)
{
    return take(queue, PINNED, size);
}

void queue_release(struct queue *queue, const void *memory)
{
    struct block **link = &queue->blocks;
    while ((*link)->memory != memory)
        link = &(*link)->next;
    struct block *block = *link;
    *link = block->next;
    allocator_release_behind(queue->allocator, block, queue->stream);
}

void *queue_download(struct queue *queue, const void *device, size_t size)
{
    return take_copy(queue, PINNED, device, size);
}

void queue_mark(struct queue *queue)
{
    if (queue_good(queue))
        note(queue, "recording an event", backend_record(queue->stream, queue->event));
}

void queue_follow(struct queue *queue, const struct queue *leader)
{
    if (queue_good(queue))
        note(queue, "waiting for an event", backend_follow(queue->stream, leader->event));
}

bool queue_wait(struct queue *queue)
{
    note(queue, "waiting", backend_wait(queue->stream));
    return queue_good(queue);
}

void queue_launched(struct queue *queue, const char *kernel)
{
    note(queue, kernel, backend_launch_error());
}
