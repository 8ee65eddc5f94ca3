// As much of NVIDIA's runtime and driver as it takes to be found and to launch. No kernel runs.
// With MOCK_STATUS the devices cannot be counted, and with MOCK_LINE the second launch prints that
// line and fails as an assertion does: in the wait, or with MOCK_LAUNCH at once and with that
// status.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int launches, sticky;

static void fail_assertion(void)
{
    if (launches == 2 && !sticky && getenv("MOCK_LINE")) {
        fprintf(stderr, "%s\n", getenv("MOCK_LINE"));
        sticky = 710;
    }
}

static int launch(void)
{
    const char *status = getenv("MOCK_LAUNCH");
    if (++launches != 2 || !status)
        return sticky;
    fail_assertion();
    return (int)strtol(status, NULL, 10);
}

#define RETURNS(name, value) \
    int name(void)           \
    {                        \
        return value;        \
    }
#define GIVES(name, value) \
    int name(int *result)  \
    {                      \
        *result = value;   \
        return 0;          \
    }

// NOLINTBEGIN(bugprone-reserved-identifier): they are NVIDIA's
RETURNS(__cudaRegisterFatBinary, 0)
RETURNS(__cudaRegisterFatBinaryEnd, 0)
RETURNS(__cudaUnregisterFatBinary, 0)
RETURNS(__cudaRegisterFunction, 0)
RETURNS(__cudaInitModule, 0)
RETURNS(__cudaGetKernel, 0)
RETURNS(__cudaPushCallConfiguration, 0)
RETURNS(__cudaPopCallConfiguration, 0)
RETURNS(__cudaLaunchKernel, launch())
// NOLINTEND(bugprone-reserved-identifier)
RETURNS(cudaLaunchKernel, launch())
RETURNS(cudaMalloc, sticky)
RETURNS(cudaMemcpy, sticky)
RETURNS(cudaFree, sticky)
RETURNS(cudaDeviceSynchronize, sticky)
RETURNS(cuInit, 0)
RETURNS(cuDevicePrimaryCtxRetain, 0)
RETURNS(cuCtxSetCurrent, 0)
RETURNS(cuModuleUnload, 0)
RETURNS(cuModuleGetFunction, 0)
RETURNS(cuMemAlloc_v2, 0)
RETURNS(cuLaunchKernel, (launches++, 0))
RETURNS(cuStreamSynchronize, 0)
GIVES(cudaDriverGetVersion, 11040)
GIVES(cudaRuntimeGetVersion, 13000)
GIVES(cuDeviceGetAttribute, 8)

int cudaGetDeviceCount(int *count)
{
    *count = 1;
    return (int)strtol(getenv("MOCK_STATUS") ?: "0", NULL, 10);
}

const char *cudaGetErrorString(void)
{
    return "a mock error";
}

int cuDeviceGetName(char *name, int size)
{
    return snprintf(name, (size_t)size, "Mock GPU") < 0;
}

int cudaFuncGetName(const char **name)
{
    *name = launches == 1 ? "_Z5judgeP5statec" : "_Z7measureP5state";
    return sticky;
}

int cudaStreamSynchronize(void)
{
    fail_assertion();
    return sticky;
}

// This chip lacks one instruction, computes only zeros, and faults at each hundredth launch.
int cuModuleLoadData(const void **module, const char *ptx)
{
    *module = &launches;
    return strstr(ptx, "elect.sync") ? 218 : 0;
}

int cuMemcpyDtoH_v2(uint64_t *result)
{
    *result = 0;
    return launches == 100 ? 700 : 0;
}
