// Choosing, setting up, joining and resetting devices.
#include "vgpu/api/capture.h"

#include "core/memory.h"
#include "vgpu/checks/leaks.h"
#include "vgpu/checks/unrecorded.h"

#define LIMIT_COUNT (cudaLimitPersistingL2CacheSize + 1)

// A thread's stack and printf's buffer grow as they need, so their limits are only kept.
static const struct limit {
    size_t initial, most;
} limits[LIMIT_COUNT] = {
    [cudaLimitStackSize] = {1024, 512 << 10},
    [cudaLimitPrintfFifoSize] = {1 << 20, DEVICE_MEMORY},
    [cudaLimitMallocHeapSize] = {DEFAULT_HEAP_LIMIT, DEVICE_MEMORY},
    [cudaLimitDevRuntimePendingLaunchCount] = {2048, INT32_MAX},
    [cudaLimitMaxL2FetchGranularity] = {64, 128},
    [cudaLimitPersistingL2CacheSize] = {0, SIZE_MAX},
};

// A reset clears them.
static struct settings {
    unsigned flags;
    enum cudaFuncCache cache;
    bool limit_is_set[LIMIT_COUNT];
    size_t limits[LIMIT_COUNT];
} settings[MAX_DEVICES];

cudaError_t cudaGetDeviceCount(int *count)
{
    return API_QUERY(API_RESULT(count, device.count));
}

cudaError_t cudaGetDevice(int *index)
{
    return API_QUERY(API_RESULT(index, current_device));
}

cudaError_t cudaSetDevice(int index)
{
    return API_QUERY(
        WITH_DEVICE(index, (current_device = index, runtime_use |= CHOSE_DEVICE, cudaSuccess)));
}

static cudaError_t set_flags(int index, unsigned flags)
{
    unsigned scheduling = flags & cudaDeviceScheduleMask;
    if (flags & ~(unsigned)cudaDeviceMask || scheduling & (scheduling - 1))
        return cudaErrorInvalidValue;
    settings[index].flags = flags;
    return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    return API_CALL(set_flags(current_device, flags));
}

cudaError_t cudaGetDeviceFlags(unsigned *flags)
{
    return API_CALL(API_RESULT(flags, settings[current_device].flags | cudaDeviceMapHost));
}

cudaError_t cudaInitDevice(int index, unsigned device_flags, unsigned flags)
{
    return API_QUERY(WITH_DEVICE(index, flags > cudaInitDeviceFlagsAreValid ? cudaErrorInvalidValue
                                        : flags ? set_flags(index, device_flags)
                                                : cudaSuccess));
}

static bool has_limit(enum cudaLimit limit)
{
    return limit < LIMIT_COUNT && limits[limit].most;
}

static cudaError_t set_limit(enum cudaLimit limit, size_t value)
{
    if (!has_limit(limit))
        return cudaErrorUnsupportedLimit;
    if (value > limits[limit].most)
        return cudaErrorInvalidValue;
    if (limit == cudaLimitMallocHeapSize) {
        TRY(scheduler_drain_device(current_device));
        if (device.gpus[current_device].heap_used)
            return cudaErrorInvalidValue;
        device.gpus[current_device].heap_limit = value;
    }
    settings[current_device].limit_is_set[limit] = true;
    settings[current_device].limits[limit] =
        limit == cudaLimitPersistingL2CacheSize ? MIN(value, MAX_PERSISTING_L2_SIZE) : value;
    return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    return API_CALL(set_limit(limit, value));
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit)
{
    const struct settings *own = &settings[current_device];
    return API_CALL(has_limit(limit)
                        ? API_RESULT(value, own->limit_is_set[limit] ? own->limits[limit]
                                                                     : limits[limit].initial)
                        : cudaErrorUnsupportedLimit);
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference)
{
    return API_CALL(preference <= cudaFuncCachePreferEqual
                        ? (settings[current_device].cache = preference, cudaSuccess)
                        : cudaErrorInvalidValue);
}

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *preference)
{
    return API_CALL(API_RESULT(preference, settings[current_device].cache));
}

// The size of a bank is fixed.
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig banks)
{
    return API_CALL(banks <= cudaSharedMemBankSizeEightByte ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *banks)
{
    return API_CALL(API_RESULT(banks, cudaSharedMemBankSizeFourByte));
}

// There is no cache to reset, and no profiler listens.
cudaError_t cudaCtxResetPersistingL2Cache(void)
{
    return API_CALL(cudaSuccess);
}

// Not every toolkit has the header that declares these.
cudaError_t cudaProfilerStart(void) __attribute__((alias("cudaCtxResetPersistingL2Cache")));
cudaError_t cudaProfilerStop(void) __attribute__((alias("cudaCtxResetPersistingL2Cache")));

cudaError_t cudaDeviceCanAccessPeer(int *can, int index, int peer)
{
    return API_QUERY(WITH_DEVICE(index, WITH_DEVICE(peer, API_RESULT(can, index != peer))));
}

static cudaError_t describe_link(int *value, enum cudaDeviceP2PAttr attribute)
{
    if (attribute < cudaDevP2PAttrPerformanceRank ||
        attribute > cudaDevP2PAttrCudaArrayAccessSupported + 1)
        return cudaErrorInvalidValue;
    return API_RESULT(value, attribute == cudaDevP2PAttrAccessSupported ||
                                 attribute == cudaDevP2PAttrNativeAtomicSupported);
}

static bool are_peers(int a, int b)
{
    return api_is_device(a) && api_is_device(b) && a != b;
}

cudaError_t cudaDeviceGetP2PAttribute(int *value, enum cudaDeviceP2PAttr attribute, int from,
                                      int to)
{
    return API_QUERY(are_peers(from, to) ? describe_link(value, attribute)
                                         : cudaErrorInvalidDevice);
}

// Work that was queued while it had access keeps it.
static cudaError_t set_peer_access(int peer, bool enabled)
{
    if (!are_peers(current_device, peer))
        return cudaErrorInvalidDevice;
    if (!enabled)
        TRY(scheduler_drain_device(current_device));
    if ((device.gpus[peer].visitors >> current_device & 1) == enabled)
        return enabled ? cudaErrorPeerAccessAlreadyEnabled : cudaErrorPeerAccessNotEnabled;
    device.gpus[peer].visitors ^= 1U << current_device;
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags)
{
    return API_CALL(flags ? cudaErrorInvalidValue : set_peer_access(peer, true));
}

cudaError_t cudaDeviceDisablePeerAccess(int peer)
{
    return API_CALL(set_peer_access(peer, false));
}

static cudaError_t synchronise(void)
{
    TRY(capture_check_device());
    return scheduler_drain_device(current_device);
}

cudaError_t cudaDeviceSynchronize(void)
{
    return API_RELEASE(synchronise());
}

static void destroy_streams(int index)
{
    for (cudaStream_t stream = &streams, next; stream; stream = next) {
        next = stream->next;
        if (stream->device != index)
            continue;
        capture_leave(stream);
        if (!stream->implicit)
            stream_destroy(stream);
    }
}

// Queued work runs first, so that it does not go unchecked.
static cudaError_t reset(int index)
{
    if (scheduler_drain_device(index) == cudaErrorNotPermitted)
        return cudaErrorNotPermitted;
    unrecorded_close_devices(1U << index);
    leaks_report(1U << index, "at cudaDeviceReset");
    destroy_streams(index);
    events_invalidate(index);
    memory_release_all(index);
    memory_activate(index);
    api_reset_modules();
    for (int i = 0; i < device.count; i++)
        device.gpus[i].visitors &= ~(1U << index);
    device.gpus[index] = FRESH_GPU;
    settings[index] = (struct settings){0};
    cudaGetLastError();
    return api_sticky_error();
}

cudaError_t cudaDeviceReset(void)
{
    return API_QUERY(reset(current_device));
}
