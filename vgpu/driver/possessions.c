#include "vgpu/driver/possessions.h"

#include "core/memory.h"
#include "core/tree.h"

#include <search.h>
#include <stdlib.h>

struct possession {
    void *handle;
    uint64_t stamp;
    CUcontext owner;
    releaser *release;
};

struct estate {
    CUcontext owner;
    struct possession *items;
    size_t count;
};

static void *possessions;

static int compare_handles(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct possession *)left)->handle;
    uintptr_t b = (uintptr_t)((const struct possession *)right)->handle;
    return (a > b) - (a < b);
}

static struct possession *find_possession(void *handle)
{
    struct possession **found =
        tfind(&(struct possession){.handle = handle}, &possessions, compare_handles);
    return found ? *found : NULL;
}

void possession_remove(void *handle)
{
    api_enter();
    struct possession *possession = find_possession(handle);
    if (possession)
        tdelete(possession, &possessions, compare_handles);
    free(possession);
    api_leave(cudaSuccess);
}

void possession_add(CUcontext owner, void *handle, uint64_t stamp, releaser *release)
{
    struct possession possession = {handle, stamp, owner, release};
    api_enter();
    possession_remove(handle);
    tsearch(memory_copy(&possession, sizeof possession), &possessions, compare_handles);
    api_leave(cudaSuccess);
}

CUcontext possession_owner(void *handle, uint64_t stamp)
{
    api_enter();
    const struct possession *possession = find_possession(handle);
    CUcontext owner = possession && possession->stamp == stamp ? possession->owner : NULL;
    api_leave(cudaSuccess);
    return owner;
}

static void gather(void *item, void *argument)
{
    const struct possession *possession = item;
    struct estate *estate = argument;
    if (possession->owner == estate->owner)
        *APPEND(estate->items, estate->count) = *possession;
}

void possessions_release(CUcontext owner)
{
    struct estate estate = {.owner = owner};
    api_enter();
    tree_visit(possessions, gather, &estate);
    api_leave(cudaSuccess);
    for (size_t i = 0; i < estate.count; i++) {
        possession_remove(estate.items[i].handle);
        estate.items[i].release(estate.items[i].handle, estate.items[i].stamp);
    }
    free(estate.items);
}
