// The calls in which the CUDA build and the serial build differ. Each returns NULL, or the name
// of the error.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum memory_place { ON_DEVICE, PINNED };

const char *backend_allocate(enum memory_place place, size_t size, void **memory);
const char *backend_free(enum memory_place place, void *memory);

const char *backend_create_stream(void **stream);
const char *backend_destroy_stream(void *stream);

const char *backend_create_event(void **event);
const char *backend_destroy_event(void *event);
const char *backend_record(void *stream, void *event);
const char *backend_follow(void *stream, void *event);
const char *backend_await(void *event);

// False if the event is still to come, and also on an error.
bool backend_has_passed(void *event);

const char *backend_copy(void *stream, void *to, const void *from, size_t size);
const char *backend_fill(void *stream, void *memory, int byte, size_t size);
const char *backend_wait(void *stream);
const char *backend_launch_error(void);
