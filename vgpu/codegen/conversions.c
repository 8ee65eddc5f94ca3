// Instructions that change a value's type, shape or address space.
#include "vgpu/codegen/translator.h"

static void move(struct translator *translator)
{
    enum ptx_type type = take_type(translator);
    uint32_t count = take_vector(translator);
    if (!expect_operands(translator, 2))
        return;
    const struct ptx_operand *to = translator->instruction->operands, *from = to + 1;
    for (uint32_t i = 0; i < count; i++)
        emit(translator, "%s part_%u = %s;", ptx_types[type].name, i,
             value_of(translator, part_of(translator, from, i, count), type));
    for (uint32_t i = 0; i < count; i++)
        assign(translator, part_of(translator, to, i, count), type,
               scratch(translator, "part_%u", i));
}

struct conversion {
    enum ptx_type to, from;
    int integral_rounding; // or -1
    enum rounding rounding;
    bool flush, saturate, rectify, keep_finite;
};

// Gives the working type of the result; a small float is still to be rounded.
static const char *to_float(struct translator *translator, const struct conversion *how,
                            const char *value)
{
    const char *name = ptx_types[working_type(how->to)].name;
    if (has_small_floats(how->to) && is_integer(how->from))
        value = scratch(translator, "integer_to_odd(%s)", value);
    else if (has_small_floats(how->to) || how->rounding == ROUND_NEAREST)
        value = scratch(translator, "(%s)%s", name, value);
    else
        value = scratch(translator, "narrow_%s(%s, %d)", name, value, how->rounding);
    if (how->rectify)
        value = scratch(translator, "rectify(%s)", value);
    if (how->keep_finite)
        value = scratch(translator, "keep_finite_%s(%s)", ptx_types[ptx_types[how->to].lane].name,
                        value);
    return how->saturate ? scratch(translator, "saturate_%s(%s)", name, value) : value;
}

static const char *to_integer(struct translator *translator, const struct conversion *how,
                              const char *value)
{
    uint32_t width = ptx_types[how->to].size * 8;
    bool is_signed = ptx_types[how->to].class == CLASS_SIGNED;
    if (has_floats(how->from))
        return scratch(translator, "to_integer(%s, %u, %u, %d)", value,
                       ptx_types[how->from].size * 8, width, is_signed);
    return how->saturate ? scratch(translator, "saturate_to(%s, %u, %d)", value, width, is_signed)
                         : value;
}

static struct conversion take_conversion(struct translator *translator)
{
    static const char *const integral_roundings[] = {"rni", "rzi", "rmi", "rpi", NULL};
    struct conversion how = {.to = take_type(translator),
                             .flush = take(translator, "ftz"),
                             .saturate = take(translator, "sat")};
    how.from = take_type(translator);
    how.integral_rounding = has_floats(how.from) ? take_one_of(translator, integral_roundings) : -1;
    int rounding = has_floats(how.to) ? take_one_of(translator, float_roundings) : -1;
    how.rounding = rounding < 0 ? ROUND_NEAREST : (enum rounding)rounding;
    if (has_small_floats(how.to)) {
        how.rounding = take(translator, "rna") ? ROUND_AWAY : how.rounding;
        how.rectify = take(translator, "relu");
        how.keep_finite = take(translator, "satfinite");
    }
    return how;
}

// Two lanes come from two lanes, or from two operands, the upper lane first. .ftz bears on f32.
static void convert_number(struct translator *translator)
{
    struct conversion how = take_conversion(translator);
    uint32_t lanes = lane_count(how.to), sources = lanes / lane_count(how.from);
    if (!sources)
        refuse(translator, "two lanes do not fit one");
    if (!expect_operands(translator, 1 + sources))
        return;
    const char *result = NULL;
    for (uint32_t i = 0; i < lanes; i++) {
        const char *value = read_lane(
            translator, (struct lane){how.from, i, .flush = how.flush && how.from == TYPE_F32},
            operand(translator, sources > 1 ? sources - i : 1, how.from));
        if (how.integral_rounding >= 0)
            value = scratch(translator, "integral_%s(%s, %d)",
                            ptx_types[working_type(how.from)].name, value, how.integral_rounding);
        result = write_lane(
            translator, (struct lane){how.to, i, how.flush && how.to == TYPE_F32, how.rounding},
            result, (has_floats(how.to) ? to_float : to_integer)(translator, &how, value));
    }
    assign(translator, translator->instruction->operands, how.to, result);
}

// cvt.pack.sat d, a, b{, c}: from the top, what fits of c, then a, then b.
static void convert_and_pack(struct translator *translator)
{
    static const char *const fields[] = {"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16", NULL};
    int field = take_one_of(translator, fields);
    if (field < 0 || !take(translator, "sat") || !take(translator, "s32")) {
        refuse(translator, "it lacks a known type, or .sat");
        return;
    }
    uint32_t width = 2U << field / 2;
    bool has_rest = width < 16 && take(translator, "b32");
    if (!expect_operands(translator, has_rest ? 4 : 3))
        return;
    const char *result = has_rest ? operand(translator, 3, TYPE_B32) : "0";
    for (size_t i = 1; i <= 2; i++)
        result = scratch(translator, "insert_field(saturate_to(%s, %u, %d), %s << %u, 0, %u)",
                         operand(translator, i, TYPE_S32), width, field % 2, result, width, width);
    assign(translator, translator->instruction->operands, TYPE_U32, result);
}

static void convert(struct translator *translator)
{
    (take(translator, "pack") ? convert_and_pack : convert_number)(translator);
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

// Constants lie among the global variables.
static const char *is_constant(struct translator *translator)
{
    const char *test = "false";
    for (size_t i = 0; i < translator->module->variable_count; i++) {
        const struct ptx_variable *variable = translator->module->variables[i];
        if (variable->space == SPACE_CONST && !variable->external)
            test = scratch(translator, "%s || address - %s < %zu", test,
                           address_of(translator, variable), variable->size);
    }
    return test;
}

static void test_space(struct translator *translator)
{
    enum ptx_space space = take_space(translator);
    if (space == SPACE_GENERIC)
        refuse(translator, "it lacks a known space");
    if (!expect_operands(translator, 2))
        return;
    emit(translator, "u64 address = %s;", operand(translator, 1, TYPE_U64));
    assign(translator, translator->instruction->operands, TYPE_PRED,
           space == SPACE_CONST ? is_constant(translator)
           : space == SPACE_GLOBAL
               ? scratch(translator, "is_global(address) && !(%s)", is_constant(translator))
               : scratch(translator, "in_window(address, %s)",
                         space == SPACE_PARAM ? "PARAMETER_WINDOW" : window_of(space)));
}

bool translate_conversion(struct translator *translator)
{
    static const struct handler handlers[] = {
        {"mov", move}, {"cvt", convert}, {"cvta", convert_address}, {"isspacep", test_space}, {0}};
    return dispatch(translator, handlers);
}
