// How a program tells the runtime of its modules, kernels and variables.
#include "vgpu/api/hooks.h"

#include "core/memory.h"
#include "core/text.h"
#include "vgpu/api/scheduler.h"
#include "vgpu/checks/counts.h"
#include "vgpu/checks/report.h"

#include <string.h>

#define WRAPPER_MAGIC 0x466243B1

struct wrapper {
    uint32_t magic;
    uint32_t version; // 1 for a whole program, 2 for a device link
    const uint8_t *fatbin;
    const uint8_t *const *objects; // of a device link, whose own fat binary holds no PTX
};

struct variable {
    const void *host;
    struct module *module;
    char *name;
};

static struct module **modules;
static struct variable *variables;
static size_t module_count, variable_count;

void **__cudaRegisterFatBinary(void *wrapper)
{
    const struct wrapper *header = wrapper;
    bool known = header->magic == WRAPPER_MAGIC && (header->version == 1 || header->version == 2);
    struct module *module = known && header->version == 2 && header->objects
                                ? module_from_objects(header->objects)
                                : module_from_fatbin(header->fatbin);
    if (!known) {
        module->refusal = memory_allocate(1, sizeof *module->refusal);
        fail_unsupported(module->refusal, "the fat binary has an unknown wrapper");
    }
    api_enter();
    *APPEND(modules, module_count) = module;
    api_leave(cudaSuccess);
    return (void **)module;
}

void __cudaRegisterFatBinaryEnd(void **handle)
{
    (void)handle;
}

// This runs at exit too. Work that nobody waited for is checked like any other.
void __cudaUnregisterFatBinary(void **handle)
{
    struct module *module = (struct module *)handle;
    api_enter();
    scheduler_drain();
    counts_survey();
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next)
        if (kernel->module == module)
            report_launches(kernel, true);
    for (size_t i = 0; i < variable_count; i++)
        if (variables[i].module == module)
            variables[i].host = NULL;
    module_unregister(module);
    api_leave(cudaSuccess);
}

void __cudaRegisterFunction(void **handle, const char *host_function, char *device_function,
                            const char *name)
{
    (void)device_function;
    if (strstr(name, DEVICE_RUNTIME_MARK))
        return;
    api_enter();
    kernel_register((struct module *)handle, host_function, name);
    api_leave(cudaSuccess);
}

void __cudaRegisterVar(void **handle, char *host_variable, char *device_address, const char *name)
{
    (void)device_address;
    api_enter();
    *APPEND(variables, variable_count) =
        (struct variable){host_variable, (struct module *)handle, text_copy(name)};
    api_leave(cudaSuccess);
}

static cudaError_t refuse(const struct error *cause)
{
    report_refusal(cause->message);
    return cudaErrorNotSupported;
}

static cudaError_t load(struct module *module)
{
    return module_load(module) ? cudaSuccess : refuse(module->refusal);
}

static cudaError_t find_variable(struct module *module, const char *name, uint64_t *address,
                                 size_t *size)
{
    if (load(module) != cudaSuccess)
        return cudaErrorNotSupported;
    const struct ptx_variable *variable = ptx_find_variable(&module->ptx, name);
    if (!variable)
        return module->gap ? refuse(module->gap) : cudaErrorInvalidSymbol;
    struct error error;
    *address = module_place(module, variable, &error);
    *size = variable->size;
    return *address ? cudaSuccess : refuse(&error);
}

void __cudaRegisterManagedVar(void **handle, void **host_pointer, char *device_address,
                              const char *name)
{
    uint64_t address = 0;
    size_t size;
    API_CALL(find_variable((struct module *)handle, name, &address, &size));
    *host_pointer = (void *)address;
    __cudaRegisterVar(handle, *host_pointer, device_address, name);
}

char __cudaInitModule(void **handle)
{
    return API_CALL(load((struct module *)handle)) == cudaSuccess;
}

cudaError_t api_find_symbol(const void *symbol, uint64_t *address, size_t *size)
{
    for (size_t i = 0; symbol && i < variable_count; i++)
        if (variables[i].host == symbol)
            return find_variable(variables[i].module, variables[i].name, address, size);
    return cudaErrorInvalidSymbol;
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol)
{
    size_t size;
    return API_CALL(pointer ? api_find_symbol(symbol, (uint64_t *)pointer, &size)
                            : cudaErrorInvalidValue);
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    uint64_t address;
    return API_CALL(size ? api_find_symbol(symbol, &address, size) : cudaErrorInvalidValue);
}

void api_reset_modules(void)
{
    struct error error; // What succeeded at loading cannot fail now.
    for (size_t i = 0; i < module_count; i++)
        if (modules[i]->loaded)
            module_initialise(modules[i], &error);
}
