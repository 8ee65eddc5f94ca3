#include "vgpu/ptx/reader.h"

#include "core/memory.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

void *module_own(struct ptx_module *module, void *memory)
{
    return *APPEND(module->owned, module->owned_count) = memory;
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    return a->scope != b->scope ? (a->scope < b->scope ? -1 : 1) : strcmp(a->name, b->name);
}

void symbol_define(struct ptx_module *module, void **table, struct symbol symbol)
{
    struct symbol *kept = module_own(module, memory_copy(&symbol, sizeof symbol));
    struct symbol **node = tsearch(kept, table, compare_symbols);
    if (!node)
        abort();
    *node = kept;
}

const struct symbol *symbol_find(void *const *table, uint32_t scope, const char *name)
{
    struct symbol **node =
        tfind(&(struct symbol){.scope = scope, .name = name}, table, compare_symbols);
    return node ? *node : NULL;
}

static void leave_to_module(void *symbol)
{
    (void)symbol;
}

void symbol_table_free(void *table)
{
    tdestroy(table, leave_to_module);
}

// The host also knows file-local names, which nvcc makes unique.
const struct ptx_operand *ptx_find(const struct ptx_module *module, const struct ptx_unit *unit,
                                   const char *name)
{
    const struct symbol *symbol =
        symbol_find(&module->symbols, unit ? unit->scope : LINKED_SCOPE, name);
    for (size_t i = 0; !symbol && !unit && i < module->unit_count; i++)
        symbol = symbol_find(&module->symbols, module->units[i]->scope, name);
    return symbol && symbol->kind == SYMBOL_OPERAND ? &symbol->operand : NULL;
}

struct ptx_function *ptx_find_function(const struct ptx_module *module, const char *name)
{
    const struct ptx_operand *found = ptx_find(module, NULL, name);
    return found && found->kind == OPERAND_FUNCTION ? module->functions[found->index] : NULL;
}

struct ptx_variable *ptx_find_variable(const struct ptx_module *module, const char *name)
{
    const struct ptx_operand *found = ptx_find(module, NULL, name);
    return found && found->kind == OPERAND_VARIABLE ? module->variables[found->variable->index]
                                                    : NULL;
}

const char *ptx_file_path(const struct ptx_module *module, uint32_t number)
{
    for (size_t i = 0; i < module->file_count; i++)
        if (module->files[i].number == number)
            return module->files[i].path;
    return NULL;
}

void ptx_free(struct ptx_module *module)
{
    symbol_table_free(module->symbols);
    for (size_t i = 0; i < module->owned_count; i++)
        free(module->owned[i]);
    free(module->owned);
    free(module->units);
    free(module->variables);
    free(module->functions);
    free(module->files);
    *module = (struct ptx_module){0};
}
