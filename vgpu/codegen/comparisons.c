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

const char *take_test(struct translator *translator)
{
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        if (take(translator, tests[i].name))
            return tests[i].value;
    refuse(translator, "it lacks a known comparison");
    return "";
}

// Declares `outcomes`: one for each of two lanes, or else the outcome and its opposite. Each is
// joined with the last operand.
static bool compare(struct translator *translator, enum ptx_type type)
{
    static const char *const joins[] = {"and", "or", "xor", NULL};
    const char *test = take_test(translator);
    int join = take_one_of(translator, joins);
    if (!expect_operands(translator, join < 0 ? 3 : 4))
        return false;

    const struct type_facts *facts = &ptx_types[working_type(type)];
    struct lane lane = {.type = type, .flush = has_floats(type) && take(translator, "ftz")};
    emit(translator, "pred outcomes[2]; %s a, b;", facts->name);
    for (; lane.index < lane_count(type); lane.index++)
        emit(translator, "a = %s; b = %s; outcomes[%u] = %s;",
             read_lane(translator, lane, operand(translator, 1, type)),
             read_lane(translator, lane, operand(translator, 2, type)), lane.index, test);
    if (lane_count(type) == 1)
        emit(translator, "outcomes[1] = !outcomes[0];");
    if (is_integer(type) && is_worth_tracing(translator->instruction))
        emit(translator, "trace_comparison(&comparisons[%u], %u, a, b);",
             translator->comparison_count++, facts->size);
    for (int i = 0; join >= 0 && i < 2; i++)
        emit(translator, "outcomes[%d] %c= %s;", i, "&|^"[join], operand(translator, 3, TYPE_PRED));
    return true;
}

static void set_predicate(struct translator *translator)
{
    if (!compare(translator, take_type(translator)))
        return;
    const struct ptx_operand *target = translator->instruction->operands;
    if (target->kind == OPERAND_PAIR) {
        assign(translator, &target->items[1], TYPE_PRED, "outcomes[1]");
        target = target->items;
    }
    assign(translator, target, TYPE_PRED, "outcomes[0]");
}

// True is 1 in a float, and every bit in an integer.
static void set_value(struct translator *translator)
{
    enum ptx_type type = take_type(translator), from = take_type(translator);
    if (!compare(translator, from))
        return;
    struct lane lane = {.type = lane_count(from) > 1 && is_integer(type) ? TYPE_U16X2 : type};
    const char *result = NULL;
    for (; lane.index < lane_count(lane.type); lane.index++)
        result = write_lane(
            translator, lane, result,
            scratch(translator, "%soutcomes[%u]", has_floats(type) ? "" : "-", lane.index));
    assign(translator, translator->instruction->operands, type, result);
}

bool translate_comparison(struct translator *translator)
{
    static const struct handler handlers[] = {{"setp", set_predicate}, {"set", set_value}, {0}};
    return dispatch(translator, handlers);
}
