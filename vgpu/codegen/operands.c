// Operands as C. Register N is the local rN: a float or a double if it was declared so, else an
// unsigned integer. An instruction sees its bits through the instruction's own type.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *name, *value;
} special_registers[] = {
    {"%tid.x", "thread->index[0]"},
    {"%tid.y", "thread->index[1]"},
    {"%tid.z", "thread->index[2]"},
    {"%ntid.x", "launch->block_size[0]"},
    {"%ntid.y", "launch->block_size[1]"},
    {"%ntid.z", "launch->block_size[2]"},
    {"%ctaid.x", "block->index[0]"},
    {"%ctaid.y", "block->index[1]"},
    {"%ctaid.z", "block->index[2]"},
    {"%nctaid.x", "launch->grid_size[0]"},
    {"%nctaid.y", "launch->grid_size[1]"},
    {"%nctaid.z", "launch->grid_size[2]"},
    {"%laneid", "thread->rank % 32"},
    {"%warpid", "thread->rank / 32"},
    {"%lanemask_eq", "1U << thread->rank % 32"},
    {"%lanemask_lt", "(1U << thread->rank % 32) - 1"},
    {"%lanemask_le", "(2U << thread->rank % 32) - 1"},
    {"%lanemask_gt", "~1U << thread->rank % 32"},
    {"%lanemask_ge", "~0U << thread->rank % 32"},
    {"%dynamic_smem_size", "launch->dynamic_shared_size"},
    {"%total_smem_size", "(SHARED_SIZE + launch->dynamic_shared_size + 127) / 128 * 128"},
    {"%aggr_smem_size", "RESERVED_SIZE + SHARED_SIZE + launch->dynamic_shared_size"},
    {"%nwarpid", "64"},
    {"%smid", "block->multiprocessor"},
    {"%nsmid", "MULTIPROCESSORS"},
    {"%gridid", "launch->number"},
    {"%envreg0", "0"},
    {"%envreg1", "launch->workspace >> 32"},
    {"%envreg2", "(u32)launch->workspace"},
    {"%clock", "read_clock(thread)"},
    {"%clock64", "read_clock(thread)"},
    {"%globaltimer", "read_clock(thread)"},
    {"%clock_hi", "read_clock(thread) >> 32"},
    {"%globaltimer_lo", "read_clock(thread)"},
    {"%globaltimer_hi", "read_clock(thread) >> 32"},
    {"WARP_SZ", "32"},
};

// Cooperative groups keep the barriers of tiles larger than a warp here, from sm_80 on.
const struct ptx_variable reserved_shared_memory = {
    .name = "%reserved_smem_offset_1", .space = SPACE_SHARED, .size = 288, .alignment = 16};

const char *register_type(const struct translator *translator, size_t index)
{
    enum ptx_type type = translator->function->registers[index];
    if (type == TYPE_PRED || ptx_types[type].class == CLASS_FLOAT)
        return ptx_types[type].name;
    static const char *const by_size[] = {
        [1] = "u8", [2] = "u16", [4] = "u32", [8] = "u64", [16] = "u128"};
    return by_size[ptx_types[type].size];
}

// `value`, of type `from`, with the same bits as type `to`: cut short, or extended as `from` asks.
static const char *recast(struct translator *translator, const char *value, enum ptx_type from,
                          enum ptx_type to)
{
    if (from == to)
        return value;
    if (ptx_types[from].class == CLASS_FLOAT)
        value = scratch(translator, "bits_of_%s(%s)", ptx_types[from].name, value);
    if (ptx_types[to].class == CLASS_FLOAT)
        return scratch(translator, "%s_of(%s)", ptx_types[to].name, value);
    return scratch(translator, "(%s)%s", ptx_types[to].name, value);
}

static const char *constant(struct translator *translator, const struct ptx_operand *operand,
                            enum ptx_type type)
{
    const char *bits = scratch(translator, "%#" PRIx64 "ULL", operand->bits);
    bool is_float = ptx_types[type].class == CLASS_FLOAT;
    if (operand->kind == OPERAND_INTEGER && is_float && operand->bits)
        refuse(translator, "an integer constant where a float belongs");
    if (operand->kind != OPERAND_INTEGER && has_small_floats(type))
        refuse(translator, "a constant of the type .%s", ptx_types[type].name);
    if (operand->kind == OPERAND_INTEGER || !is_float)
        return recast(translator, bits, TYPE_NONE, type);
    return scratch(translator, "(%s)%s_of(%s)", ptx_types[type].name,
                   operand->kind == OPERAND_FLOAT ? "f32" : "f64", bits);
}

uint32_t shared_slot(struct translator *translator, const struct ptx_variable *variable)
{
    for (uint32_t slot = 0; slot < translator->shared_count; slot++) {
        const struct ptx_variable *known = translator->shared_variables[slot];
        if (known == variable || (known->external && variable->external))
            return slot;
    }
    if (translator->shared_count == SHARED_SLOTS || variable->size >= SHARED_ADDRESS(0))
        refuse(translator, "more than %u shared variables, or one of 512 KiB", SHARED_SLOTS);
    *APPEND(translator->shared_variables, translator->shared_count) = variable;
    return (uint32_t)translator->shared_count - 1;
}

static size_t variable_number(struct translator *translator, const struct ptx_variable *variable)
{
    for (size_t i = 0; i < translator->variable_count; i++)
        if (translator->variables[i] == variable->index)
            return i;
    *APPEND(translator->variables, translator->variable_count) = variable->index;
    return translator->variable_count - 1;
}

// In the variable's own state space.
const char *address_of(struct translator *translator, const struct ptx_variable *variable)
{
    if (variable->space == SPACE_SHARED)
        return scratch(translator, "SHARED_ADDRESS(%u)", shared_slot(translator, variable));
    if (variable->of_kernel)
        return scratch(translator, "(PARAMETER_WINDOW + %u)", variable->offset);
    if (variable->space == SPACE_LOCAL || variable->space == SPACE_PARAM)
        return scratch(translator, "(LOCAL_ADDRESS(depth, %s) + %u)",
                       variable->space == SPACE_LOCAL ? "AREA_LOCALS" : "AREA_CALLS",
                       variable->offset);
    if (variable->external)
        refuse(translator, "%s is defined in no module that has PTX", variable->name);
    return scratch(translator, "variables[%zu]", variable_number(translator, variable));
}

static const char *integer_value(struct translator *translator, const struct ptx_operand *operand)
{
    if (operand->kind == OPERAND_VARIABLE)
        return scratch(translator, "(%s + %#" PRIx64 "ULL)",
                       address_of(translator, operand->variable), operand->bits);
    if (operand->kind == OPERAND_FUNCTION &&
        !translator->module->functions[operand->index]->is_kernel)
        return scratch(translator, "%#" PRIx64 "ULL",
                       translate_function_address(translator->module->functions[operand->index]));
    if (operand->kind == OPERAND_NAME && strcmp(operand->name, reserved_shared_memory.name) == 0)
        return address_of(translator, &reserved_shared_memory);
    for (size_t i = 0; operand->kind == OPERAND_NAME && i < COUNT_OF(special_registers); i++)
        if (strcmp(operand->name, special_registers[i].name) == 0)
            return scratch(translator, "(%s)", special_registers[i].value);
    refuse(translator, "the operand %s",
           operand->kind == OPERAND_NAME ? operand->name : "has another form");
    return "0";
}

const struct ptx_operand *part_of(struct translator *translator, const struct ptx_operand *vector,
                                  uint32_t index, uint32_t count)
{
    if (vector->kind == OPERAND_VECTOR && vector->count == count)
        return &vector->items[index];
    if (count > 1 && vector->kind != OPERAND_SINK)
        refuse(translator, "the vector does not have %u parts", count);
    return vector;
}

// A vector can stand for a value of its size, the lowest part first.
static enum ptx_type part_type(struct translator *translator, enum ptx_type whole, size_t count)
{
    for (enum ptx_type type = TYPE_B8; type <= TYPE_B128; type++)
        if (ptx_types[whole].class == CLASS_BITS &&
            ptx_types[type].size * count == ptx_types[whole].size)
            return type;
    refuse(translator, "a vector of %zu parts", count);
    return TYPE_B8;
}

static const char *packed(struct translator *translator, const struct ptx_operand *vector,
                          enum ptx_type type)
{
    enum ptx_type part = part_type(translator, type, vector->count);
    const char *whole = "0", *name = ptx_types[type].name;
    for (size_t i = 0; i < vector->count && !translator->failed; i++)
        whole =
            scratch(translator, "%s | (%s)%s << %zu", whole, name,
                    value_of(translator, &vector->items[i], part), i * ptx_types[part].size * 8);
    return scratch(translator, "(%s)(%s)", name, whole);
}

static void unpack(struct translator *translator, const struct ptx_operand *vector,
                   enum ptx_type type, const char *value)
{
    enum ptx_type part = part_type(translator, type, vector->count);
    const char *whole = scratch(translator, "whole_%zu", translator->scratch_count);
    emit(translator, "%s %s = %s;", ptx_types[type].name, whole, value);
    for (size_t i = 0; i < vector->count && !translator->failed; i++)
        assign(translator, &vector->items[i], part,
               scratch(translator, "%s >> %zu", whole, i * ptx_types[part].size * 8));
}

static void expect_plain(struct translator *translator, const struct ptx_operand *operand)
{
    if (operand->selector || operand->minus)
        refuse(translator, "a selector or a sign on a register");
}

const char *value_of(struct translator *translator, const struct ptx_operand *operand,
                     enum ptx_type type)
{
    const char *value;
    expect_plain(translator, operand);
    if (operand->kind == OPERAND_VECTOR) {
        value = packed(translator, operand, type);
    } else if (operand->kind == OPERAND_REGISTER) {
        enum ptx_type held = ptx_type_named(register_type(translator, operand->index));
        value = recast(translator, scratch(translator, "r%u", operand->index), held, type);
        if (operand->bits && !is_integer(type))
            refuse(translator, "an offset on what is not an integer");
        if (operand->bits)
            value = scratch(translator, "(%s)(%s + %#" PRIx64 "ULL)", ptx_types[type].name, value,
                            operand->bits);
    } else if (operand->kind >= OPERAND_INTEGER && operand->kind <= OPERAND_DOUBLE) {
        value = constant(translator, operand, type);
    } else {
        value = recast(translator, integer_value(translator, operand), TYPE_NONE, type);
    }
    return operand->negated ? scratch(translator, "!%s", value) : value;
}

const char *operand(struct translator *translator, size_t index, enum ptx_type type)
{
    return value_of(translator, &translator->instruction->operands[index], type);
}

void assign(struct translator *translator, const struct ptx_operand *target, enum ptx_type type,
            const char *value)
{
    value = scratch(translator, "(%s)(%s)", ptx_types[type].name, value);
    expect_plain(translator, target);
    if (target->kind == OPERAND_VECTOR)
        unpack(translator, target, type, value);
    else if (target->kind == OPERAND_REGISTER && !target->bits)
        emit(translator, "r%u = %s;", target->index,
             recast(translator, value, type, translator->function->registers[target->index]));
    else if (target->kind == OPERAND_SINK)
        emit(translator, "(void)%s;", value);
    else
        refuse(translator, "its destination is not a register");
}
