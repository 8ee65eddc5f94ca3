// Names across the texts of a module. All texts that share a name refer to one object, which a
// firmer definition overwrites, so the order of the texts does not matter.
#include "vgpu/ptx/reader.h"

#include "core/memory.h"

#include <string.h>

// NULL if the name is new, or on failure.
static const struct ptx_operand *find_earlier(struct reader *reader, const char *name,
                                              enum operand_kind kind, bool shared)
{
    const struct symbol *symbol =
        shared ? symbol_find(&reader->module->symbols, LINKED_SCOPE, name) : NULL;
    const struct ptx_operand *earlier =
        symbol ? &symbol->operand : ptx_find(reader->module, reader->unit, name);
    if (!earlier || earlier->kind == kind)
        return earlier;
    reader_fail(reader, "%s is both a function and a variable", name);
    return NULL;
}

static void publish(struct reader *reader, const char *name, struct ptx_operand operand,
                    bool shared)
{
    struct ptx_module *module = reader->module;
    symbol_define(module, &module->symbols,
                  (struct symbol){reader->unit->scope, name, .operand = operand});
    if (shared)
        symbol_define(module, &module->symbols,
                      (struct symbol){LINKED_SCOPE, name, .operand = operand});
}

static bool prevails(struct reader *reader, const char *name, enum ptx_strength strength,
                     enum ptx_strength earlier)
{
    if (strength == PTX_STRONG && earlier == PTX_STRONG)
        reader_fail(reader, "%s is defined twice", name);
    return strength > earlier;
}

void link_function(struct reader *reader, struct ptx_function function, bool shared)
{
    struct ptx_module *module = reader->module;
    const struct ptx_operand *earlier =
        find_earlier(reader, function.name, OPERAND_FUNCTION, shared);
    function.index = earlier ? earlier->index : (uint32_t)module->function_count;
    if (!earlier)
        *APPEND(module->functions, module->function_count) =
            module_own(module, memory_copy(&function, sizeof function));
    else if (prevails(reader, function.name, function.strength,
                      module->functions[function.index]->strength))
        *module->functions[function.index] = function;
    publish(reader, function.name, (struct ptx_operand){OPERAND_FUNCTION, .index = function.index},
            shared);
}

void link_variable(struct reader *reader, struct ptx_variable *variable, bool shared)
{
    struct ptx_module *module = reader->module;
    const struct ptx_operand *earlier =
        find_earlier(reader, variable->name, OPERAND_VARIABLE, shared);
    variable->index = earlier ? earlier->variable->index : (uint32_t)module->variable_count;
    if (!earlier)
        *APPEND(module->variables, module->variable_count) = variable;
    struct ptx_variable *kept = module->variables[variable->index];
    // Of two .common definitions, the larger counts.
    bool larger = variable->strength == kept->strength && variable->size > kept->size;
    if (earlier && (prevails(reader, variable->name, variable->strength, kept->strength) || larger))
        *kept = *variable;
    publish(reader, variable->name, (struct ptx_operand){OPERAND_VARIABLE, .variable = kept},
            shared);
}

// The alias becomes a second function with the same body, since other texts may know it already.
void link_alias(struct reader *reader, const char *alias, const char *original)
{
    const struct ptx_operand *to = find_earlier(reader, alias, OPERAND_FUNCTION, false);
    const struct ptx_operand *from = find_earlier(reader, original, OPERAND_FUNCTION, false);
    struct ptx_function **functions = reader->module->functions;
    if (!to || !from || !functions[from->index]->body) {
        reader_fail(reader, "an alias needs %s declared and %s defined before it", alias, original);
    } else if (functions[to->index]->strength != PTX_STRONG) {
        *functions[to->index] = *functions[from->index];
        functions[to->index]->name = alias;
        functions[to->index]->index = to->index;
        functions[to->index]->strength = PTX_WEAK;
    }
}

static void mark(struct ptx_module *module, const struct ptx_operand *operand)
{
    if (operand && operand->kind == OPERAND_FUNCTION) {
        struct ptx_function *function = module->functions[operand->index];
        function->address_taken = function->body && !function->is_kernel;
    }
}

static void mark_operands(struct ptx_module *module, const struct ptx_instruction *instruction)
{
    if (strcmp(instruction->words[0], "call") == 0)
        return;
    for (size_t i = 0; i < instruction->operand_count; i++)
        mark(module, &instruction->operands[i]);
}

void ptx_find_taken_addresses(struct ptx_module *module)
{
    if (module->addresses_found)
        return;
    module->addresses_found = true;
    for (size_t i = 0; i < module->variable_count; i++) {
        const struct ptx_variable *variable = module->variables[i];
        for (size_t j = 0; j < variable->relocation_count; j++)
            mark(module, ptx_find(module, variable->unit, variable->relocations[j].target));
    }
    for (size_t i = 0; i < module->function_count; i++) {
        struct ptx_function *function = module->functions[i];
        struct error ignored; // What cannot be read never runs, and so takes no address.
        if (function->body && ptx_read_body(module, function, &ignored))
            for (size_t j = 0; j < function->instruction_count; j++)
                mark_operands(module, &function->instructions[j]);
    }
}
