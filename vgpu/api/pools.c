// Memory that is allocated and freed in stream order. A pool keeps accounts and says who has
// access, but it holds nothing back and reuses no address, so a use after a free is always seen.
#include "vgpu/api/capture.h"

#include "core/memory.h"
#include "vgpu/api/ordering.h"
#include "vgpu/checks/leaks.h"

#include <stdlib.h>

#define REUSE_POLICY_COUNT 3

struct CUmemPoolHandle_st {
    struct CUmemPoolHandle_st *next;
    struct pool pool;
    int device;
    bool destroyed; // it goes once its memory has
    size_t limit;   // 0 for none
    uint64_t release_threshold;
    bool forbids_reuse[REUSE_POLICY_COUNT];
};

// Runs `work` if the handle is good.
#define WITH_POOL(handle, work) (is_pool(handle) ? (work) : cudaErrorInvalidValue)

static cudaMemPool_t pools, default_pools[MAX_DEVICES], chosen_pools[MAX_DEVICES];
static struct pool graph_pools[MAX_DEVICES];

static bool is_pool(cudaMemPool_t handle)
{
    cudaMemPool_t pool = pools;
    while (pool && pool != handle)
        pool = pool->next;
    return pool && !pool->destroyed;
}

static cudaMemPool_t add_pool(int index, size_t limit)
{
    return pools = memory_copy(&(struct CUmemPoolHandle_st){pools, .device = index, .limit = limit},
                               sizeof *pools);
}

static cudaMemPool_t default_pool(int index)
{
    return default_pools[index] = default_pools[index] ? default_pools[index] : add_pool(index, 0);
}

static cudaMemPool_t current_pool(int index)
{
    return chosen_pools[index] ? chosen_pools[index] : default_pool(index);
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int index)
{
    return API_CALL(WITH_DEVICE(index, API_RESULT(pool, default_pool(index))));
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int index)
{
    return API_CALL(WITH_DEVICE(index, API_RESULT(pool, current_pool(index))));
}

cudaError_t cudaDeviceSetMemPool(int index, cudaMemPool_t pool)
{
    return API_CALL(WITH_DEVICE(
        index, WITH_POOL(pool, pool->device == index ? (chosen_pools[index] = pool, cudaSuccess)
                                                     : cudaErrorInvalidValue)));
}

static cudaError_t check_location(struct cudaMemLocation location)
{
    if (location.type > cudaMemLocationTypeDevice &&
        location.type <= cudaMemLocationTypeHostNumaCurrent)
        return api_refuse("cudaMemPoolCreate, or any use of a pool, on the host");
    return location.type == cudaMemLocationTypeDevice && api_is_device(location.id)
               ? cudaSuccess
               : cudaErrorInvalidValue;
}

static cudaError_t create(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties)
{
    if (!properties || properties->allocType == cudaMemAllocationTypeInvalid)
        return cudaErrorInvalidValue;
    if (properties->allocType != cudaMemAllocationTypePinned || properties->handleTypes)
        return api_refuse("cudaMemPoolCreate for managed or exportable memory");
    TRY(check_location(properties->location));
    return API_RESULT(pool, add_pool(properties->location.id, properties->maxSize));
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties)
{
    return API_CALL(create(pool, properties));
}

static cudaError_t destroy(cudaMemPool_t pool)
{
    if (pool == default_pools[pool->device])
        return cudaErrorInvalidValue;
    if (pool == chosen_pools[pool->device])
        chosen_pools[pool->device] = NULL;
    pool->destroyed = true;
    for (cudaMemPool_t *link = &pools; (pool = *link);) {
        if (pool->destroyed && !pool->pool.used) {
            *link = pool->next;
            free(pool);
        } else {
            link = &pool->next;
        }
    }
    return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool)
{
    return API_RELEASE(WITH_POOL(pool, destroy(pool)));
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept)
{
    (void)kept;
    return API_CALL(WITH_POOL(pool, cudaSuccess));
}

static bool *reuse_policy(cudaMemPool_t pool, enum cudaMemPoolAttr attribute)
{
    unsigned index = attribute - cudaMemPoolReuseFollowEventDependencies;
    return index < REUSE_POLICY_COUNT ? &pool->forbids_reuse[index] : NULL;
}

static cudaError_t read_account(const struct pool *pool, enum cudaMemPoolAttr attribute,
                                uint64_t *value)
{
    if (attribute == cudaMemPoolAttrUsedMemCurrent ||
        attribute == cudaMemPoolAttrReservedMemCurrent)
        return API_RESULT(value, pool->used);
    if (attribute == cudaMemPoolAttrUsedMemHigh)
        return API_RESULT(value, pool->most_used);
    return attribute == cudaMemPoolAttrReservedMemHigh ? API_RESULT(value, pool->most_reserved)
                                                       : cudaErrorInvalidValue;
}

// A high-water mark can be set to 0, and is then as high as the water.
static cudaError_t reset_account(struct pool *pool, enum cudaMemPoolAttr attribute,
                                 const uint64_t *value)
{
    if (!value || *value ||
        (attribute != cudaMemPoolAttrUsedMemHigh && attribute != cudaMemPoolAttrReservedMemHigh))
        return cudaErrorInvalidValue;
    *(attribute == cudaMemPoolAttrUsedMemHigh ? &pool->most_used : &pool->most_reserved) =
        pool->used;
    return cudaSuccess;
}

static cudaError_t get_attribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    if (reuse_policy(pool, attribute))
        return API_RESULT((int *)value, !*reuse_policy(pool, attribute));
    if (attribute == cudaMemPoolAttrReleaseThreshold)
        return API_RESULT((uint64_t *)value, pool->release_threshold);
    return read_account(&pool->pool, attribute, value);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    return API_CALL(WITH_POOL(pool, get_attribute(pool, attribute, value)));
}

static cudaError_t set_attribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    if (value && reuse_policy(pool, attribute))
        *reuse_policy(pool, attribute) = !*(int *)value;
    else if (value && attribute == cudaMemPoolAttrReleaseThreshold)
        pool->release_threshold = *(uint64_t *)value;
    else
        return reset_account(&pool->pool, attribute, value);
    return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    return API_CALL(WITH_POOL(pool, set_attribute(pool, attribute, value)));
}

// Changes nothing unless all of it is good. The owner cannot lose its access.
static cudaError_t set_access(uint32_t *visitors, int owner, const struct cudaMemAccessDesc *access,
                              size_t count)
{
    uint32_t set = *visitors;
    for (size_t i = 0; i < count; i++) {
        TRY(access ? check_location(access[i].location) : cudaErrorInvalidValue);
        if (access[i].flags == cudaMemAccessFlagsProtReadWrite)
            set |= 1U << access[i].location.id;
        else if (access[i].flags == cudaMemAccessFlagsProtRead)
            return api_refuse("cudaMemPoolSetAccess for reading only");
        else if (access[i].flags == cudaMemAccessFlagsProtNone && access[i].location.id != owner)
            set &= ~(1U << access[i].location.id);
        else
            return cudaErrorInvalidValue;
    }
    *visitors = set;
    return cudaSuccess;
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const struct cudaMemAccessDesc *access,
                                 size_t count)
{
    return API_CALL(WITH_POOL(pool, set_access(&pool->pool.visitors, pool->device, access, count)));
}

static cudaError_t get_access(enum cudaMemAccessFlags *flags, cudaMemPool_t pool,
                              const struct cudaMemLocation *location)
{
    TRY(location ? check_location(*location) : cudaErrorInvalidValue);
    bool open = location->id == pool->device || pool->pool.visitors >> location->id & 1;
    return API_RESULT(flags, open ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone);
}

cudaError_t cudaMemPoolGetAccess(enum cudaMemAccessFlags *flags, cudaMemPool_t pool,
                                 struct cudaMemLocation *location)
{
    return API_CALL(WITH_POOL(pool, get_access(flags, pool, location)));
}

cudaError_t work_of_graph_allocation(struct work *work, size_t size,
                                     struct cudaMemLocation location,
                                     const struct cudaMemAccessDesc *access, size_t access_count)
{
    uint32_t visitors = 0;
    TRY(size ? check_location(location) : cudaErrorInvalidValue);
    TRY(set_access(&visitors, location.id, access, access_count));
    memory_activate(location.id);
    *work = (struct work){cudaGraphNodeTypeMemAlloc, location.id,
                          .allocation =
                              memory_place(MEMORY_DEVICE, size, NULL, &graph_pools[location.id])};
    if (!work->allocation)
        return cudaErrorMemoryAllocation;
    work->allocation->visitors = visitors;
    return cudaSuccess;
}

cudaError_t work_of_graph_free(struct work *work, void *pointer)
{
    struct allocation *allocation = memory_find((uintptr_t)pointer);
    if (!allocation || allocation->start != (uintptr_t)pointer ||
        allocation->pool != &graph_pools[allocation->device] ||
        !(allocation->live || allocation->holders))
        return cudaErrorInvalidValue;
    *work = (struct work){cudaGraphNodeTypeMemFree, allocation->device, .allocation = allocation};
    return cudaSuccess;
}

static cudaError_t capture_allocation(void **pointer, size_t size, cudaMemPool_t pool,
                                      cudaStream_t stream)
{
    struct work work;
    TRY(work_of_graph_allocation(
        &work, size, (struct cudaMemLocation){cudaMemLocationTypeDevice, pool->device}, NULL, 0));
    work.allocation->visitors = pool->pool.visitors;
    *pointer = (void *)work.allocation->start;
    return stream_submit(stream, work);
}

static bool has_room(cudaMemPool_t pool, size_t size)
{
    return size <= DEVICE_MEMORY - memory_in_use(pool->device) &&
           (!pool->limit || size <= pool->limit - pool->pool.used);
}

// From the current pool of the stream's device, if none is given. The memory is there at once.
static cudaError_t allocate(void **pointer, size_t size, cudaMemPool_t pool, cudaStream_t handle)
{
    cudaStream_t stream;
    TRY(stream_open(handle, &stream));
    TRY(API_RESULT(pointer, NULL));
    pool = pool ? pool : current_pool(stream->device);
    if (!size)
        return cudaSuccess;
    if (stream->capture)
        return capture_allocation(pointer, size, pool, stream);
    if (!has_room(pool, size))
        TRY(scheduler_catch_up(ALL_DEVICES));
    TRY(stream_open(handle, &stream)); // Another thread may have destroyed it meanwhile.
    if (!is_pool(pool) || !has_room(pool, size))
        return cudaErrorMemoryAllocation;
    memory_activate(pool->device);
    struct allocation *allocation = memory_place(MEMORY_DEVICE, size, NULL, &pool->pool);
    if (!allocation || !memory_back(allocation))
        return cudaErrorMemoryAllocation;
    allocation->claimed = true;
    ordering_allocate(stream, allocation);
    leaks_give(GIVER_MALLOC_ASYNC, allocation->start, size, pool->device);
    *pointer = (void *)allocation->start;
    return cudaSuccess;
}

cudaError_t cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream)
{
    return API_CALL(allocate(pointer, size, NULL, stream));
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream)
{
    return API_CALL(WITH_POOL(pool, allocate(pointer, size, pool, stream)));
}

static cudaError_t release(void *pointer, cudaStream_t stream)
{
    struct work work;
    TRY(stream_open(stream, &stream));
    if (!pointer)
        return cudaSuccess;
    TRY(stream->capture ? work_of_graph_free(&work, pointer)
                        : work_of_free(&work, "cudaFreeAsync", pointer));
    return work.allocation->kind == MEMORY_DEVICE ? stream_submit(stream, work)
                                                  : cudaErrorInvalidValue;
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream)
{
    return API_RELEASE(release(pointer, stream));
}

// 0, which is no attribute, if there is none like it.
static enum cudaMemPoolAttr as_pool_attribute(enum cudaGraphMemAttributeType attribute)
{
    static const enum cudaMemPoolAttr alike[] = {
        [cudaGraphMemAttrUsedMemCurrent] = cudaMemPoolAttrUsedMemCurrent,
        [cudaGraphMemAttrUsedMemHigh] = cudaMemPoolAttrUsedMemHigh,
        [cudaGraphMemAttrReservedMemCurrent] = cudaMemPoolAttrReservedMemCurrent,
        [cudaGraphMemAttrReservedMemHigh] = cudaMemPoolAttrReservedMemHigh};
    return attribute < COUNT_OF(alike) ? alike[attribute] : 0;
}

cudaError_t cudaDeviceGetGraphMemAttribute(int index, enum cudaGraphMemAttributeType attribute,
                                           void *value)
{
    return API_CALL(
        WITH_DEVICE(index, read_account(&graph_pools[index], as_pool_attribute(attribute), value)));
}

cudaError_t cudaDeviceSetGraphMemAttribute(int index, enum cudaGraphMemAttributeType attribute,
                                           void *value)
{
    return API_CALL(WITH_DEVICE(
        index, reset_account(&graph_pools[index], as_pool_attribute(attribute), value)));
}

cudaError_t cudaDeviceGraphMemTrim(int index)
{
    return API_CALL(WITH_DEVICE(index, cudaSuccess));
}
