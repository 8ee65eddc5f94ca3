// Follows NaNs and infinities for the check `nan`: register N has the tag rN_birth, as in
// prelude/births.h. No value changes and no step is added, so the kernel runs as it would without.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"
#include "vgpu/codegen/prelude/births.h"

#include <inttypes.h>

enum role {
    ROLE_COMPUTES, // from its operands
    ROLE_MOVES,
    ROLE_SELECTS,
    ROLE_SHUFFLES,
    ROLE_ACCESSES, // its family calls trace_load and the like
    ROLE_OPAQUE,   // its results have no tag
};

static const struct {
    const char *opcode;
    enum role role;
} roles[] = {
    {"mov", ROLE_MOVES},       {"selp", ROLE_SELECTS},   {"shfl", ROLE_SHUFFLES},
    {"ld", ROLE_ACCESSES},     {"ldu", ROLE_ACCESSES},   {"st", ROLE_ACCESSES},
    {"atom", ROLE_ACCESSES},   {"red", ROLE_ACCESSES},   {"call", ROLE_OPAQUE},
    {"bar", ROLE_OPAQUE},      {"barrier", ROLE_OPAQUE}, {"vote", ROLE_OPAQUE},
    {"match", ROLE_OPAQUE},    {"redux", ROLE_OPAQUE},   {"elect", ROLE_OPAQUE},
    {"mbarrier", ROLE_OPAQUE}, {"slct", ROLE_OPAQUE},
};

static enum role role_of(const struct ptx_instruction *instruction)
{
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (instruction_is(instruction, roles[i].opcode))
            return roles[i].role;
    return ROLE_COMPUTES;
}

bool traces_births(const struct translator *translator)
{
    return check_is_on(translator->options.checks, CHECK_NAN);
}

// Of two types, the first is the result's and the second the operands'.
struct types {
    enum ptx_type result, sources;
};

static struct types types_of(const struct ptx_instruction *instruction)
{
    struct types types = {TYPE_NONE, TYPE_NONE};
    for (uint32_t i = instruction->word_count; i-- > 1;) {
        enum ptx_type type = ptx_type_named(instruction->words[i]);
        types.result = type == TYPE_NONE ? types.result : type;
        types.sources = types.sources == TYPE_NONE ? type : types.sources;
    }
    if (instruction_is(instruction, "setp") || instruction_is(instruction, "testp"))
        types.result = TYPE_PRED;
    return types;
}

static uint32_t form_of(enum ptx_type type)
{
    if (type == TYPE_F32 || type == TYPE_F64)
        return type == TYPE_F64 ? BIRTH_WIDE : 0;
    return has_floats(type) ? BIRTH_DERIVED : BIRTH_TENTATIVE;
}

static bool is_constant(const struct ptx_operand *operand)
{
    return operand->kind >= OPERAND_INTEGER && operand->kind <= OPERAND_DOUBLE;
}

static const char *birth_of(struct translator *translator, const struct ptx_operand *operand)
{
    if (operand->kind == OPERAND_REGISTER)
        return scratch(translator, "r%u_birth", operand->index);
    const char *birth = "0";
    for (size_t i = 0; operand->kind == OPERAND_VECTOR && i < operand->count; i++)
        birth = scratch(translator, "firmer_birth(%s, %s)", birth,
                        birth_of(translator, &operand->items[i]));
    return birth;
}

// For a value that is handed on unchanged, and so is born here if it is such a constant.
static const char *birth_passed(struct translator *translator, const struct ptx_operand *operand,
                                enum ptx_type type)
{
    uint32_t size = ptx_types[type].size;
    uint64_t exponent = size == 4 ? 0x7F800000 : UINT64_C(0x7FF) << 52;
    if (!is_constant(operand))
        return birth_of(translator, operand);
    if (type == TYPE_PRED)
        return "BIRTH_OF_BRANCH";
    if ((operand->bits & exponent) != exponent || (size != 4 && size != 8))
        return "0";
    return scratch(translator, "services.births->constant(thread, %u, %#" PRIx64 "ULL, %u, %#x)",
                   site_here(translator), operand->bits, size, form_of(type));
}

static void tag(struct translator *translator, const struct ptx_operand *target, const char *birth)
{
    if (target->kind == OPERAND_REGISTER)
        emit(translator, "r%u_birth = %s;", target->index, birth);
    for (size_t i = 0; i < target->count; i++)
        tag(translator, &target->items[i], birth);
}

static void tag_result(struct translator *translator, const char *birth)
{
    emit(translator, "{ u32 birth = %s;", birth);
    tag(translator, translator->instruction->operands, "birth");
    emit(translator, "}");
}

// The register of a product that fuses holds only one of its factors.
static const char *number_in(struct translator *translator, const struct ptx_operand *operand,
                             enum ptx_type type)
{
    const char *number = NULL;
    for (struct lane lane = {.type = type}; lane.index < lane_count(type); lane.index++) {
        const char *part = read_lane(translator, lane, value_of(translator, operand, type));
        if (operand->kind == OPERAND_REGISTER && translator->fusions[operand->index])
            part = scratch(
                translator, "(%s * %s)", part,
                read_lane(translator, lane, scratch(translator, "r%u_factor", operand->index)));
        number = number ? scratch(translator, "worse_lane(%s, %s)", number, part) : part;
    }
    return number;
}

// The sources that are numbers: all but a truth that a comparison is joined with.
static size_t count_numbers(const struct ptx_instruction *instruction)
{
    bool compares = instruction_is(instruction, "setp") || instruction_is(instruction, "set");
    return MIN(instruction->operand_count - 1, compares ? 2 : 3);
}

static bool joins_truths(const struct ptx_instruction *instruction)
{
    return (instruction_is(instruction, "and") || instruction_is(instruction, "or")) &&
           instruction_has(instruction, "pred") && instruction->operand_count == 3;
}

static void note_result(void *has_result, uint32_t index, bool written)
{
    (void)index;
    *(bool *)has_result |= written;
}

static bool has_traced_result(const struct translator *translator)
{
    bool has_result = false;
    if (traces_births(translator) && !translator->failed)
        instruction_visit(translator->instruction, note_result, &has_result);
    return has_result;
}

void trace_guard(struct translator *translator)
{
    const struct ptx_operand *guard = translator->instruction->guard;
    if (traces_births(translator) && guard && guard->kind == OPERAND_REGISTER)
        emit(translator, "if (r%u_birth != BIRTH_OF_BRANCH) thread->births.deciding = r%u_birth;",
             guard->index, guard->index);
}

// The result may overwrite an operand.
void trace_operands(struct translator *translator)
{
    const struct ptx_instruction *instruction = translator->instruction;
    if (!has_traced_result(translator) || instruction->operand_count < 2)
        return;
    const struct ptx_operand *sources = instruction->operands + 1;
    enum ptx_type type = types_of(instruction).sources;
    if (role_of(instruction) == ROLE_SHUFFLES)
        emit(translator, "thread->births.offered = %s;", birth_of(translator, sources));
    if (joins_truths(instruction))
        emit(translator, "pred truths[] = {%s, %s};", operand(translator, 1, TYPE_PRED),
             operand(translator, 2, TYPE_PRED));
    if (role_of(instruction) != ROLE_COMPUTES || !has_floats(type))
        return;
    for (size_t i = 0; i < count_numbers(instruction); i++)
        emit(translator, "f64 number_%zu = %s;", i, number_in(translator, &sources[i], type));
}

// The last two arguments of compute and inspect.
static const char *list_numbers(struct translator *translator, size_t count)
{
    const char *list = "";
    for (size_t i = 0; i < count; i++) {
        const struct ptx_operand *source = &translator->instruction->operands[1 + i];
        list = scratch(translator, "%s{number_%zu, %s}, ", list, i,
                       is_constant(source) ? "BIRTH_LITERAL" : birth_of(translator, source));
    }
    return scratch(translator, "(struct birth_operand[]){%s}, %zu", list, count);
}

static const char *birth_computed(struct translator *translator, struct types types)
{
    const struct ptx_instruction *instruction = translator->instruction;
    const char *result = number_in(translator, instruction->operands, types.result);
    return scratch(
        translator,
        "LIKELY(__builtin_isfinite(%s)) ? 0 : services.births->compute(thread, %u, %s, %s, %s) | "
        "%#x",
        result, site_here(translator), quoted(translator, instruction->name), result,
        list_numbers(translator, has_floats(types.sources) ? count_numbers(instruction) : 0),
        form_of(types.result));
}

static const char *birth_inspected(struct translator *translator)
{
    size_t count = count_numbers(translator->instruction);
    const char *finite = "true";
    for (size_t i = 0; i < count; i++)
        if (!is_constant(&translator->instruction->operands[1 + i]))
            finite = scratch(translator, "%s && __builtin_isfinite(number_%zu)", finite, i);
    return scratch(translator,
                   "LIKELY(%s) ? 0 : services.births->inspect(thread, %u, %s) | BIRTH_DERIVED",
                   finite, site_here(translator), list_numbers(translator, count));
}

// Of two truths that are joined, only one that agrees with the outcome has had a say.
static const char *birth_derived(struct translator *translator)
{
    const struct ptx_instruction *instruction = translator->instruction;
    const char *birth = "0";
    for (size_t i = 1; i < instruction->operand_count; i++) {
        const char *own = birth_of(translator, &instruction->operands[i]);
        if (joins_truths(instruction))
            own = scratch(translator, "truths[%zu] == %s ? %s : 0", i - 1,
                          operand(translator, 0, TYPE_PRED), own);
        birth = scratch(translator, "firmer_birth(%s, derived_birth(%s))", birth, own);
    }
    return birth;
}

static const char *birth_of_result(struct translator *translator, struct types types)
{
    if (has_floats(types.result) && !instruction_is(translator->instruction, "set"))
        return birth_computed(translator, types);
    return has_floats(types.sources) ? birth_inspected(translator) : birth_derived(translator);
}

// A choice between two constants is a truth in another form.
static const char *birth_selected(struct translator *translator, enum ptx_type type)
{
    const struct ptx_operand *operands = translator->instruction->operands;
    const char *chosen = scratch(translator, "%s ? %s : %s", operand(translator, 3, TYPE_PRED),
                                 birth_passed(translator, &operands[1], type),
                                 birth_passed(translator, &operands[2], type));
    if (!is_constant(&operands[1]) || !is_constant(&operands[2]))
        return chosen;
    return scratch(translator, "firmer_birth(%s, %s)", chosen, birth_of(translator, &operands[3]));
}

void trace_result(struct translator *translator)
{
    const struct ptx_instruction *instruction = translator->instruction;
    if (!has_traced_result(translator))
        return;
    struct types types = types_of(instruction);
    switch (instruction->operand_count < 2 ? ROLE_OPAQUE : role_of(instruction)) {
    case ROLE_COMPUTES:
        tag_result(translator, birth_of_result(translator, types));
        break;
    case ROLE_MOVES:
        tag_result(translator, birth_passed(translator, &instruction->operands[1], types.result));
        break;
    case ROLE_SELECTS:
        tag_result(translator, birth_selected(translator, types.result));
        break;
    case ROLE_SHUFFLES:
        tag_result(translator, "0");
        tag(translator,
            instruction->operands->count ? instruction->operands->items : instruction->operands,
            "thread->births.received");
        break;
    case ROLE_OPAQUE:
        tag_result(translator, "0");
        break;
    case ROLE_ACCESSES:
        break;
    }
}

static const char *birth_loaded(struct translator *translator, const char *at, const char *value,
                                enum ptx_type type)
{
    return scratch(translator, "services.births->load(thread, %u, %s, &%s, sizeof %s, %#x)",
                   site_here(translator), at, value, value, form_of(type));
}

void trace_load(struct translator *translator, const struct ptx_operand *target, enum ptx_type type,
                uint32_t offset)
{
    if (traces_births(translator))
        tag(translator, target,
            birth_loaded(translator, scratch(translator, "at + %u", offset), "value", type));
}

void trace_store(struct translator *translator, const struct ptx_operand *source,
                 enum ptx_type type, uint32_t offset, enum ptx_space space)
{
    if (traces_births(translator))
        emit(translator, "services.births->store(thread, %u, at + %u, sizeof value, %s, %s);",
             site_here(translator), offset, birth_passed(translator, source, type),
             space == SPACE_GENERIC  ? "is_global(address)"
             : space == SPACE_GLOBAL ? "true"
                                     : "false");
}

void trace_update(struct translator *translator, const struct ptx_operand *target,
                  const struct ptx_operand *source, enum ptx_type type)
{
    if (!traces_births(translator))
        return;
    const struct ptx_instruction *instruction = translator->instruction;
    const char *given = birth_passed(translator, source, type), *stored = given;
    uint32_t site = site_here(translator);
    if (type == TYPE_F32 || type == TYPE_F64)
        stored = scratch(translator,
                         "__builtin_isfinite(new) ? 0 : services.births->compute(thread, %u, %s, "
                         "new, (struct birth_operand[]){{old, held}, {b, %s}}, 2) | %#x",
                         site, quoted(translator, instruction->name), given, form_of(type));
    else if (!instruction_has(instruction, "exch") && !instruction_has(instruction, "cas"))
        stored = scratch(translator, "firmer_birth(derived_birth(held), derived_birth(%s))", given);
    emit(translator, "{ u32 held = %s;", birth_loaded(translator, "at - sizeof old", "old", type));
    emit(translator,
         "if (__builtin_memcmp(&new, &old, sizeof old)) "
         "services.births->store(thread, %u, at - sizeof old, sizeof old, %s, global);",
         site, stored);
    if (target)
        tag(translator, target, "held");
    emit(translator, "}");
}
