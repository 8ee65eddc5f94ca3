// What the entry points of the stand-in runtime share. One lock guards all the devices.
#pragma once

#include "vgpu/device/device.h"

#include <cuda_runtime_api.h>

// The lock is held from api_enter to api_leave, which also keeps the thread's last error.
// api_enter gives the error that every call on the current device must return for now, or
// cudaSuccess.
cudaError_t api_enter(void);
cudaError_t api_leave(cudaError_t status);

// The thread's last error; and what it has done with the runtime since it last called the driver,
// whose current context follows from that.
extern _Thread_local cudaError_t last_error;
extern _Thread_local unsigned runtime_use;
enum { USED_DEVICE = 1, CHOSE_DEVICE = 2 };

// The body of an entry point: `work` runs under the lock, unless the device has failed.
#define API_CALL(work) \
    (runtime_use |= USED_DEVICE, api_leave(api_enter() ? api_sticky_error() : (work)))

// For calls that do not involve the device's state, and so survive its failure.
#define API_QUERY(work) (api_enter(), api_leave(work))

// For calls that give something back: they report a failed device, but release all the same.
#define API_RELEASE(work) (runtime_use |= USED_DEVICE, API_QUERY(api_unless_failed(work)))

// Of the calling thread's device, and of any.
cudaError_t api_sticky_error(void);
cudaError_t api_error_of(int index);
cudaError_t api_unless_failed(cudaError_t status);

// Stores `value` unless `result` is NULL, and gives the status for that.
#define API_RESULT(result, value) \
    ((result) ? (*(result) = (value), cudaSuccess) : cudaErrorInvalidValue)

// Returns from the function if `call` fails.
#define TRY(call)                     \
    do {                              \
        cudaError_t failure = (call); \
        if (failure != cudaSuccess)   \
            return failure;           \
    } while (0)

// The calling thread's device.
extern _Thread_local int current_device;

// Set for the time of a call under a name that makes stream 0 the thread's own.
extern _Thread_local bool default_stream_is_per_thread;

#define ALL_DEVICES UINT32_MAX // as a set

static inline bool api_is_device(int index)
{
    return index >= 0 && index < device.count;
}

// Runs `work` if the index is good.
#define WITH_DEVICE(index, work) (api_is_device(index) ? (work) : cudaErrorInvalidDevice)

// The body of every exported function that is not implemented.
cudaError_t api_refuse(const char *function);

// registration.c: gives the active device's variables their initial values again.
void api_reset_modules(void);

// The address and size of the variable whose host shadow is `symbol`.
cudaError_t api_find_symbol(const void *symbol, uint64_t *address, size_t *size);

#define DEFAULT_SHARED_LIMIT (48U << 10)
#define MAX_SHARED_LIMIT (227U << 10)
#define MAX_PITCH INT32_MAX
#define PITCH_ALIGNMENT 512
#define L2_CACHE_SIZE (4 << 20)
#define MAX_PERSISTING_L2_SIZE (L2_CACHE_SIZE / 2)
#define THREADS_PER_MULTIPROCESSOR 2048
#define BLOCKS_PER_MULTIPROCESSOR (MAX_RESIDENT_BLOCKS / MULTIPROCESSORS)
