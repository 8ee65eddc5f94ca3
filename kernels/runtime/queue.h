// A stream, the buffers of the work on it, and its first error. After an error every call does
// nothing and gives NULL, so a stage is written straight through and asks only where the host
// touches memory: after queue_stage, and at queue_wait.
#pragma once

#include "kernels/runtime/allocator.h"

#include <stdbool.h>
#include <stddef.h>

BEGIN_C_DECLARATIONS

struct queue {
    struct allocator *allocator;
    void *stream;
    void *event; // at the last mark
    struct block *blocks;
    const char *failure;     // the name of the first error, or NULL
    const char *failed_step; // where it surfaced, which need not be its cause
};

void queue_open(struct queue *queue, struct allocator *allocator);
void queue_close(struct queue *queue);

// Waits, releases every buffer and forgets the error. Buffers live until then.
void queue_recycle(struct queue *queue);

// Device memory with unknown content; with every byte set; with a copy of host memory.
void *queue_allocate(struct queue *queue, size_t size);
void *queue_allocate_filled(struct queue *queue, int byte, size_t size);
void *queue_upload(struct queue *queue, const void *host, size_t size);

// Pinned host memory in which to gather an upload. Leave it alone once it is uploaded.
void *queue_stage(struct queue *queue, size_t size);

// Gives a buffer back before the queue is recycled, also after an error. The work that is queued by
// now may still use it.
void queue_release(struct queue *queue, const void *memory);

// Pinned host memory that holds a copy of device memory once queue_wait has returned true.
void *queue_download(struct queue *queue, const void *device, size_t size);

// Marks the work queued so far. And holds a queue's later work until the leader's last mark is
// passed, without the host waiting.
void queue_mark(struct queue *queue);
void queue_follow(struct queue *queue, const struct queue *leader);

// Waits for all queued work. False if anything failed.
bool queue_wait(struct queue *queue);

#define QUEUE_ARRAY(queue, type, count) ((type *)queue_allocate(queue, sizeof(type) * (count)))
#define QUEUE_ZEROS(queue, type, count) \
    ((type *)queue_allocate_filled(queue, 0, sizeof(type) * (count)))
#define QUEUE_UPLOAD(queue, type, host, count) \
    ((type *)queue_upload(queue, host, sizeof(type) * (count)))
#define QUEUE_DOWNLOAD(queue, type, device, count) \
    ((type *)queue_download(queue, device, sizeof(type) * (count)))

static inline bool queue_good(const struct queue *queue)
{
    return !queue->failure;
}

// For LAUNCH.
void queue_launched(struct queue *queue, const char *kernel);

END_C_DECLARATIONS
