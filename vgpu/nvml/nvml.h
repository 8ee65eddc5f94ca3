// The part of NVIDIA's management library that frameworks use to find their devices. A toolkit need
// not have its header, so this declares it, in our own names where the binary does not mind.
#pragma once

#include <stdint.h>

enum nvml_status {
    NVML_SUCCESS = 0,
    NVML_UNINITIALIZED = 1,
    NVML_INVALID_ARGUMENT = 2,
    NVML_NOT_SUPPORTED = 3,
    NVML_NOT_FOUND = 6,
    NVML_INSUFFICIENT_SIZE = 7,
    NVML_VERSION_MISMATCH = 25,
    NVML_UNKNOWN = 999,
};

// The device's index, plus one.
typedef uintptr_t nvml_device;

struct nvml_memory {
    uint64_t total, free, used;
};

struct nvml_memory_v2 {
    uint32_t version;
    uint64_t total, reserved, free, used;
};

#define NVML_MEMORY_V2 ((uint32_t)sizeof(struct nvml_memory_v2) | 2U << 24)

struct nvml_pci {
    char short_id[16];
    uint32_t domain, bus, device, device_id, subsystem_id;
    char id[32];
};

enum nvml_status nvmlInit(void);
enum nvml_status nvmlInit_v2(void);
enum nvml_status nvmlInitWithFlags(unsigned flags);
enum nvml_status nvmlShutdown(void);
const char *nvmlErrorString(enum nvml_status status);

enum nvml_status nvmlSystemGetDriverVersion(char *text, unsigned size);
enum nvml_status nvmlSystemGetNVMLVersion(char *text, unsigned size);
enum nvml_status nvmlSystemGetCudaDriverVersion(int *version);
enum nvml_status nvmlSystemGetCudaDriverVersion_v2(int *version);

enum nvml_status nvmlDeviceGetCount(unsigned *count);
enum nvml_status nvmlDeviceGetCount_v2(unsigned *count);
enum nvml_status nvmlDeviceGetHandleByIndex(unsigned index, nvml_device *handle);
enum nvml_status nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml_device *handle);
enum nvml_status nvmlDeviceGetHandleByUUID(const char *uuid, nvml_device *handle);
enum nvml_status nvmlDeviceGetHandleByPciBusId_v2(const char *id, nvml_device *handle);

enum nvml_status nvmlDeviceGetIndex(nvml_device handle, unsigned *index);
enum nvml_status nvmlDeviceGetMinorNumber(nvml_device handle, unsigned *index);
enum nvml_status nvmlDeviceGetName(nvml_device handle, char *text, unsigned size);
enum nvml_status nvmlDeviceGetUUID(nvml_device handle, char *text, unsigned size);
enum nvml_status nvmlDeviceGetCudaComputeCapability(nvml_device handle, int *major, int *minor);
enum nvml_status nvmlDeviceGetArchitecture(nvml_device handle, unsigned *architecture);
enum nvml_status nvmlDeviceGetComputeMode(nvml_device handle, int *mode);
enum nvml_status nvmlDeviceGetMemoryInfo(nvml_device handle, struct nvml_memory *memory);
enum nvml_status nvmlDeviceGetMemoryInfo_v2(nvml_device handle, struct nvml_memory_v2 *memory);
enum nvml_status nvmlDeviceGetPciInfo_v3(nvml_device handle, struct nvml_pci *pci);
enum nvml_status nvmlDeviceGetMigMode(nvml_device handle, unsigned *current, unsigned *pending);

// The body of every other exported function.
enum nvml_status nvml_refuse(const char *function);
