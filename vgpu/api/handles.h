// Which of the pointers that a program hands in are objects that it was given and still has.
#pragma once

#include "vgpu/api/api.h"

enum handle_kind { HANDLE_EVENT, HANDLE_GRAPH, HANDLE_NODE, HANDLE_EXECUTABLE, HANDLE_KIND_COUNT };

// A copy of the object on the heap.
void *handle_create(enum handle_kind kind, const void *object, size_t size)
    __attribute__((returns_nonnull));
void handle_destroy(enum handle_kind kind, void *handle);

bool handle_is(enum handle_kind kind, const void *handle);
