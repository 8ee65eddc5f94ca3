// Instructions that compute one value from their operands: a row for each form in the manual.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"

#include <string.h>

#define ONLY(type) (1U << TYPE_##type)

enum {
    WORDS = ONLY(U32) | ONLY(S32),
    LONG_INTEGERS = WORDS | ONLY(U64) | ONLY(S64),
    SHORT_INTEGERS = WORDS | ONLY(U16) | ONLY(S16),
    INTEGERS = SHORT_INTEGERS | LONG_INTEGERS,
    SIGNED = ONLY(S16) | ONLY(S32) | ONLY(S64),
    LONG_BITS = ONLY(B32) | ONLY(B64),
    BITS = LONG_BITS | ONLY(B16),
    FLOATS = ONLY(F32) | ONLY(F64),
    HALVES = ONLY(F16) | ONLY(F16X2) | ONLY(BF16) | ONLY(BF16X2),
    SHORT_FLOATS = HALVES | ONLY(F32),
    PAIRS = ONLY(U16X2) | ONLY(S16X2),
    VALUES = INTEGERS | BITS | FLOATS,
};

enum { FTZ = 1, SAT = 2, RELU = 4, TWO_TYPES = 8 };

// `operands` has a letter for each, the destination first:
//     t the instruction's type   v its second type   w twice as wide   u u32   s s32   p pred
//
// `value` is that of a lane. In it $a to $d are the sources, $T the working type, $W its width in
// bits, $F the C library's suffix for it, $M its fused multiply-add, and $S and $V whether the
// first and the second type are signed. Integers that may wrap go through u64. `rounded` gives the
// arguments for any rounding but to nearest.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is that of the rows
static const struct form {
    const char *name;
    uint32_t types;
    const char *operands;
    const char *value;
    unsigned options;
    const char *rounded;
} forms[] = {
// A row that names more modifiers stands before one that names fewer.
// clang-format off
#define ROW(name, types, operands, value) {name, types, operands, value, 0, NULL}
#define FLOAT_ROW(name, types, operands, value) {name, types, operands, value, FTZ, NULL}
    ROW("add.sat", ONLY(S32), "ttt", "saturate_s32((s64)$a + $b)"),
    ROW("sub.sat", ONLY(S32), "ttt", "saturate_s32((s64)$a - $b)"),
    ROW("mad.hi.sat", ONLY(S32), "tttt", "saturate_s32((s64)high_product_$T($a, $b) + $c)"),
    ROW("mad24.hi.sat", ONLY(S32), "tttt", "saturate_s32((product_24($a, $b, $S) >> 16) + $c)"),

    ROW("add.cc", LONG_INTEGERS, "ttt", "add_carrying($a, $b, 0, $W, &thread->carry)"),
    ROW("addc.cc", LONG_INTEGERS, "ttt", "add_carrying($a, $b, thread->carry, $W, &thread->carry)"),
    ROW("addc", LONG_INTEGERS, "ttt", "(u64)$a + $b + thread->carry"),
    // The flag is the carry of a + ~b + 1, which is clear after a borrow.
    ROW("sub.cc", LONG_INTEGERS, "ttt", "add_carrying($a, ~$b, 1, $W, &thread->carry)"),
    ROW("subc.cc", LONG_INTEGERS, "ttt", "add_carrying($a, ~$b, thread->carry, $W, &thread->carry)"),
    ROW("subc", LONG_INTEGERS, "ttt", "(u64)$a + ~$b + thread->carry"),
    ROW("mad.lo.cc", LONG_INTEGERS, "tttt", "add_carrying((u64)$a * $b, $c, 0, $W, &thread->carry)"),
    ROW("mad.hi.cc", LONG_INTEGERS, "tttt", "add_carrying(high_product_$T($a, $b), $c, 0, $W, &thread->carry)"),
    ROW("madc.lo.cc", LONG_INTEGERS, "tttt", "add_carrying((u64)$a * $b, $c, thread->carry, $W, &thread->carry)"),
    ROW("madc.hi.cc", LONG_INTEGERS, "tttt", "add_carrying(high_product_$T($a, $b), $c, thread->carry, $W, &thread->carry)"),
    ROW("madc.lo", LONG_INTEGERS, "tttt", "(u64)$a * $b + $c + thread->carry"),
    ROW("madc.hi", LONG_INTEGERS, "tttt", "(u64)high_product_$T($a, $b) + $c + thread->carry"),

    ROW("add", INTEGERS | PAIRS, "ttt", "(u64)$a + $b"),
    ROW("sub", INTEGERS, "ttt", "(u64)$a - $b"),
    ROW("mul.lo", INTEGERS, "ttt", "(u64)$a * $b"),
    ROW("mul.hi", INTEGERS, "ttt", "high_product_$T($a, $b)"),
    ROW("mul.wide", SHORT_INTEGERS, "wtt", "(u64)$a * $b"),
    ROW("mad.lo", INTEGERS, "tttt", "(u64)$a * $b + $c"),
    ROW("mad.hi", INTEGERS, "tttt", "(u64)high_product_$T($a, $b) + $c"),
    ROW("mad.wide", SHORT_INTEGERS, "wttw", "(u64)$a * $b + $c"),
    ROW("mul24.lo", WORDS, "ttt", "product_24($a, $b, $S)"),
    ROW("mul24.hi", WORDS, "ttt", "product_24($a, $b, $S) >> 16"),
    ROW("mad24.lo", WORDS, "tttt", "product_24($a, $b, $S) + $c"),
    ROW("mad24.hi", WORDS, "tttt", "(product_24($a, $b, $S) >> 16) + $c"),
    ROW("sad", INTEGERS, "tttt", "($a < $b ? (u64)$b - $a : (u64)$a - $b) + $c"),
    ROW("div", INTEGERS, "ttt", "quotient_$T($a, $b)"),
    ROW("rem", INTEGERS, "ttt", "remainder_$T($a, $b)"),
    ROW("abs", SIGNED, "tt", "$a < 0 ? -(u64)$a : $a"),
    ROW("neg", SIGNED, "tt", "-(u64)$a"),
    ROW("min.relu", ONLY(S32) | ONLY(S16X2), "ttt", "clamp($a < $b ? $a : $b, 0, INT32_MAX)"),
    ROW("max.relu", ONLY(S32) | ONLY(S16X2), "ttt", "clamp($a > $b ? $a : $b, 0, INT32_MAX)"),
    ROW("min", INTEGERS | PAIRS, "ttt", "$a < $b ? $a : $b"),
    ROW("max", INTEGERS | PAIRS, "ttt", "$a > $b ? $a : $b"),
    {"dp4a", WORDS, "uuuu", "dot_product($a, $S, $b, $V, 4) + $c", TWO_TYPES, NULL},
    {"dp2a.lo", WORDS, "uuuu", "dot_product($a, $S, $b, $V, 2) + $c", TWO_TYPES, NULL},
    {"dp2a.hi", WORDS, "uuuu", "dot_product($a, $S, $b >> 16, $V, 2) + $c", TWO_TYPES, NULL},

    ROW("popc", LONG_BITS, "ut", "__builtin_popcountll($a)"),
    ROW("clz", LONG_BITS, "ut", "leading_zeros($a, $W)"),
    ROW("bfind.shiftamt", LONG_INTEGERS, "ut", "find_top_bit($a, $W, $S, true)"),
    ROW("bfind", LONG_INTEGERS, "ut", "find_top_bit($a, $W, $S, false)"),
    ROW("fns", ONLY(B32), "ttus", "find_set_bit($a, $b, $c)"),
    ROW("brev", LONG_BITS, "tt", "__builtin_bitreverse$W($a)"),
    ROW("bfe", LONG_INTEGERS, "ttuu", "extract_field($a, $b, $c, $S)"),
    ROW("bfi", LONG_BITS, "tttuu", "insert_field($a, $b, $c, $d)"),
    ROW("bmsk.wrap", ONLY(B32), "tuu", "low_bits($b & 31) << ($a & 31)"),
    ROW("bmsk.clamp", ONLY(B32), "tuu", "low_bits(at_most_32($b)) << at_most_32($a)"),
    ROW("szext.wrap", WORDS, "ttu", "extend($a, $b & 31, $S)"),
    ROW("szext.clamp", WORDS, "ttu", "extend($a, at_most_32($b), $S)"),

    ROW("and", BITS | ONLY(PRED), "ttt", "$a & $b"),
    ROW("or", BITS | ONLY(PRED), "ttt", "$a | $b"),
    ROW("xor", BITS | ONLY(PRED), "ttt", "$a ^ $b"),
    ROW("not", ONLY(PRED), "tt", "!$a"),
    ROW("not", BITS, "tt", "~$a"),
    ROW("cnot", BITS, "tt", "!$a"),
    ROW("lop3", ONLY(B32), "ttttu", "look_up_logic($a, $b, $c, $d)"),
    ROW("shl", BITS, "ttu", "$b < $W ? (u64)$a << $b : 0"),
    ROW("shr", BITS, "ttu", "shift_right_u$W($a, $b)"),
    ROW("shr", INTEGERS, "ttu", "shift_right_$T($a, $b)"),
    ROW("shf.l.wrap", ONLY(B32), "tttu", "((u64)$b << 32 | $a) << ($c & 31) >> 32"),
    ROW("shf.l.clamp", ONLY(B32), "tttu", "((u64)$b << 32 | $a) << at_most_32($c) >> 32"),
    ROW("shf.r.wrap", ONLY(B32), "tttu", "((u64)$b << 32 | $a) >> ($c & 31)"),
    ROW("shf.r.clamp", ONLY(B32), "tttu", "((u64)$b << 32 | $a) >> at_most_32($c)"),
    ROW("prmt.f4e", ONLY(B32), "tttt", "permute_bytes($a, $b, pick_selector(0x6543543243213210, $c))"),
    ROW("prmt.b4e", ONLY(B32), "tttt", "permute_bytes($a, $b, pick_selector(0x0123701267015670, $c))"),
    ROW("prmt.rc8", ONLY(B32), "tttt", "permute_bytes($a, $b, pick_selector(0x3333222211110000, $c))"),
    ROW("prmt.ecl", ONLY(B32), "tttt", "permute_bytes($a, $b, pick_selector(0x3333322232113210, $c))"),
    ROW("prmt.ecr", ONLY(B32), "tttt", "permute_bytes($a, $b, pick_selector(0x3210221011100000, $c))"),
    ROW("prmt.rc16", ONLY(B32), "tttt", "permute_bytes($a, $b, pick_selector(0x3232101032321010, $c))"),
    ROW("prmt", ONLY(B32), "tttt", "permute_bytes($a, $b, $c)"),
    ROW("selp", VALUES, "tttp", "$c ? $a : $b"),
    {"slct", VALUES, "tttv", "$c >= 0 ? $a : $b", TWO_TYPES | FTZ, NULL},

    FLOAT_ROW("div.approx", ONLY(F32), "ttt", "approximate_quotient($a, $b)"),
    FLOAT_ROW("div.full", ONLY(F32), "ttt", "$a / $b"),
    FLOAT_ROW("rcp.approx", ONLY(F32), "tt", "1 / $a"),
    FLOAT_ROW("rcp.approx", ONLY(F64), "tt", "upper_half(1 / upper_half($a))"),
    FLOAT_ROW("sqrt.approx", ONLY(F32), "tt", "__builtin_sqrtf($a)"),
    ROW("rsqrt.approx.ftz", ONLY(F64), "tt", "upper_half(1 / __builtin_sqrt(upper_half(flush_f64($a))))"),
    FLOAT_ROW("rsqrt.approx", FLOATS, "tt", "1 / __builtin_sqrt$F($a)"),
    FLOAT_ROW("sin.approx", ONLY(F32), "tt", "__builtin_sinf($a)"),
    FLOAT_ROW("cos.approx", ONLY(F32), "tt", "__builtin_cosf($a)"),
    FLOAT_ROW("lg2.approx", ONLY(F32), "tt", "__builtin_log2f($a)"),
    FLOAT_ROW("ex2.approx", SHORT_FLOATS, "tt", "__builtin_exp2$F($a)"),
    ROW("tanh.approx", SHORT_FLOATS, "tt", "__builtin_tanh$F($a)"),

    {"add", FLOATS | HALVES, "ttt", "$a + $b", FTZ | SAT, "ROUNDED_ADD, $R, $a, $b, 0"},
    {"sub", FLOATS | HALVES, "ttt", "$a - $b", FTZ | SAT, "ROUNDED_ADD, $R, $a, -$b, 0"},
    {"mul", FLOATS | HALVES, "ttt", "$a * $b", FTZ | SAT, "ROUNDED_MULTIPLY, $R, $a, $b, 0"},
    {"fma", FLOATS | HALVES, "tttt", "$M($a, $b, $c)", FTZ | SAT | RELU, "ROUNDED_FMA, $R, $a, $b, $c"},
    {"mad", FLOATS, "tttt", "$M($a, $b, $c)", FTZ | SAT, "ROUNDED_FMA, $R, $a, $b, $c"},
    {"div", FLOATS, "ttt", "$a / $b", FTZ, "ROUNDED_DIVIDE, $R, $a, $b, 0"},
    {"rcp", FLOATS, "tt", "1 / $a", FTZ, "ROUNDED_DIVIDE, $R, 1, $a, 0"},
    {"sqrt", FLOATS, "tt", "__builtin_sqrt$F($a)", FTZ, "ROUNDED_ROOT, $R, $a, 0, 0"},
    FLOAT_ROW("abs", FLOATS | HALVES, "tt", "__builtin_fabs$F($a)"),
    FLOAT_ROW("neg", FLOATS | HALVES, "tt", "-$a"),
    FLOAT_ROW("min.NaN.xorsign.abs", SHORT_FLOATS, "ttt", "unless_nan_$T(with_xor_sign_$T(minimum_$T(__builtin_fabs$F($a), __builtin_fabs$F($b)), $a, $b), $a, $b)"),
    FLOAT_ROW("min.xorsign.abs", SHORT_FLOATS, "ttt", "with_xor_sign_$T(minimum_$T(__builtin_fabs$F($a), __builtin_fabs$F($b)), $a, $b)"),
    FLOAT_ROW("min.NaN", SHORT_FLOATS, "ttt", "unless_nan_$T(minimum_$T($a, $b), $a, $b)"),
    FLOAT_ROW("min", FLOATS | HALVES, "ttt", "minimum_$T($a, $b)"),
    FLOAT_ROW("max.NaN.xorsign.abs", SHORT_FLOATS, "ttt", "unless_nan_$T(with_xor_sign_$T(maximum_$T(__builtin_fabs$F($a), __builtin_fabs$F($b)), $a, $b), $a, $b)"),
    FLOAT_ROW("max.xorsign.abs", SHORT_FLOATS, "ttt", "with_xor_sign_$T(maximum_$T(__builtin_fabs$F($a), __builtin_fabs$F($b)), $a, $b)"),
    FLOAT_ROW("max.NaN", SHORT_FLOATS, "ttt", "unless_nan_$T(maximum_$T($a, $b), $a, $b)"),
    FLOAT_ROW("max", FLOATS | HALVES, "ttt", "maximum_$T($a, $b)"),
    ROW("copysign", FLOATS, "ttt", "__builtin_copysign$F($b, $a)"),
    ROW("testp.finite", FLOATS, "pt", "__builtin_isfinite($a)"),
    ROW("testp.infinite", FLOATS, "pt", "__builtin_isinf($a)"),
    ROW("testp.number", FLOATS, "pt", "!__builtin_isnan($a)"),
    ROW("testp.notanumber", FLOATS, "pt", "__builtin_isnan($a)"),
    ROW("testp.normal", FLOATS, "pt", "__builtin_isnormal($a) || $a == 0"),
    ROW("testp.subnormal", FLOATS, "pt", "is_subnormal_$T($a)"),
    // clang-format on
};

struct instance {
    const struct form *form;
    enum ptx_type type, second_type;
    bool flush;
    int rounding;
    uint32_t lane;
};

// Takes the modifiers that the form names, and the type, or else nothing.
static bool take_form(struct translator *translator, const struct form *form, enum ptx_type *type)
{
    const char *opcode = translator->instruction->words[0];
    size_t length = strcspn(form->name, ".");
    if (strncmp(form->name, opcode, length) != 0 || opcode[length])
        return false;
    bool fits = true;
    for (const char *word = form->name + length; *word++ == '.'; word += length) {
        length = strcspn(word, ".");
        fits = fits && take(translator, scratch(translator, "%.*s", (int)length, word));
    }
    *type = take_type(translator);
    if (fits && form->types >> *type & 1)
        return true;
    translator->words_taken = 1;
    return false;
}

static enum ptx_type operand_type(const struct instance *instance, size_t index)
{
    switch (instance->form->operands[index]) {
    case 't':
        return instance->type;
    case 'v':
        return instance->second_type;
    case 'w':
        return instance->type + 1;
    case 'u':
        return TYPE_U32;
    case 's':
        return TYPE_S32;
    default:
        return TYPE_PRED;
    }
}

// With two types, .ftz bears on the second alone.
static struct lane lane_of(const struct instance *instance, size_t index)
{
    char letter = instance->form->options & TWO_TYPES ? 'v' : 't';
    return (struct lane){.type = operand_type(instance, index),
                         .index = instance->lane,
                         .flush = instance->flush && instance->form->operands[index] == letter};
}

static const char *placeholder(struct translator *translator, const struct instance *instance,
                               char letter)
{
    const struct type_facts *type = &ptx_types[working_type(instance->type)];
    size_t index = (size_t)(letter - 'a') + 1;
    switch (letter) {
    case 'T':
        return type->name;
    case 'W':
        return scratch(translator, "%u", type->size * 8);
    case 'F':
        return instance->type == TYPE_F32 ? "f" : "";
    case 'M':
        return fma_function(instance->type);
    case 'S':
        return type->class == CLASS_SIGNED ? "true" : "false";
    case 'V':
        return ptx_types[instance->second_type].class == CLASS_SIGNED ? "true" : "false";
    case 'R':
        return scratch(translator, "%d", instance->rounding);
    default:
        return read_lane(translator, lane_of(instance, index),
                         operand(translator, index, operand_type(instance, index)));
    }
}

static const char *expand(struct translator *translator, const struct instance *instance,
                          const char *pattern)
{
    struct buffer text = {0};
    for (const char *mark; (mark = strchr(pattern, '$')); pattern = mark + 2)
        buffer_print(&text, "%.*s%s", (int)(mark - pattern), pattern,
                     placeholder(translator, instance, mark[1]));
    const char *value = scratch(translator, "%s%s", buffer_text(&text), pattern);
    buffer_free(&text);
    return value;
}

// The form's value with its rounding and its limits.
static const char *take_pattern(struct translator *translator, struct instance *instance)
{
    const struct form *form = instance->form;
    if (has_small_floats(instance->type))
        take(translator, "rn");
    else if (form->rounded)
        instance->rounding = take_one_of(translator, float_roundings);
    const char *pattern = instance->rounding > ROUND_NEAREST
                              ? scratch(translator, "services.round_$T(%s)", form->rounded)
                              : form->value;
    if (form->options & SAT && take(translator, "sat"))
        return scratch(translator, "saturate_$T(%s)", pattern);
    if (form->options & RELU && take(translator, "relu"))
        return scratch(translator, "rectify(%s)", pattern);
    return pattern;
}

// lop3.or d|p, a, b, c, table, q: p joins q with whether the result has a bit set.
static void look_up_and_test(struct translator *translator, const char *join)
{
    const struct ptx_operand *target = translator->instruction->operands;
    if (!expect_operands(translator, 6) || target->kind != OPERAND_PAIR) {
        refuse(translator, "it lacks its pair of results");
        return;
    }
    emit(translator, "u32 result = look_up_logic(%s, %s, %s, %s);",
         operand(translator, 1, TYPE_B32), operand(translator, 2, TYPE_B32),
         operand(translator, 3, TYPE_B32), operand(translator, 4, TYPE_B32));
    assign(translator, &target->items[0], TYPE_B32, "result");
    assign(translator, &target->items[1], TYPE_PRED,
           scratch(translator, "result %s %s", join, operand(translator, 5, TYPE_PRED)));
}

bool translate_arithmetic(struct translator *translator)
{
    static const char *const joins[] = {"and", "or", NULL};
    struct instance instance = {.form = forms};
    while (!take_form(translator, instance.form, &instance.type))
        if (++instance.form == forms + COUNT_OF(forms))
            return false;
    const struct form *form = instance.form;
    int join = strcmp(form->name, "lop3") == 0 ? take_one_of(translator, joins) : -1;
    if (join >= 0)
        look_up_and_test(translator, join ? "||" : "&&");
    if (join >= 0 || !expect_operands(translator, strlen(form->operands)))
        return true;
    instance.second_type = form->options & TWO_TYPES ? take_type(translator) : instance.type;
    instance.flush = form->options & FTZ && take(translator, "ftz");

    const char *pattern = take_pattern(translator, &instance), *result = NULL;
    for (; instance.lane < lane_count(instance.type); instance.lane++)
        result = write_lane(translator, lane_of(&instance, 0), result,
                            expand(translator, &instance, pattern));
    assign(translator, translator->instruction->operands, operand_type(&instance, 0), result);
    return true;
}
