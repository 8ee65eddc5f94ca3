// Finding the driver's functions at run time, and what cannot be served that way.
#include "vgpu/driver/driver.h"

#include "core/file.h"
#include "vgpu/driver/revisions.h"

#include <dlfcn.h>

// The runtime's header declares one form of a function at a time.
#pragma clang diagnostic ignored "-Wmissing-prototypes"

// Which CUDA 12 a program was built with is not known, so it gets the revisions that all share.
#define VERSION_12 12000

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
    if (table)
        *table = NULL;
    return DRIVER_ENTRY(NEED_NOTHING,
                        API_QUERY(driver_report(
                            cudaErrorNotSupported,
                            "%s calls cuGetExportTable, which is not supported: it holds NVIDIA's "
                            "static runtime, or is a closed library. If it is yours, link it with "
                            "-cudart shared",
                            known ? path_name(caller.dli_fname) : "the program")));
}

// The runtime's way to the same, for programs that do not link the driver. Who takes it has no
// other way to call cuInit.

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *outcome)
{
    cuInit(0);
    return API_QUERY((cudaError_t)cuGetProcAddress_v2(name, function, (int)version, flags,
                                                      (CUdriverProcAddressQueryResult *)outcome));
}

cudaError_t cudaGetDriverEntryPointByVersion_ptsz(const char *name, void **function,
                                                  unsigned version, unsigned long long flags,
                                                  enum cudaDriverEntryPointQueryResult *outcome)
{
    return cudaGetDriverEntryPointByVersion(name, function, version,
                                            flags ?: cudaEnablePerThreadDefaultStream, outcome);
}

#define DEFINE_ENTRY_POINT(name, versioned, version)                                \
    cudaError_t name(const char *symbol, void **function, unsigned long long flags, \
                     enum cudaDriverEntryPointQueryResult *outcome)                 \
    {                                                                               \
        return versioned(symbol, function, version, flags, outcome);                \
    }

DEFINE_ENTRY_POINT(cudaGetDriverEntryPoint, cudaGetDriverEntryPointByVersion, CUDART_VERSION)
DEFINE_ENTRY_POINT(cudaGetDriverEntryPoint_ptsz, cudaGetDriverEntryPointByVersion_ptsz,
                   CUDART_VERSION)
DEFINE_ENTRY_POINT(cudaGetDriverEntryPoint_12, cudaGetDriverEntryPointByVersion, VERSION_12)
DEFINE_ENTRY_POINT(cudaGetDriverEntryPoint_ptsz_12, cudaGetDriverEntryPointByVersion_ptsz,
                   VERSION_12)
