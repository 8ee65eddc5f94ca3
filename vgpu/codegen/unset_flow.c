// Which registers need a shadow, and how much of one. The order of instructions plays no part:
// most registers are written once.
#include "vgpu/codegen/unset.h"

#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

// These are what compilers make of copying, packing and unpacking structures and bit fields, and of
// conditions that guard each other. In a mask, $a to $d are the operands and $A and $B their masks,
// $T is the type, $W its width, and $S says whether it is signed. An operand that is not data
// spoils all of the result.
static const struct unset_rule rules[] = {
    // clang-format off
    {"mov", "d", "$A", 0},
    {"selp", "ddp", "$c ? $A : $B", 0},
    {"cvt", "d", "$A", MOVES_BITS | PICKS_BITS},
    {"not", "d", "$A", COMPUTES},
    {"xor", "dd", "$A | $B", COMPUTES},
    {"and", "dd", "($A & $B) | ($A & $b) | ($a & $B)", MOVES_BITS | PICKS_BITS},
    {"or", "dd", "($A & $B) | ($A & ~$b) | (~$a & $B)", MOVES_BITS | PICKS_BITS},
    {"shl", "du", "$b < $W ? (u64)$A << $b : 0", MOVES_BITS | COMPUTES_UNLESS_BY_BYTES},
    {"shr", "du", "shift_right_$T($A, $b)", MOVES_BITS | PICKS_BITS | COMPUTES_UNLESS_BY_BYTES},
    {"shf.l.wrap", "ddu", "((u64)$B << 32 | $A) << ($c & 31) >> 32", MOVES_BITS | PICKS_BITS},
    {"shf.l.clamp", "ddu", "((u64)$B << 32 | $A) << at_most_32($c) >> 32", MOVES_BITS | PICKS_BITS},
    {"shf.r.wrap", "ddu", "((u64)$B << 32 | $A) >> ($c & 31)", MOVES_BITS | PICKS_BITS},
    {"shf.r.clamp", "ddu", "((u64)$B << 32 | $A) >> at_most_32($c)", MOVES_BITS | PICKS_BITS},
    {"bfe", "duu", "extract_field($A, $b, $c, $S)", MOVES_BITS | PICKS_BITS},
    {"bfi", "dduu", "insert_field($A, $B, $c, $d)", MOVES_BITS | PICKS_BITS},
    {"prmt", "ddu", "permute_bytes($A, $B, $c)", MOVES_BITS | PICKS_BITS},

    // A test of the topmost field of a word compares all of the word.
    {"setp.lt", "dk", "may_cross($a, $A, $b - 1, $S)", PICKS_BITS | COMPUTES},
    {"setp.ge", "dk", "may_cross($a, $A, $b - 1, $S)", PICKS_BITS | COMPUTES},
    {"setp.le", "dk", "may_cross($a, $A, $b, $S)", PICKS_BITS | COMPUTES},
    {"setp.gt", "dk", "may_cross($a, $A, $b, $S)", PICKS_BITS | COMPUTES},
    // clang-format on
};

enum ptx_type unset_named_type(const struct ptx_instruction *instruction, bool last)
{
    enum ptx_type found = TYPE_NONE;
    for (uint32_t i = 1; i < instruction->word_count && (last || found == TYPE_NONE); i++)
        found = ptx_type_named(instruction->words[i]);
    return found;
}

static bool fits(const struct unset_rule *rule, const struct ptx_instruction *instruction)
{
    if (!text_starts_with(instruction->name, rule->name) ||
        instruction->operand_count != 1 + strlen(rule->operands))
        return false;
    enum ptx_type first = unset_named_type(instruction, false);
    enum ptx_type last = unset_named_type(instruction, true);
    const char *types = instruction->name + strlen(rule->name), *constant;
    if (first == TYPE_NONE || last == TYPE_NONE || *types != '.' ||
        !text_starts_with(types + 1, ptx_types[first].name))
        return false;
    if ((constant = strchr(rule->operands, 'k')) &&
        instruction->operands[1 + constant - rule->operands].kind != OPERAND_INTEGER)
        return false;
    return !rule->habits || first == TYPE_PRED ||
           (is_integer(first) && is_integer(last) && !instruction_has(instruction, "sat"));
}

const struct unset_rule *unset_rule_of(const struct ptx_instruction *instruction)
{
    for (const struct unset_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (fits(rule, instruction))
            return rule;
    return NULL;
}

// Doubling a number is a shift too.
bool unset_rule_computes(const struct unset_rule *rule, const struct ptx_instruction *instruction)
{
    if (!(rule->habits & COMPUTES_UNLESS_BY_BYTES))
        return rule->habits & COMPUTES;
    const struct ptx_operand *count = &instruction->operands[2];
    return count->kind == OPERAND_INTEGER && count->bits % 8;
}

static bool passes(const struct ptx_instruction *call, const struct ptx_variable *parameter)
{
    for (size_t i = 0; i < call->operand_count; i++)
        for (size_t j = 0; j < call->operands[i].count; j++)
            if (call->operands[i].items[j].variable == parameter)
                return true;
    return false;
}

// A function of the driver's takes no shadow and gives none. Its arguments are stored just before
// the call, and its result is loaded just after.
static bool serves_the_driver(const struct translator *translator,
                              const struct ptx_instruction *access,
                              const struct ptx_variable *parameter)
{
    const struct ptx_function *function = translator->function;
    size_t index = (size_t)(access - function->instructions);
    while (index < function->instruction_count &&
           !instruction_is(&function->instructions[index], "call"))
        index += instruction_is(access, "st") ? 1 : SIZE_MAX;
    return index < function->instruction_count &&
           calls_the_driver(translator, &function->instructions[index]) &&
           passes(&function->instructions[index], parameter);
}

// Constants and the kernel's parameters come from the host.
static bool is_watched(const struct translator *translator, const struct ptx_instruction *access)
{
    const struct ptx_operand *address = &access->operands[!instruction_is(access, "st")];
    if (access->operand_count < 2 || address->kind != OPERAND_ADDRESS ||
        instruction_has(access, "const"))
        return false;
    const struct ptx_variable *variable = address->items->variable;
    if (variable && variable->space == SPACE_PARAM)
        return !variable->of_kernel && !serves_the_driver(translator, access, variable);
    return !translator->function->is_kernel || !strstr(access->name, ".param");
}

enum unset_role unset_role_of(const struct translator *translator,
                              const struct ptx_instruction *instruction)
{
    static const struct {
        const char *opcode;
        enum unset_role role;
    } roles[] = {
        {"ld", ROLE_LOAD},          {"ldu", ROLE_LOAD},         {"st", ROLE_STORE},
        {"shfl", ROLE_MEET},        {"vote", ROLE_MEET},        {"match", ROLE_MEET},
        {"redux", ROLE_MEET},       {"atom", ROLE_USE},         {"red", ROLE_USE},
        {"brx", ROLE_USE},          {"call", ROLE_USE},         {"alloca", ROLE_USE},
        {"bar", ROLE_USE},          {"barrier", ROLE_USE},      {"elect", ROLE_USE},
        {"mbarrier", ROLE_USE},     {"cp", ROLE_USE},           {"prefetch", ROLE_IGNORE},
        {"prefetchu", ROLE_IGNORE}, {"nanosleep", ROLE_IGNORE},
    };
    if (instruction->operand_count == 0)
        return ROLE_IGNORE;
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        enum unset_role role = roles[i].role;
        if (!instruction_is(instruction, roles[i].opcode))
            continue;
        if (role == ROLE_LOAD || role == ROLE_STORE)
            return is_watched(translator, instruction) ? role : ROLE_IGNORE;
        return role == ROLE_MEET && instruction->operand_count < 2 ? ROLE_IGNORE : role;
    }
    return unset_rule_of(instruction) ? ROLE_CARRY : ROLE_COMPUTE;
}

bool unset_has(const struct translator *translator, size_t index, enum unset_trait traits)
{
    return translator->unset_traits && (translator->unset_traits[index] & traits) == traits;
}

bool unset_keeps(const struct translator *translator, char letter, size_t index)
{
    if (letter == 'o')
        return unset_has(translator, index, UNSET_POSSIBLE);
    return unset_has(translator, index, UNSET_POSSIBLE | UNSET_PARTIAL | UNSET_PICKED) &&
           translator->function->registers[index] != TYPE_PRED;
}

struct survey {
    uint8_t *traits;
    bool changed;
};

static unsigned traits_of(const struct survey *survey, const struct ptx_operand *operand)
{
    unsigned traits = operand->kind == OPERAND_REGISTER ? survey->traits[operand->index] : 0;
    for (size_t i = 0; i < operand->count; i++)
        traits |= traits_of(survey, &operand->items[i]);
    return traits;
}

static void add_traits(struct survey *survey, const struct ptx_operand *operand, unsigned traits)
{
    if (operand->kind == OPERAND_REGISTER && traits & ~survey->traits[operand->index]) {
        survey->traits[operand->index] |= (uint8_t)traits;
        survey->changed = true;
    }
    for (size_t i = 0; operand->kind != OPERAND_ADDRESS && i < operand->count; i++)
        add_traits(survey, &operand->items[i], traits);
}

static void survey_carrier(struct survey *survey, const struct ptx_instruction *instruction,
                           const struct unset_rule *rule)
{
    const struct ptx_operand *operands = instruction->operands;
    bool picks = rule->habits & PICKS_BITS || operands->kind == OPERAND_VECTOR ||
                 traits_of(survey, operands) & UNSET_PICKED;
    unsigned result = 0;
    for (size_t i = 1; i < instruction->operand_count; i++) {
        bool is_data = rule->operands[i - 1] == 'd';
        result |= traits_of(survey, &operands[i]) & (is_data ? ~0U : UNSET_POSSIBLE);
        if (is_data && picks)
            add_traits(survey, &operands[i], UNSET_PICKED);
    }
    if (result & UNSET_POSSIBLE &&
        (rule->habits & MOVES_BITS || operands[1].kind == OPERAND_VECTOR))
        result |= UNSET_PARTIAL;
    if (unset_rule_computes(rule, instruction))
        result &= ~(unsigned)UNSET_COPY;
    add_traits(survey, operands, result & ~(unsigned)UNSET_PICKED);
}

static void survey_instruction(struct survey *survey, const struct ptx_instruction *instruction,
                               enum unset_role role)
{
    const unsigned loaded = UNSET_POSSIBLE | UNSET_COPY | UNSET_PARTIAL;
    const struct ptx_operand *operands = instruction->operands;
    if (role == ROLE_CARRY)
        survey_carrier(survey, instruction, unset_rule_of(instruction));
    if (role == ROLE_LOAD || (role == ROLE_USE && instruction_has(instruction, "exch")))
        add_traits(survey, operands, loaded);
    if (role == ROLE_STORE || role == ROLE_MEET)
        add_traits(survey, &operands[1], UNSET_PICKED);
    // A shuffle may read from a lane that is absent.
    if (role == ROLE_MEET &&
        (instruction_is(instruction, "shfl") || traits_of(survey, &operands[1]) & UNSET_POSSIBLE))
        add_traits(survey, operands, loaded);
    for (size_t i = 1; role == ROLE_COMPUTE && i < instruction->operand_count; i++)
        add_traits(survey, operands, traits_of(survey, &operands[i]) & UNSET_POSSIBLE);
}

// Traits pass both ways, so the sweeps do too.
void unset_analyse(struct translator *translator)
{
    const struct ptx_function *function = translator->function;
    size_t count = function->instruction_count;
    struct survey survey = {memory_allocate(function->register_count + 1, 1), true};
    enum unset_role *roles = memory_allocate(count, sizeof *roles);
    for (size_t i = 0; i < count; i++)
        roles[i] = unset_role_of(translator, &function->instructions[i]);
    for (bool backward = false; survey.changed; backward = !backward) {
        survey.changed = false;
        for (size_t step = 0; step < count; step++) {
            size_t i = backward ? count - 1 - step : step;
            survey_instruction(&survey, &function->instructions[i], roles[i]);
        }
    }
    translator->unset_traits = survey.traits;
    free(roles);
}

const char *unset_variable(struct translator *translator, char letter, size_t index)
{
    return scratch(translator, "%c%zu", letter, index);
}

const char *unset_variable_type(struct translator *translator, char letter, size_t index)
{
    uint32_t size = letter == 'm' ? ptx_types[translator->function->registers[index]].size : 8;
    return scratch(translator, "u%u", size * 8);
}
