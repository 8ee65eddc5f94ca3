#include "vgpu/api/handles.h"

#include "core/memory.h"

#include <search.h>
#include <stdlib.h>

static void *trees[HANDLE_KIND_COUNT];

static int compare(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

void *handle_create(enum handle_kind kind, const void *object, size_t size)
{
    void *handle = memory_copy(object, size);
    tsearch(handle, &trees[kind], compare);
    return handle;
}

void handle_destroy(enum handle_kind kind, void *handle)
{
    tdelete(handle, &trees[kind], compare);
    free(handle);
}

bool handle_is(enum handle_kind kind, const void *handle)
{
    return handle && tfind(handle, &trees[kind], compare);
}
