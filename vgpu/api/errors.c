// The names and texts of errors. Logs are searched for these texts, so they are NVIDIA's own.
#include "vgpu/api/api.h"

#include "core/memory.h"

static const char unknown[] = "unrecognized error code";

const char *cudaGetErrorName(cudaError_t error)
{
#define X(name)          \
    if (error == (name)) \
        return #name;
#include "error_names.def"
#undef X
    return unknown;
}

const char *cudaGetErrorString(cudaError_t error)
{
    static const struct {
        cudaError_t error;
        const char *text;
    } texts[] = {
        {cudaSuccess, "no error"},
        {cudaErrorInvalidValue, "invalid argument"},
        {cudaErrorMemoryAllocation, "out of memory"},
        {cudaErrorInitializationError, "initialization error"},
        {cudaErrorInvalidConfiguration, "invalid configuration argument"},
        {cudaErrorInvalidSymbol, "invalid device symbol"},
        {cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"},
        {cudaErrorMissingConfiguration, "__global__ function call is not configured"},
        {cudaErrorInvalidDeviceFunction, "invalid device function"},
        {cudaErrorInvalidDevice, "invalid device ordinal"},
        {cudaErrorInvalidResourceHandle, "invalid resource handle"},
        {cudaErrorNotReady, "device not ready"},
        {cudaErrorIllegalAddress, "an illegal memory access was encountered"},
        {cudaErrorLaunchTimeout, "the launch timed out and was terminated"},
        {cudaErrorAssert, "device-side assert triggered"},
        {cudaErrorMisalignedAddress, "misaligned address"},
        {cudaErrorLaunchFailure, "unspecified launch failure"},
        {cudaErrorNotSupported, "operation not supported"},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i].error == error)
            return texts[i].text;
    return cudaGetErrorName(error);
}
