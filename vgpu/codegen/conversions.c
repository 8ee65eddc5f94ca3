// Instructions that change a value's type, shape or address space.
#include "vgpu/codegen/translator.h"

static enum ptx_type part_type(struct translator *translator, enum ptx_type whole, size_t count)
{
    for (enum ptx_type type = TYPE_B8; type <= TYPE_B32; type++)
        if (ptx_types[whole].class == CLASS_BITS &&
            ptx_types[type].size * count == ptx_types[whole].size)
            return type;
    refuse(translator, "a vector of %zu parts", count);
    return TYPE_B8;
}

// Either side may be a vector of the other's parts, the lowest first.
static void move(struct translator *translator)
{
    enum ptx_type type = take_type(translator);
    if (!expect_operands(translator, 2))
        return;
    const struct ptx_operand *to = translator->instruction->operands, *from = to + 1;
    if (from->kind == OPERAND_VECTOR) {
        enum ptx_type part = part_type(translator, type, from->count);
        const char *whole = "0";
        for (size_t i = 0; i < from->count && !translator->failed; i++)
            whole =
                scratch(translator, "%s | (u64)%s << %zu", whole,
                        value_of(translator, &from->items[i], part), i * ptx_types[part].size * 8);
        assign(translator, to, type, whole);
    } else if (to->kind == OPERAND_VECTOR) {
        enum ptx_type part = part_type(translator, type, to->count);
        emit(translator, "u64 whole = %s;", value_of(translator, from, type));
        for (size_t i = 0; i < to->count; i++)
            assign(translator, &to->items[i], part,
                   scratch(translator, "whole >> %zu", i * ptx_types[part].size * 8));
    } else {
        assign(translator, to, type, value_of(translator, from, type));
    }
}

static const char *to_float(struct translator *translator, enum ptx_type to, const char *value,
                            bool flush)
{
    const char *name = ptx_types[to].name;
    int rounding = take_one_of(translator, float_roundings);
    value = rounding > ROUND_NEAREST
                ? scratch(translator, "narrow_%s(%s, %d)", name, value, rounding)
                : scratch(translator, "(%s)%s", name, value);
    if (flush && to == TYPE_F32)
        value = scratch(translator, "flush_f32(%s)", value);
    return take(translator, "sat") ? scratch(translator, "saturate_%s(%s)", name, value) : value;
}

static const char *to_integer(struct translator *translator, enum ptx_type to, enum ptx_type from,
                              const char *value)
{
    uint32_t width = ptx_types[to].size * 8;
    bool is_signed = ptx_types[to].class == CLASS_SIGNED, saturate = take(translator, "sat");
    if (ptx_types[from].class == CLASS_FLOAT)
        return scratch(translator, "to_integer(%s, %u, %u, %d)", value, ptx_types[from].size * 8,
                       width, is_signed);
    if (!saturate)
        return value;
    const char *highest = scratch(translator, "(s128)low_bits(%u)", width - is_signed);
    return scratch(translator, "clamp(%s, %s%s, %s)", value, is_signed ? "~" : "0 * ", highest,
                   highest);
}

static void convert(struct translator *translator)
{
    static const char *const integral_roundings[] = {"rni", "rzi", "rmi", "rpi", NULL};
    enum ptx_type to = take_type(translator), from = take_type(translator);
    if (!expect_operands(translator, 2))
        return;
    bool flush = take(translator, "ftz");
    const char *value = operand(translator, 1, from);
    if (flush && from == TYPE_F32)
        value = scratch(translator, "flush_f32(%s)", value);
    int rounding =
        ptx_types[from].class == CLASS_FLOAT ? take_one_of(translator, integral_roundings) : -1;
    if (rounding >= 0)
        value = scratch(translator, "integral_%s(%s, %d)", ptx_types[from].name, value, rounding);
    assign(translator, translator->instruction->operands, to,
           ptx_types[to].class == CLASS_FLOAT ? to_float(translator, to, value, flush)
                                              : to_integer(translator, to, from, value));
}

// Global, constant and parameter addresses are generic ones already.
static const char *window_of(enum ptx_space space)
{
    return space == SPACE_SHARED ? "SHARED_WINDOW" : space == SPACE_LOCAL ? "LOCAL_WINDOW" : "0";
}

static void convert_address(struct translator *translator)
{
    char sign = take(translator, "to") ? '-' : '+';
    const char *window = window_of(take_space(translator));
    if (take(translator, "u64") && expect_operands(translator, 2))
        assign(translator, translator->instruction->operands, TYPE_U64,
               scratch(translator, "%s %c %s", operand(translator, 1, TYPE_U64), sign, window));
}

static void test_space(struct translator *translator)
{
    enum ptx_space space = take_space(translator);
    if (space != SPACE_GLOBAL && space != SPACE_SHARED && space != SPACE_LOCAL)
        refuse(translator, "only global, shared and local addresses can be told apart");
    if (!expect_operands(translator, 2))
        return;
    const char *address = operand(translator, 1, TYPE_U64);
    assign(translator, translator->instruction->operands, TYPE_PRED,
           space == SPACE_GLOBAL
               ? scratch(translator, "is_global(%s)", address)
               : scratch(translator, "in_window(%s, %s)", address, window_of(space)));
}

bool translate_conversion(struct translator *translator)
{
    static const struct handler handlers[] = {
        {"mov", move}, {"cvt", convert}, {"cvta", convert_address}, {"isspacep", test_space}, {0}};
    return dispatch(translator, handlers);
}
