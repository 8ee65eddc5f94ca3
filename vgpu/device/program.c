#include "vgpu/device/program.h"

#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"
#include "vgpu/codegen/cache.h"
#include "vgpu/device/device.h"
#include "vgpu/device/memory.h"
#include "vgpu/device/services.h"

#include <dlfcn.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

struct kernel *kernels;

static void *by_host_function;

static int compare_host_functions(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct kernel *)left)->host_function;
    uintptr_t b = (uintptr_t)((const struct kernel *)right)->host_function;
    return (a > b) - (a < b);
}

struct module *module_from_fatbin(const uint8_t *fatbin)
{
    return memory_copy(&(struct module){.fatbin = fatbin}, sizeof(struct module));
}

struct module *module_from_text(const char *ptx)
{
    struct module *module = module_from_fatbin(NULL);
    buffer_append(&module->source.text, ptx, strlen(ptx));
    module->source.may_fuse = true;
    return module;
}

struct kernel *kernel_register(struct module *module, const void *host_function, const char *name)
{
    struct kernel *kernel = memory_allocate(1, sizeof *kernel);
    *kernel = (struct kernel){
        .next = kernels, .module = module, .host_function = host_function, .name = text_copy(name)};
    tsearch(kernel, &by_host_function, compare_host_functions);
    return kernels = kernel;
}

struct kernel *kernel_find(const void *host_function)
{
    struct kernel **found = tfind(&(struct kernel){.host_function = host_function},
                                  &by_host_function, compare_host_functions);
    return found ? *found : NULL;
}

void module_unregister(const struct module *module)
{
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next) {
        if (kernel->module != module)
            continue;
        if (kernel_find(kernel->host_function) == kernel)
            tdelete(kernel, &by_host_function, compare_host_functions);
        kernel->host_function = NULL;
    }
}

static bool relocate(const struct module *module, const struct ptx_relocation *relocation,
                     uint8_t *bytes, struct error *error)
{
    const struct ptx_variable *variable = ptx_find_variable(&module->ptx, relocation->target);
    const struct ptx_function *function = ptx_find_function(&module->ptx, relocation->target);
    uint64_t address = function   ? translate_function_address(function)
                       : variable ? module->addresses[variable->index]
                                  : 0;
    if (!address)
        return fail_unsupported(error, "an initial value names %s, which the module lacks",
                                relocation->target);
    address = (address + (uint64_t)relocation->addend) >> relocation->shift;
    memcpy(bytes + relocation->offset, &address, relocation->size);
    return true;
}

bool module_initialise(struct module *module, struct error *error)
{
    for (size_t i = 0; i < module->ptx.variable_count; i++) {
        const struct ptx_variable *variable = module->ptx.variables[i];
        struct allocation *allocation = memory_find(module->addresses[i]);
        if (!allocation)
            continue;
        if (module->loaded)
            memset(allocation->host, 0, allocation->size);
        if (variable->initial)
            memcpy(allocation->host, variable->initial, variable->initial_size);
        for (size_t j = 0; j < variable->relocation_count; j++)
            if (!relocate(module, &variable->relocations[j], allocation->host, error))
                return false;
    }
    return true;
}

static bool allocate_variables(struct module *module, struct error *error)
{
    module->addresses = memory_allocate(module->ptx.variable_count, sizeof *module->addresses);
    for (size_t i = 0; i < module->ptx.variable_count; i++) {
        const struct ptx_variable *variable = module->ptx.variables[i];
        if (variable->space == SPACE_SHARED || variable->external)
            continue;
        struct allocation *allocation = memory_take(
            variable->managed ? MEMORY_MANAGED : MEMORY_DEVICE, variable->size, variable->name);
        if (!allocation)
            return fail_unsupported(error, "there is no room for the variable %s", variable->name);
        module->addresses[i] = allocation->start;
    }
    return true;
}

bool module_load(struct module *module)
{
    if (module->loaded || module->refusal)
        return module->loaded;
    struct error error;
    module->loaded =
        (!module->fatbin ||
         fatbin_extract(module->fatbin, fatbin_size(module->fatbin), &module->source, &error)) &&
        ptx_read(buffer_text(&module->source.text), &module->ptx, &error) &&
        allocate_variables(module, &error) && module_initialise(module, &error);
    if (!module->loaded)
        module->refusal = memory_copy(&error, sizeof error);
    return module->loaded;
}

static bool refuse_kernel(struct kernel *kernel, const struct error *cause)
{
    kernel->refusal = memory_copy(cause, sizeof *cause);
    kernel->refusal->status = EXIT_UNSUPPORTED;
    return fail_within(kernel->refusal, "kernel %s", kernel->bare_name);
}

// False if the kernel needs no compilation, or can have none.
static bool plan(struct kernel *kernel, struct compilation *compilation)
{
    struct module *module = kernel->module;
    if (kernel->image || kernel->refusal)
        return false;
    kernel->bare_name = signature_function_name(kernel->name);
    kernel->identity = XXH3_64bits(kernel->name, strlen(kernel->name));
    if (!module_load(module))
        return refuse_kernel(kernel, module->refusal);
    kernel->function = ptx_find_function(&module->ptx, kernel->name);
    if (!kernel->function || !kernel->function->body || !kernel->function->is_kernel)
        return refuse_kernel(kernel, &(struct error){.message = "it is not in the PTX"});
    *compilation =
        (struct compilation){.module = &module->ptx,
                             .kernel = kernel->function,
                             .options = {.fuse = module->source.may_fuse && !module->ptx.debug,
                                         .preempt = device.preempt}};
    return true;
}

static void attach(struct kernel *kernel, struct compilation *compilation)
{
    void *library =
        compilation->library ? dlopen(compilation->library, RTLD_NOW | RTLD_LOCAL) : NULL;
    const struct kernel_image *image = library ? dlsym(library, KERNEL_SYMBOL) : NULL;
    if (image) {
        *image->services = device_services;
        kernel->image = image;
        kernel->fullness = memory_allocate(image->site_count, sizeof *kernel->fullness);
        memcpy(image->variables, kernel->module->addresses,
               kernel->module->ptx.variable_count * sizeof(uint64_t));
    } else {
        if (compilation->library) {
            fail(&compilation->error, "%s; it has been removed from the cache", dlerror());
            unlink(compilation->library);
        }
        refuse_kernel(kernel, &compilation->error);
    }
    free(compilation->library);
}

bool kernel_load(struct kernel *kernel)
{
    struct compilation compilation;
    if (plan(kernel, &compilation)) {
        cache_obtain(&compilation, 1);
        attach(kernel, &compilation);
    }
    return kernel->image;
}

void kernel_load_all(void)
{
    struct compilation *compilations = NULL, planned;
    struct kernel **waiting = NULL;
    size_t count = 0, waiting_count = 0;
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next)
        if (kernel->host_function && plan(kernel, &planned)) {
            *APPEND(compilations, count) = planned;
            *APPEND(waiting, waiting_count) = kernel;
        }
    cache_obtain(compilations, count);
    for (size_t i = 0; i < waiting_count; i++)
        attach(waiting[i], &compilations[i]);
    free(compilations);
    free(waiting);
}
