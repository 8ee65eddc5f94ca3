// What the entry points of the stand-in runtime share. One lock guards the whole device.
#pragma once

#include "vgpu/device/device.h"

#include <cuda_runtime_api.h>

// The lock is held from api_enter to api_leave, which also keeps the thread's last error.
// api_enter gives the error that every call must return for now, or cudaSuccess.
cudaError_t api_enter(void);
cudaError_t api_leave(cudaError_t status);

// The body of an entry point: `work` runs under the lock, unless the device has failed.
#define API_CALL(work) api_leave(api_enter() ? api_sticky_error() : (work))

// For calls that do not involve the device's state, and so survive its failure.
#define API_QUERY(work) (api_enter(), api_leave(work))

// For calls that give something back: they report a failed device, but release all the same.
#define API_RELEASE(work) (api_enter(), api_leave(api_unless_failed(work)))

cudaError_t api_sticky_error(void);
cudaError_t api_unless_failed(cudaError_t status);

// Stores `value` unless `result` is NULL, and gives the status for that.
#define API_RESULT(result, value) \
    ((result) ? (*(result) = (value), cudaSuccess) : cudaErrorInvalidValue)

// Lets go of the lock until another thread calls api_notify, or for the time of a host function.
void api_wait(void);
void api_notify(void);
void api_call_unlocked(void (*function)(void *), void *argument);

// Makes sure that queued work also runs while the host waits outside CUDA.
void api_start_pump(void);

// The body of every exported function that is not implemented.
cudaError_t api_refuse(const char *function);

// registration.c: gives the variables of every loaded module their initial values again.
void api_reset_modules(void);

// The address and size of the variable whose host shadow is `symbol`.
cudaError_t api_find_symbol(const void *symbol, uint64_t *address, size_t *size);

#define DEFAULT_SHARED_LIMIT (48U << 10)
#define MAX_SHARED_LIMIT (227U << 10)
#define THREADS_PER_MULTIPROCESSOR 2048
#define BLOCKS_PER_MULTIPROCESSOR (MAX_RESIDENT_BLOCKS / MULTIPROCESSORS)
