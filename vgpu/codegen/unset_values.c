// What each instruction does to the shadows of registers. That is written before the instruction
// itself, while its operands still have their values.
#include "vgpu/codegen/unset.h"

#include <string.h>

bool unset_is_possible(const struct translator *translator, const struct ptx_operand *operand)
{
    bool possible =
        operand->kind == OPERAND_REGISTER && unset_has(translator, operand->index, UNSET_POSSIBLE);
    for (size_t i = 0; i < operand->count; i++)
        possible |= unset_is_possible(translator, &operand->items[i]);
    return possible;
}

static bool has_mask(const struct translator *translator, const struct ptx_operand *operand)
{
    return operand->kind == OPERAND_REGISTER && unset_keeps(translator, 'm', operand->index);
}

static const char *mask_variable(struct translator *translator, const struct ptx_operand *operand)
{
    return unset_variable(translator, 'm', operand->index);
}

static const char *origin_variable(struct translator *translator, const struct ptx_operand *operand)
{
    return unset_variable(translator, 'o', operand->index);
}

// A mask is extended as its value is.
const char *unset_mask_type(struct translator *translator, enum ptx_type type)
{
    return type == TYPE_PRED
               ? "pred"
               : scratch(translator, "%c%u", ptx_types[type].class == CLASS_SIGNED ? 's' : 'u',
                         ptx_types[type].size * 8);
}

static uint32_t part_width(enum ptx_type whole, const struct ptx_operand *vector)
{
    return ptx_types[whole].size * 8 / (uint32_t)vector->count;
}

const char *unset_mask(struct translator *translator, const struct ptx_operand *operand,
                       enum ptx_type type)
{
    const char *name = unset_mask_type(translator, type), *mask = "0";
    if (has_mask(translator, operand))
        mask = mask_variable(translator, operand);
    else if (operand->kind == OPERAND_REGISTER && unset_is_possible(translator, operand))
        mask = scratch(translator, "-(%s != 0)", origin_variable(translator, operand));
    for (uint32_t i = 0; operand->kind == OPERAND_VECTOR && i < operand->count; i++)
        mask = scratch(translator, "%s | (%s)(u%u)%s << %u", mask, name, part_width(type, operand),
                       unset_mask(translator, &operand->items[i], TYPE_U64),
                       i * part_width(type, operand));
    return scratch(translator, "(%s)(%s)", name, mask);
}

// Origins are NULL where they are known to be 0.
static const char *either(struct translator *translator, const char *a, const char *b)
{
    return a && b ? scratch(translator, "either(%s, %s)", a, b) : a ? a : b;
}

static const char *as_computed(struct translator *translator, const char *origin)
{
    return origin ? scratch(translator, "as_computed(%s)", origin) : NULL;
}

static const char *or_zero(const char *origin)
{
    return origin ? origin : "0";
}

enum origin_form {
    ZERO_IF_SET = 1, // even if there is a mask
    MARKED = 2,      // if it is computed; a register that holds no copies does not keep the mark
};

static const char *origin_of(struct translator *translator, const struct ptx_operand *operand,
                             unsigned form)
{
    const char *origin = NULL;
    for (size_t i = 0; i < operand->count; i++)
        origin = either(translator, origin,
                        origin_of(translator, &operand->items[i], form | ZERO_IF_SET));
    if (operand->kind != OPERAND_REGISTER || !unset_is_possible(translator, operand))
        return origin;
    origin = origin_variable(translator, operand);
    if (form & ZERO_IF_SET && has_mask(translator, operand))
        origin = scratch(translator, "unless_set(%s != 0, %s)", mask_variable(translator, operand),
                         origin);
    return form & MARKED && !unset_has(translator, operand->index, UNSET_COPY)
               ? as_computed(translator, origin)
               : origin;
}

const char *unset_origin(struct translator *translator, const struct ptx_operand *operand)
{
    return or_zero(origin_of(translator, operand, MARKED));
}

static bool holds_copies(const struct translator *translator, const struct ptx_operand *target)
{
    bool holds =
        target->kind == OPERAND_REGISTER && unset_has(translator, target->index, UNSET_COPY);
    for (size_t i = 0; i < target->count; i++)
        holds |= holds_copies(translator, &target->items[i]);
    return holds;
}

static void assign_masked(struct translator *translator, const struct ptx_operand *target,
                          const char *mask)
{
    if (has_mask(translator, target))
        emit(translator, "%s = %s; %s = origin;", mask_variable(translator, target), mask,
             origin_variable(translator, target));
    else if (target->kind == OPERAND_REGISTER && unset_is_possible(translator, target))
        emit(translator, "%s = unless_set(%s != 0, origin);", origin_variable(translator, target),
             mask);
}

void unset_assign(struct translator *translator, const struct ptx_operand *target,
                  enum ptx_type type)
{
    assign_masked(translator, target, "mask");
    for (uint32_t i = 0; target->kind == OPERAND_VECTOR && i < target->count; i++)
        assign_masked(translator, &target->items[i],
                      scratch(translator, "(u%u)(mask >> %u)", part_width(type, target),
                              i * part_width(type, target)));
}

// All of the target is unset, unless the origin is 0.
static void assign_whole(struct translator *translator, const struct ptx_operand *target,
                         const char *origin)
{
    for (size_t i = 0; target->kind != OPERAND_ADDRESS && i < target->count; i++)
        assign_whole(translator, &target->items[i], origin);
    if (target->kind == OPERAND_REGISTER && unset_is_possible(translator, target))
        emit(translator, "%s = %s;", origin_variable(translator, target), or_zero(origin));
    if (has_mask(translator, target))
        emit(translator, "%s = -(%s != 0);", mask_variable(translator, target),
             origin_variable(translator, target));
}

static void spoil(struct translator *translator, bool computes)
{
    const struct ptx_instruction *instruction = translator->instruction;
    bool marks = holds_copies(translator, instruction->operands);
    const char *origin = NULL;
    for (size_t i = 1; i < instruction->operand_count; i++)
        origin = either(translator, origin,
                        origin_of(translator, &instruction->operands[i],
                                  ZERO_IF_SET | (marks && !computes ? MARKED : 0)));
    assign_whole(translator, instruction->operands,
                 marks && computes ? as_computed(translator, origin) : origin);
}

static const char *placeholder(struct translator *translator, const struct unset_rule *rule,
                               char letter)
{
    enum ptx_type type = unset_named_type(translator->instruction, true);
    if (letter == 'T')
        return unset_mask_type(translator, type);
    if (letter == 'W')
        return scratch(translator, "%u", ptx_types[type].size * 8);
    if (letter == 'S')
        return ptx_types[type].class == CLASS_SIGNED ? "true" : "false";
    if (letter < 'a')
        return unset_mask(translator, &translator->instruction->operands[letter - 'A' + 1], type);
    char kind = rule->operands[letter - 'a'];
    return operand(translator, (size_t)(letter - 'a') + 1,
                   kind == 'u'   ? TYPE_U32
                   : kind == 'p' ? TYPE_PRED
                                 : type);
}

static const char *mask_by_rule(struct translator *translator, const struct unset_rule *rule)
{
    const char *pattern = rule->mask, *text = "";
    for (const char *mark; (mark = strchr(pattern, '$')); pattern = mark + 2)
        text = scratch(translator, "%s%.*s%s", text, (int)(mark - pattern), pattern,
                       placeholder(translator, rule, mark[1]));
    return scratch(translator, "%s%s", text, pattern);
}

static const char *origin_by_rule(struct translator *translator, const struct unset_rule *rule,
                                  bool marks)
{
    const struct ptx_instruction *instruction = translator->instruction;
    const struct ptx_operand *a = &instruction->operands[1], *b = a + 1;
    unsigned form = marks ? MARKED : 0;
    const char *origin = origin_of(translator, a, form);
    if (instruction_is(instruction, "selp"))
        origin = scratch(translator, "(%s ? %s : %s)", operand(translator, 3, TYPE_PRED),
                         or_zero(origin), or_zero(origin_of(translator, b, form)));
    else if (rule->operands[1] == 'd' && unset_is_possible(translator, b))
        origin = either(translator, origin_of(translator, a, form | ZERO_IF_SET),
                        origin_of(translator, b, form | ZERO_IF_SET));
    return marks && unset_rule_computes(rule, instruction) ? as_computed(translator, origin)
                                                           : origin;
}

// Whether the rule can say more than that an unset operand gives an unset result.
static bool needs_rule(const struct translator *translator, const struct unset_rule *rule)
{
    const struct ptx_operand *operands = translator->instruction->operands;
    if (has_mask(translator, operands) || operands->kind == OPERAND_VECTOR)
        return true;
    if (strlen(rule->operands) > 1 && rule->operands[1] == 'd')
        return !(rule->habits & COMPUTES);
    return rule->habits & PICKS_BITS && has_mask(translator, &operands[1]);
}

static void carry(struct translator *translator, const struct unset_rule *rule)
{
    const struct ptx_instruction *instruction = translator->instruction;
    const struct ptx_operand *target = instruction->operands;
    if (!needs_rule(translator, rule) || target->kind == OPERAND_PAIR) {
        spoil(translator, unset_rule_computes(rule, instruction));
        return;
    }
    bool marks = holds_copies(translator, target);
    enum ptx_type type = unset_named_type(instruction, false);
    emit(translator, "{ %s mask = %s; u64 origin = %s;", unset_mask_type(translator, type),
         mask_by_rule(translator, rule), or_zero(origin_by_rule(translator, rule, marks)));
    const char *steering = NULL;
    for (size_t i = 1; i < instruction->operand_count; i++)
        if (rule->operands[i - 1] != 'd')
            steering = either(translator, steering, origin_of(translator, target + i, ZERO_IF_SET));
    if (steering)
        emit(translator, "mask |= -(%s != 0); origin = %s ? %s%s : origin;", steering, steering,
             steering, marks ? " | ORIGIN_COMPUTED" : "");
    unset_assign(translator, target, type);
    emit(translator, "}");
}

// Once it has been reported the value counts as set, which also spares later tests.
static void check(struct translator *translator, const struct ptx_operand *operand,
                  enum unset_use use)
{
    for (size_t i = 0; operand->kind != OPERAND_LIST && i < operand->count; i++)
        check(translator, &operand->items[i], use);
    if (operand->kind != OPERAND_REGISTER || !unset_is_possible(translator, operand))
        return;
    emit(translator, "if (UNLIKELY(%s)) use_unset(thread, %u, %d, %s);",
         (has_mask(translator, operand) ? mask_variable : origin_variable)(translator, operand),
         site_here(translator), use, origin_variable(translator, operand));
    assign_whole(translator, operand, NULL);
}

static void check_operands(struct translator *translator, size_t first)
{
    const struct ptx_instruction *instruction = translator->instruction;
    enum unset_use use =
        instruction_is(instruction, "atom") || instruction_is(instruction, "red")   ? USE_ATOMIC
        : instruction_is(instruction, "brx") || instruction_is(instruction, "call") ? USE_BRANCH
                                                                                    : USE_OPERAND;
    for (size_t i = first; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind != OPERAND_ADDRESS)
            check(translator, &instruction->operands[i], use);
}

void unset_check_guard(struct translator *translator)
{
    if (translator->instruction->guard)
        check(translator, translator->instruction->guard, USE_BRANCH);
}

// Every lane makes an offer, since it may meet lanes that stand elsewhere.
static void offer(struct translator *translator)
{
    const struct ptx_operand *value = &translator->instruction->operands[1];
    enum ptx_type type = instruction_is(translator->instruction, "match") ? TYPE_B64 : TYPE_B32;
    check_operands(translator, 2);
    emit(translator, "thread->unset_offered = (struct unset_value){%s, %s};",
         unset_mask(translator, value, type), unset_origin(translator, value));
}

void unset_begin_instruction(struct translator *translator)
{
    if (!translator->unset_traits)
        return;
    const struct ptx_instruction *instruction = translator->instruction;
    enum unset_role role = unset_role_of(translator, instruction);
    bool has_result = instruction_writes_first_operand(instruction);
    for (size_t i = 0; role != ROLE_IGNORE && i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == OPERAND_ADDRESS)
            check(translator, &instruction->operands[i], USE_ADDRESS);
    if (role == ROLE_USE)
        check_operands(translator, has_result);
    if (role == ROLE_MEET)
        offer(translator);
    if (instruction_is(instruction, "cp"))
        emit(translator, "u8 unset_piece[16] = {0};");
    if (!has_result || !unset_is_possible(translator, instruction->operands))
        return;
    if (role == ROLE_COMPUTE)
        spoil(translator, true);
    else if (role == ROLE_CARRY)
        carry(translator, unset_rule_of(instruction));
    else if (role == ROLE_USE || role == ROLE_IGNORE)
        assign_whole(translator, instruction->operands, NULL);
}

void unset_end_instruction(struct translator *translator)
{
    const struct ptx_instruction *instruction = translator->instruction;
    const struct ptx_operand *target = instruction->operands;
    if (!translator->unset_traits || !instruction_writes_first_operand(instruction) ||
        !unset_is_possible(translator, target))
        return;
    enum unset_role role = unset_role_of(translator, instruction);
    // The shadow of a result is not saved where a thread stops for it.
    if (role == ROLE_MEET || (role == ROLE_USE && !instruction_is(instruction, "atom")))
        assign_whole(translator, target, NULL);
    if (role != ROLE_MEET)
        return;
    emit(translator, "{ u32 mask = thread->unset_received.mask;");
    emit(translator, "u64 origin = thread->unset_received.origin;");
    unset_assign(translator, target->kind == OPERAND_PAIR ? target->items : target, TYPE_B32);
    emit(translator, "}");
}
