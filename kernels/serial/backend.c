// The serial build: device memory is the heap, and queued work is done at once.
#include "kernels/runtime/backend.h"

#include "kernels/runtime/portable.h"

#include <stdlib.h>
#include <string.h>

_Thread_local struct serial_index blockIdx, gridDim;

const char *backend_allocate(enum memory_place place, size_t size, void **memory)
{
    (void)place;
    *memory = malloc(size);
    return *memory ? NULL : "out of memory";
}

const char *backend_free(enum memory_place place, void *memory)
{
    (void)place;
    free(memory);
    return NULL;
}

const char *backend_create_stream(void **stream)
{
    *stream = NULL;
    return NULL;
}

const char *backend_destroy_stream(void *stream)
{
    (void)stream;
    return NULL;
}

const char *backend_create_event(void **event)
{
    return backend_create_stream(event);
}

const char *backend_destroy_event(void *event)
{
    return backend_destroy_stream(event);
}

const char *backend_record(void *stream, void *event)
{
    (void)event;
    return backend_wait(stream);
}

const char *backend_follow(void *stream, void *event)
{
    return backend_record(stream, event);
}

const char *backend_await(void *event)
{
    return backend_wait(event);
}

bool backend_has_passed(void *event)
{
    return !backend_await(event);
}

const char *backend_copy(void *stream, void *to, const void *from, size_t size)
{
    (void)stream;
    memcpy(to, from, size);
    return NULL;
}

const char *backend_fill(void *stream, void *memory, int byte, size_t size)
{
    (void)stream;
    memset(memory, byte, size);
    return NULL;
}

const char *backend_wait(void *stream)
{
    (void)stream;
    return NULL;
}

const char *backend_launch_error(void)
{
    return NULL;
}
