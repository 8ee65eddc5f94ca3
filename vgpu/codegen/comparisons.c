// setp and set, and the operands that they show to the fuzzing engines.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"

// The unordered tests hold for NaN, and so are the ordered opposites denied.
static const struct test {
    const char *name, *value;
} tests[] = {
    {"eq", "a == b"},
    {"ne", "a < b || a > b"},
    {"lt", "a < b"},
    {"le", "a <= b"},
    {"gt", "a > b"},
    {"ge", "a >= b"},
    {"lo", "a < b"},
    {"ls", "a <= b"},
    {"hi", "a > b"},
    {"hs", "a >= b"},
    {"equ", "!(a < b || a > b)"},
    {"neu", "a != b"},
    {"ltu", "!(a >= b)"},
    {"leu", "!(a > b)"},
    {"gtu", "!(a <= b)"},
    {"geu", "!(a < b)"},
    {"num", "a == a && b == b"},
    {"nan", "a != a || b != b"},
};

// Tracing costs time, so it is kept for what mutating bytes at random would not stumble on.
static bool is_worth_tracing(const struct ptx_instruction *instruction)
{
    bool equality = instruction_has(instruction, "eq") || instruction_has(instruction, "ne");
    uint64_t easy = equality ? 1 : 255;
    for (size_t i = 1; i <= 2; i++)
        if (instruction->operands[i].kind == OPERAND_INTEGER)
            return instruction->operands[i].bits + easy > 2 * easy;
    return equality;
}

// Declares `yes` and `no`: the outcome and its opposite, each joined with the last operand.
static bool compare(struct translator *translator, enum ptx_type type)
{
    static const char *const joins[] = {"and", "or", "xor", NULL};
    const struct test *test = tests;
    while (test < tests + COUNT_OF(tests) && !take(translator, test->name))
        test++;
    if (test == tests + COUNT_OF(tests))
        refuse(translator, "it lacks a known comparison");
    int join = take_one_of(translator, joins);
    if (!expect_operands(translator, join < 0 ? 3 : 4))
        return false;

    const struct type_facts *facts = &ptx_types[type];
    const char *flush = type == TYPE_F32 && take(translator, "ftz") ? "flush_f32" : "";
    emit(translator, "%s a = %s(%s), b = %s(%s);", facts->name, flush, operand(translator, 1, type),
         flush, operand(translator, 2, type));
    if (facts->class != CLASS_FLOAT && is_worth_tracing(translator->instruction))
        emit(translator, "trace_comparison(&comparisons[%u], %u, a, b);",
             translator->comparison_count++, facts->size);
    emit(translator, "pred yes = %s, no = !yes;", test->value);
    if (join >= 0)
        emit(translator, "pred c = %s; yes %c= c; no %c= c;", operand(translator, 3, TYPE_PRED),
             "&|^"[join], "&|^"[join]);
    return true;
}

static void set_predicate(struct translator *translator)
{
    if (!compare(translator, take_type(translator)))
        return;
    const struct ptx_operand *target = translator->instruction->operands;
    if (target->kind == OPERAND_PAIR) {
        assign(translator, &target->items[1], TYPE_PRED, "no");
        target = target->items;
    }
    assign(translator, target, TYPE_PRED, "yes");
}

static void set_value(struct translator *translator)
{
    enum ptx_type type = take_type(translator);
    if (compare(translator, take_type(translator)))
        assign(translator, translator->instruction->operands, type,
               type == TYPE_F32 ? "yes" : "-yes");
}

bool translate_comparison(struct translator *translator)
{
    static const struct handler handlers[] = {{"setp", set_predicate}, {"set", set_value}, {0}};
    return dispatch(translator, handlers);
}
