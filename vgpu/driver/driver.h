// What the entry points of the driver API share. They are a thin layer over the runtime's, whose
// streams, events, pointers and kernels serve both. Inside, a status is the runtime's too: the two
// number their errors alike.
#pragma once

#include "vgpu/api/api.h"

// Declares every revision of each function under the name that the library exports.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

#if CUDA_VERSION < 13000
CUresult cuCtxGetDevice_v2(CUdevice *index, CUcontext handle);
CUresult cuCtxSynchronize_v2(CUcontext handle);
#endif

#define INVALID_CONTEXT cudaErrorDeviceUninitialized

enum need { NEED_NOTHING, NEED_INIT, NEED_CONTEXT };

// Calls to the runtime between these two leave no trace in the thread's last error, and go to the
// device of its current context. They do not nest. The device's lock is not held, since the work
// may wait; whatever touches this folder's shared state takes it with API_QUERY.
cudaError_t driver_enter(enum need need);
CUresult driver_leave(cudaError_t status);

// The body of an entry point.
#define DRIVER_ENTRY(need, work) driver_leave(driver_enter(need) ?: (work))
#define DRIVER_CALL(work) DRIVER_ENTRY(NEED_CONTEXT, work)
#define DRIVER_QUERY(work) DRIVER_ENTRY(NEED_INIT, work)

// A created stream brings its own context.
#define STREAM_CALL(stream, work) \
    DRIVER_ENTRY(is_default_stream(stream) ? NEED_CONTEXT : NEED_INIT, work)

static inline bool is_default_stream(CUstream stream)
{
    return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

// Defines a function that has the parameter `stream`, and its twin for programs whose default
// stream is the thread's own.
#define DEFINE_STREAMED(name, parameters, work)          \
    CUresult name parameters                             \
    {                                                    \
        return STREAM_CALL(stream, work);                \
    }                                                    \
    CUresult name##_ptsz parameters                      \
    {                                                    \
        stream = stream ? stream : CU_STREAM_PER_THREAD; \
        return STREAM_CALL(stream, work);                \
    }

// Defines an older name of a function that has kept its parameters.
#define DEFINE_ALIAS(old, new) __typeof__(new)(old) __attribute__((alias(#new)));

// The body of every exported function that is not implemented.
CUresult driver_refuse(const char *function);

// Reports what cannot be served, and gives `status`. The lock is held.
cudaError_t driver_report(cudaError_t status, const char *format, ...) PRINTF_LIKE(2);
