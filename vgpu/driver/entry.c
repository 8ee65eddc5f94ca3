// Starting the driver, entering and leaving its functions, and its errors.
#include "vgpu/driver/contexts.h"

#include "core/buffer.h"
#include "vgpu/checks/report.h"

#include <stdatomic.h>

static atomic_bool initialised;
static _Thread_local cudaError_t kept_error;

cudaError_t driver_enter(enum need need)
{
    kept_error = last_error;
    if (runtime_use) {
        initialised = true;
        context_follow_runtime(runtime_use & CHOSE_DEVICE);
    }
    if (need != NEED_NOTHING && !initialised)
        return cudaErrorInitializationError;
    return need == NEED_CONTEXT ? context_activate() : cudaSuccess;
}

CUresult driver_leave(cudaError_t status)
{
    last_error = kept_error;
    runtime_use = 0;
    switch (status) {
    case cudaErrorInvalidConfiguration:
    case cudaErrorInvalidPitchValue:
    case cudaErrorInvalidMemcpyDirection:
        return CUDA_ERROR_INVALID_VALUE;
    case cudaErrorInvalidDeviceFunction:
        return CUDA_ERROR_INVALID_HANDLE;
    default:
        return (CUresult)status;
    }
}

CUresult driver_refuse(const char *function)
{
    return DRIVER_ENTRY(NEED_NOTHING, api_refuse(function));
}

cudaError_t driver_report(cudaError_t status, const char *format, ...)
{
    struct buffer what = {0};
    va_list list;
    va_start(list, format);
    buffer_print_list(&what, format, list);
    va_end(list);
    report_refusal(buffer_text(&what));
    buffer_free(&what);
    return status;
}

CUresult cuInit(unsigned flags)
{
    initialised |= !flags;
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    return DRIVER_ENTRY(NEED_NOTHING, cudaDriverGetVersion(version));
}

static const char *name_of(CUresult error)
{
#define X(name)          \
    if (error == (name)) \
        return #name;
#include "driver_errors.def"
#undef X
    return NULL;
}

static const char *text_of(CUresult error)
{
    if (!name_of(error))
        return NULL;
    // For a code that only the driver has, the runtime gives one answer to both questions.
    const char *text = cudaGetErrorString((cudaError_t)error);
    return text == cudaGetErrorName((cudaError_t)error) ? name_of(error) : text;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
    return name && (*name = name_of(error)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    return text && (*text = text_of(error)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
