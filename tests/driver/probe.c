// A framework in small, which links nothing of CUDA. It runs itself without arguments to look for
// devices. Then it overruns a buffer with the fat binary that it is given, and does not wait.
#include "vgpu/nvml/nvml.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *find(const char *soname, const char *name)
{
    void *library = dlopen(soname, RTLD_NOW), *function = library ? dlsym(library, name) : NULL;
    if (!function) {
        fprintf(stderr, "%s\n", dlerror());
        exit(2);
    }
    return function;
}

#define CALL(soname, name, ...) \
    (((__typeof__(&(name)))find(soname, #name))(__VA_ARGS__) ? exit(3) : (void)0)
#define NVML(...) CALL("libnvidia-ml.so.1", __VA_ARGS__)

int cudaMalloc(void **pointer, size_t size);

static int look(void)
{
    unsigned count;
    nvml_device device;
    int major, minor;
    char driver[80];
    NVML(nvmlInitWithFlags, 3);
    NVML(nvmlSystemGetDriverVersion, driver, sizeof driver);
    NVML(nvmlDeviceGetCount_v2, &count);
    NVML(nvmlDeviceGetHandleByIndex_v2, 0, &device);
    NVML(nvmlDeviceGetCudaComputeCapability, device, &major, &minor);
    printf("%u devices of capability %d.%d, driver %s\n", count, major, minor, driver);
    return 0;
}

int main(int count, char **words)
{
    int status;
    if (count == 1)
        return look();
    if (fork() == 0)
        return execl(words[0], words[0], NULL);
    if (wait(&status) < 0 || status)
        return 4;

    void *values;
    CUmodule module;
    CUfunction scale;
    CALL("libcudart.so.12", cudaMalloc, &values, sizeof(int));
    CALL("libcuda.so.1", cuModuleLoad, &module, words[1]);
    CALL("libcuda.so", cuModuleGetFunction, &scale, module, "scale");
    CALL("libcuda.so.1", cuLaunchKernel, scale, 1, 1, 1, 2, 1, 1, 0, NULL,
         (void *[]){&(char){1}, &values, &(short){2}}, NULL);
    return 0;
}
