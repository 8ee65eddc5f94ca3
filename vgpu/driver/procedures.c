// Finding the driver's functions at run time, and what cannot be served that way.
#include "vgpu/driver/driver.h"

#include "core/file.h"
#include "core/text.h"
#include "vgpu/checks/report.h"
#include "vgpu/driver/revisions.h"

#include <dlfcn.h>
#include <stdlib.h>

CUresult driver_refuse(const char *function)
{
    return (CUresult)api_refuse(function);
}

CUresult cuInit(unsigned flags)
{
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    return (CUresult)cudaDriverGetVersion(version);
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *outcome)
{
    if (!name || !function || version < 0 || flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        return CUDA_ERROR_INVALID_VALUE;
    *function = revision_find(name, (unsigned)version,
                              flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    if (outcome)
        *outcome = *function               ? CU_GET_PROC_ADDRESS_SUCCESS
                   : revision_exists(name) ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                                           : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

// CUDA 11's, which has only its result to tell of a miss.
CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    CUresult result = cuGetProcAddress_v2(name, function, version, flags, NULL);
    return result == CUDA_SUCCESS && !*function ? CUDA_ERROR_NOT_FOUND : result;
}

// NVIDIA's runtime asks for these undocumented tables as it starts, and gives up without them.
CUresult cuGetExportTable(const void **table, const CUuuid *which)
{
    (void)which;
    Dl_info caller;
    bool known = dladdr(__builtin_return_address(0), &caller) && caller.dli_fname;
    char *what = text_format("%s calls cuGetExportTable, which is not supported: it holds NVIDIA's "
                             "static runtime, or is a closed library. If it is yours, link it with "
                             "-cudart shared",
                             known ? path_name(caller.dli_fname) : "the program");
    api_enter();
    report_refusal(what);
    api_leave(cudaSuccess);
    free(what);
    if (table)
        *table = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}
