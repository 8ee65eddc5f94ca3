// Every answer comes from the runtime, so the libraries agree.
#include "vgpu/nvml/nvml.h"

#include "core/memory.h"
#include "vgpu/device/memory.h"
#include "vgpu/driver/driver.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

// The first of NVIDIA's drivers to serve CUDA 13.0.
#define DRIVER_VERSION "580.65.06"

#define KNOWN_INIT_FLAGS 3U
#define HOPPER 9
#define UUID_SIZE 41

static atomic_int users;

#define NVML_CALL(work) (users > 0 ? (work) : NVML_UNINITIALIZED)
#define NVML_RESULT(result, value) \
    ((result) ? (*(result) = (value), NVML_SUCCESS) : NVML_INVALID_ARGUMENT)

// Asks the runtime, and leaves no trace there.
#define ASK(call) status_of(DRIVER_ENTRY(NEED_NOTHING, call))

static enum nvml_status status_of(CUresult result)
{
    if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_INVALID_DEVICE)
        return NVML_INVALID_ARGUMENT;
    return result == CUDA_SUCCESS ? NVML_SUCCESS : NVML_UNKNOWN;
}

enum nvml_status nvml_refuse(const char *function)
{
    driver_refuse(function);
    return NVML_NOT_SUPPORTED;
}

enum nvml_status nvmlInitWithFlags(unsigned flags)
{
    return flags & ~KNOWN_INIT_FLAGS ? NVML_INVALID_ARGUMENT : (users++, NVML_SUCCESS);
}

enum nvml_status nvmlInit_v2(void)
{
    return nvmlInitWithFlags(0);
}

enum nvml_status nvmlShutdown(void)
{
    return NVML_CALL((users--, NVML_SUCCESS));
}

const char *nvmlErrorString(enum nvml_status status)
{
    static const char *const texts[] = {
        [NVML_SUCCESS] = "Success",
        [NVML_UNINITIALIZED] = "Uninitialized",
        [NVML_INVALID_ARGUMENT] = "Invalid Argument",
        [NVML_NOT_SUPPORTED] = "Not Supported",
        [NVML_NOT_FOUND] = "Not Found",
        [NVML_INSUFFICIENT_SIZE] = "Insufficient Size",
        [NVML_VERSION_MISMATCH] = "Argument Version Mismatch",
    };
    return status < COUNT_OF(texts) && texts[status] ? texts[status] : "Unknown Error";
}

static enum nvml_status give_text(char *to, unsigned size, const char *text)
{
    if (!to)
        return NVML_INVALID_ARGUMENT;
    if (size <= strlen(text))
        return NVML_INSUFFICIENT_SIZE;
    memcpy(to, text, strlen(text) + 1);
    return NVML_SUCCESS;
}

enum nvml_status nvmlSystemGetDriverVersion(char *text, unsigned size)
{
    return NVML_CALL(give_text(text, size, DRIVER_VERSION));
}

enum nvml_status nvmlSystemGetNVMLVersion(char *text, unsigned size)
{
    return give_text(text, size, "13." DRIVER_VERSION);
}

enum nvml_status nvmlSystemGetCudaDriverVersion_v2(int *version)
{
    return ASK(cudaDriverGetVersion(version));
}

enum nvml_status nvmlDeviceGetCount_v2(unsigned *count)
{
    return NVML_CALL(ASK(cudaGetDeviceCount((int *)count)));
}

static enum nvml_status describe(nvml_device handle, struct cudaDeviceProp *all)
{
    return NVML_CALL(ASK(cudaGetDeviceProperties(all, (int)MIN(handle - 1, INT32_MAX))));
}

enum nvml_status nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml_device *handle)
{
    struct cudaDeviceProp all;
    return describe((nvml_device)index + 1, &all) ?: NVML_RESULT(handle, index + 1);
}

enum nvml_status nvmlDeviceGetHandleByUUID(const char *uuid, nvml_device *handle)
{
    if (!uuid || users <= 0)
        return NVML_CALL(NVML_INVALID_ARGUMENT);
    char own[UUID_SIZE];
    for (nvml_device each = 1; nvmlDeviceGetUUID(each, own, sizeof own) == NVML_SUCCESS; each++)
        if (strcasecmp(own, uuid) == 0)
            return NVML_RESULT(handle, each);
    return NVML_NOT_FOUND;
}

enum nvml_status nvmlDeviceGetHandleByPciBusId_v2(const char *id, nvml_device *handle)
{
    int index = 0;
    if (!id || users <= 0)
        return NVML_CALL(NVML_INVALID_ARGUMENT);
    return ASK(cudaDeviceGetByPCIBusId(&index, id)) ? NVML_NOT_FOUND
                                                    : NVML_RESULT(handle, (nvml_device)index + 1);
}

enum nvml_status nvmlDeviceGetIndex(nvml_device handle, unsigned *index)
{
    struct cudaDeviceProp all;
    return describe(handle, &all) ?: NVML_RESULT(index, (unsigned)handle - 1);
}

enum nvml_status nvmlDeviceGetName(nvml_device handle, char *text, unsigned size)
{
    struct cudaDeviceProp all;
    return describe(handle, &all) ?: give_text(text, size, all.name);
}

static const char *print_uuid(char text[UUID_SIZE], const cudaUUID_t *uuid)
{
    char *end = stpcpy(text, "GPU");
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        end += sprintf(end, "%s%02x", starts_group ? "-" : "", (uint8_t)uuid->bytes[i]);
    }
    return text;
}

enum nvml_status nvmlDeviceGetUUID(nvml_device handle, char *text, unsigned size)
{
    struct cudaDeviceProp all;
    char uuid[UUID_SIZE];
    return describe(handle, &all) ?: give_text(text, size, print_uuid(uuid, &all.uuid));
}

enum nvml_status nvmlDeviceGetCudaComputeCapability(nvml_device handle, int *major, int *minor)
{
    struct cudaDeviceProp all = {0};
    return describe(handle, &all) ?: NVML_RESULT(major, all.major) ?: NVML_RESULT(minor, all.minor);
}

enum nvml_status nvmlDeviceGetArchitecture(nvml_device handle, unsigned *architecture)
{
    struct cudaDeviceProp all;
    return describe(handle, &all) ?: NVML_RESULT(architecture, HOPPER);
}

enum nvml_status nvmlDeviceGetComputeMode(nvml_device handle, int *mode)
{
    struct cudaDeviceProp all;
    return describe(handle, &all)
               ?: ASK(cudaDeviceGetAttribute(mode, cudaDevAttrComputeMode, (int)handle - 1));
}

// This is how a device that cannot be partitioned answers, and probes expect it.
enum nvml_status nvmlDeviceGetMigMode(nvml_device handle, unsigned *current, unsigned *pending)
{
    struct cudaDeviceProp all;
    return describe(handle, &all)
               ?: current && pending ? NVML_NOT_SUPPORTED
                                     : NVML_INVALID_ARGUMENT;
}

// Of this process alone.
static struct nvml_memory measure(int index)
{
    api_enter();
    uint64_t used = memory_in_use(index);
    api_leave(cudaSuccess);
    return (struct nvml_memory){DEVICE_MEMORY, DEVICE_MEMORY - used, used};
}

enum nvml_status nvmlDeviceGetMemoryInfo(nvml_device handle, struct nvml_memory *memory)
{
    struct cudaDeviceProp all;
    return describe(handle, &all) ?: NVML_RESULT(memory, measure((int)handle - 1));
}

enum nvml_status nvmlDeviceGetMemoryInfo_v2(nvml_device handle, struct nvml_memory_v2 *memory)
{
    struct nvml_memory old = {0};
    if (memory && memory->version != NVML_MEMORY_V2)
        return NVML_VERSION_MISMATCH;
    return nvmlDeviceGetMemoryInfo(handle, &old)
               ?: NVML_RESULT(memory, ((struct nvml_memory_v2){NVML_MEMORY_V2, old.total, 0,
                                                               old.free, old.used}));
}

enum nvml_status nvmlDeviceGetPciInfo_v3(nvml_device handle, struct nvml_pci *pci)
{
    struct cudaDeviceProp all = {0};
    enum nvml_status status = describe(handle, &all);
    struct nvml_pci found = {.domain = (uint32_t)all.pciDomainID,
                             .bus = (uint32_t)all.pciBusID,
                             .device = (uint32_t)all.pciDeviceID};
    snprintf(found.id, sizeof found.id, "%08X:%02X:%02X.0", found.domain, found.bus, found.device);
    memcpy(found.short_id, found.id + 4, sizeof found.short_id - 1);
    return status ?: NVML_RESULT(pci, found);
}

DEFINE_ALIAS(nvmlInit, nvmlInit_v2)
DEFINE_ALIAS(nvmlDeviceGetCount, nvmlDeviceGetCount_v2)
DEFINE_ALIAS(nvmlDeviceGetHandleByIndex, nvmlDeviceGetHandleByIndex_v2)
DEFINE_ALIAS(nvmlDeviceGetMinorNumber, nvmlDeviceGetIndex)
DEFINE_ALIAS(nvmlSystemGetCudaDriverVersion, nvmlSystemGetCudaDriverVersion_v2)
