// Modules and libraries, which differ only in that no context owns a library. A kernel's handle is
// the address of its ptx_function, registered with the runtime as if it were a host function.
#include "vgpu/driver/contexts.h"

#include "core/memory.h"
#include "vgpu/api/hooks.h"
#include "vgpu/device/memory.h"
#include "vgpu/driver/images.h"
#include "vgpu/driver/possessions.h"

#include <stdlib.h>

struct loaded {
    struct loaded *next;
    struct module *module; // which is the handle
    bool owned;            // by a context, and so on this device alone
    int device;
};

static struct loaded *all_loaded;

static struct loaded **link_to(const void *handle)
{
    struct loaded **link = &all_loaded;
    while (*link && (*link)->module != handle)
        link = &(*link)->next;
    return link;
}

#define WITH_MODULE(handle, work) \
    DRIVER_QUERY(API_QUERY(*link_to(handle) ? (work) : cudaErrorInvalidResourceHandle))

// The work that is queued runs first. A later use of a variable is a use after free.
static cudaError_t unload(void *handle)
{
    api_enter();
    struct loaded **link = link_to(handle), *loaded = *link;
    if (loaded)
        *link = loaded->next;
    api_leave(cudaSuccess);
    if (!loaded)
        return cudaErrorInvalidResourceHandle;
    free(loaded);
    possession_remove(handle);
    __cudaUnregisterFatBinary(handle);
    return cudaSuccess;
}

static void release(void *handle, uint64_t stamp)
{
    (void)stamp;
    unload(handle);
}

// Work that nobody waited for is checked like any other.
__attribute__((destructor)) static void unload_all(void)
{
    while (all_loaded)
        unload(all_loaded->module);
}

static cudaError_t load(void **handle, bool owned, const void *image, size_t size,
                        struct jit_options options)
{
    struct module *module;
    TRY(handle ? image_load(image, size, options, &module) : cudaErrorInvalidValue);
    all_loaded = memory_copy(&(struct loaded){all_loaded, module, owned, current_device},
                             sizeof *all_loaded);
    if (owned)
        possession_add(context_current(), module, 0, release);
    *handle = module;
    return cudaSuccess;
}

static cudaError_t load_file(void **handle, bool owned, const char *path,
                             struct jit_options options)
{
    struct buffer image = {0};
    cudaError_t status =
        image_read(path, &image) ?: load(handle, owned, image.bytes, image.size, options);
    buffer_free(&image);
    return status;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *names, void **values)
{
    struct jit_options options = {count, names, values};
    return DRIVER_CALL(API_CALL(load((void **)module, true, image, UNKNOWN_SIZE, options)));
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    return cuModuleLoadDataEx(module, image, 0, NULL, NULL);
}

DEFINE_ALIAS(cuModuleLoadFatBinary, cuModuleLoadData)

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    return DRIVER_CALL(API_CALL(load_file((void **)module, true, path, (struct jit_options){0})));
}

static cudaError_t check_library_options(const CUlibraryOption *names, unsigned count)
{
    for (unsigned i = 0; names && i < count; i++)
        if (names[i] != CU_LIBRARY_BINARY_IS_PRESERVED)
            return api_refuse("cuLibraryLoadData, or its like, with a table of host functions");
    return cudaSuccess;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *names,
                           void **values, unsigned count, CUlibraryOption *library_names,
                           void **library_values, unsigned library_count)
{
    (void)library_values;
    struct jit_options options = {count, names, values};
    return DRIVER_QUERY(
        check_library_options(library_names, library_count)
            ?: API_CALL(load((void **)library, false, image, UNKNOWN_SIZE, options)));
}

CUresult cuLibraryLoadFromFile(CUlibrary *library, const char *path, CUjit_option *names,
                               void **values, unsigned count, CUlibraryOption *library_names,
                               void **library_values, unsigned library_count)
{
    (void)library_values;
    struct jit_options options = {count, names, values};
    return DRIVER_QUERY(check_library_options(library_names, library_count)
                            ?: API_CALL(load_file((void **)library, false, path, options)));
}

CUresult cuModuleUnload(CUmodule module)
{
    return DRIVER_QUERY(unload(module));
}

CUresult cuLibraryUnload(CUlibrary library)
{
    return DRIVER_QUERY(unload(library));
}

CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library)
{
    return WITH_MODULE(library, API_RESULT(module, (CUmodule)library));
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *mode)
{
    return DRIVER_QUERY(API_RESULT(mode, CU_MODULE_LAZY_LOADING));
}

static bool is_kernel(const struct ptx_function *function)
{
    return function && function->is_kernel && function->body;
}

static CUfunction handle_of(struct module *module, struct ptx_function *function)
{
    if (!kernel_find(function))
        kernel_register(module, function, function->name);
    return (CUfunction)function;
}

static cudaError_t find_function(CUfunction *handle, struct module *module, const char *name)
{
    if (!name)
        return cudaErrorInvalidValue;
    struct ptx_function *function = ptx_find_function(&module->ptx, name);
    return is_kernel(function) ? API_RESULT(handle, handle_of(module, function))
                               : cudaErrorSymbolNotFound;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    return WITH_MODULE(module, find_function(function, (struct module *)module, name));
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    return cuModuleGetFunction((CUfunction *)kernel, (CUmodule)library, name);
}

// Gives the first `room` of the kernels, and the number of all.
static unsigned list_functions(CUfunction *handles, unsigned room, struct module *module)
{
    unsigned count = 0;
    for (size_t i = 0; i < module->ptx.function_count; i++)
        if (is_kernel(module->ptx.functions[i]) && count++ < room)
            handles[count - 1] = handle_of(module, module->ptx.functions[i]);
    return count;
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module)
{
    return WITH_MODULE(module, API_RESULT(count, list_functions(NULL, 0, (struct module *)module)));
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned room, CUmodule module)
{
    return WITH_MODULE(
        module, functions ? (list_functions(functions, room, (struct module *)module), cudaSuccess)
                          : cudaErrorInvalidValue);
}

CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary library)
{
    return cuModuleGetFunctionCount(count, (CUmodule)library);
}

CUresult cuLibraryEnumerateKernels(CUkernel *list, unsigned room, CUlibrary library)
{
    return cuModuleEnumerateFunctions((CUfunction *)list, room, (CUmodule)library);
}

static cudaError_t find_variable(CUdeviceptr *address, size_t *size, struct module *module,
                                 const char *name, bool managed_only)
{
    if (!name || (!address && !size))
        return cudaErrorInvalidValue;
    const struct ptx_variable *variable = ptx_find_variable(&module->ptx, name);
    uint64_t place = variable && (variable->managed || !managed_only)
                         ? module_place(module, variable, &(struct error){0})
                         : 0;
    if (!place)
        return cudaErrorSymbolNotFound;
    const struct loaded *loaded = *link_to(module);
    if (loaded && loaded->owned)
        memory_confine(memory_find(place), loaded->device);
    (void)API_RESULT(address, place);
    (void)API_RESULT(size, variable->size);
    return cudaSuccess;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
    return WITH_MODULE(module, find_variable(address, size, (struct module *)module, name, false));
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name)
{
    return cuModuleGetGlobal_v2(address, size, (CUmodule)library, name);
}

CUresult cuLibraryGetManaged(CUdeviceptr *address, size_t *size, CUlibrary library,
                             const char *name)
{
    return WITH_MODULE(library, find_variable(address, size, (struct module *)library, name, true));
}
