#include "vgpu/device/module.h"

#include "core/memory.h"
#include "vgpu/checks/unset.h"
#include "vgpu/codegen/translate.h"
#include "vgpu/device/memory.h"

#include <string.h>

struct module *module_from_objects(const uint8_t *const *fatbins)
{
    struct module *module = memory_allocate(1, sizeof *module);
    for (; *fatbins; fatbins++)
        *APPEND(module->fatbins, module->fatbin_count) = *fatbins;
    return module;
}

struct module *module_from_fatbin(const uint8_t *fatbin)
{
    return module_from_objects((const uint8_t *[]){fatbin, NULL});
}

struct module *module_from_text(const char *ptx)
{
    struct module *module = memory_allocate(1, sizeof *module);
    do {
        struct fatbin_ptx *source = APPEND(module->sources, module->source_count);
        size_t size = strcspn(ptx, MODULE_TEXT_BREAK);
        buffer_append(&source->text, ptx, size);
        source->may_fuse = true;
        ptx += size;
    } while (*ptx++);
    return module;
}

// An object without PTX refuses only the kernels that need it.
static void extract(struct module *module, const uint8_t *fatbin)
{
    struct fatbin_ptx source = {0};
    struct error error;
    bool extracted = fatbin_extract(fatbin, fatbin_size(fatbin), &source, &error);
    if (!extracted && !module->gap)
        module->gap = memory_copy(&error, sizeof error);
    if (extracted && !strstr(buffer_text(&source.text), DEVICE_RUNTIME_MARK))
        *APPEND(module->sources, module->source_count) = source;
    else
        buffer_free(&source.text);
}

static bool link_sources(struct module *module, struct error *error)
{
    if (module->gap && !module->source_count) {
        *error = *module->gap;
        return false;
    }
    for (size_t i = 0; i < module->source_count; i++) {
        const struct fatbin_ptx *source = &module->sources[i];
        if (!ptx_link(buffer_text(&source->text), source->may_fuse, &module->ptx, error))
            return module->source_count > 1 && fail_within(error, "linked object %zu", i + 1);
    }
    module->homes = memory_allocate(module->ptx.variable_count, sizeof *module->homes);
    return true;
}

bool module_load(struct module *module)
{
    if (module->loaded || module->refusal)
        return module->loaded;
    for (size_t i = 0; i < module->fatbin_count; i++)
        extract(module, module->fatbins[i]);
    struct error error;
    module->loaded = link_sources(module, &error);
    if (!module->loaded)
        module->refusal = memory_copy(&error, sizeof error);
    return module->loaded;
}

static uint64_t resolve(struct module *module, const struct ptx_unit *unit, const char *name,
                        struct error *error)
{
    const struct ptx_operand *target = ptx_find(&module->ptx, unit, name);
    if (!target)
        return fail_unsupported(error, "an initial value names %s, which the module lacks", name);
    return target->kind == OPERAND_FUNCTION
               ? translate_function_address(module->ptx.functions[target->index])
               : module_place(module, target->variable, error);
}

static bool write_initial_value(struct module *module, const struct ptx_variable *variable,
                                uint8_t *bytes, struct error *error)
{
    unset_define(bytes, variable->size);
    if (variable->initial)
        memcpy(bytes, variable->initial, variable->initial_size);
    for (size_t i = 0; i < variable->relocation_count; i++) {
        const struct ptx_relocation *relocation = &variable->relocations[i];
        uint64_t address = resolve(module, variable->unit, relocation->target, error);
        if (!address)
            return false;
        address = (address + (uint64_t)relocation->addend) >> relocation->shift;
        memcpy(bytes + relocation->offset, &address, relocation->size);
    }
    return true;
}

uint64_t module_place(struct module *module, const struct ptx_variable *variable,
                      struct error *error)
{
    uint64_t *home = &module->homes[variable->index];
    if (*home)
        return *home;
    if (variable->external || variable->space == SPACE_SHARED)
        return fail_unsupported(error, "%s is not defined in global or constant memory",
                                variable->name);
    struct allocation *allocation = memory_take(variable->managed ? MEMORY_MANAGED : MEMORY_DEVICE,
                                                variable->size, variable->name);
    if (!allocation)
        return fail_unsupported(error, "there is no room for the variable %s", variable->name);
    if (variable->space == SPACE_CONST)
        memory_make_constant(allocation);
    *home = allocation->start; // first, since the value may lead back here
    if (!write_initial_value(module, variable, allocation->host, error)) {
        memory_release(allocation);
        *home = 0;
    }
    return *home;
}

bool module_initialise(struct module *module, struct error *error)
{
    for (size_t i = 0; i < module->ptx.variable_count; i++) {
        struct allocation *allocation = memory_find(module->homes[i]);
        if (allocation &&
            !write_initial_value(module, module->ptx.variables[i],
                                 memset(allocation->host, 0, allocation->size), error))
            return false;
    }
    return true;
}

void module_release(struct module *module)
{
    for (size_t i = 0; module->loaded && i < module->ptx.variable_count; i++) {
        struct allocation *allocation = memory_find(module->homes[i]);
        if (allocation && allocation->kind == MEMORY_DEVICE)
            memory_release(allocation);
        module->homes[i] = 0;
    }
    module->loaded = false;
    if (!module->refusal)
        module->refusal = memory_allocate(1, sizeof *module->refusal);
    fail_unsupported(module->refusal, "its module has been unloaded");
}
