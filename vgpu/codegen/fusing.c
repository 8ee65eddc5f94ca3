// ptxas turns a product and the sum that uses it into one fused multiply-add, which rounds once.
// It does so only if every use of the product can fuse, and of two products it takes the left one.
//
// The register of such a product keeps its factors, as rN and rN_factor. The sum then chooses at
// run time, so one translation serves every enum fusing.
#include "vgpu/codegen/translator.h"

#include "core/environment.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

static enum ptx_type named_type(const struct ptx_instruction *instruction)
{
    return ptx_type_named(instruction->words[instruction->word_count - 1]);
}

// An explicit rounding modifier, or any other but .ftz, forbids fusing.
static bool is_plain(const struct ptx_instruction *instruction, const char *opcode)
{
    return instruction_is(instruction, opcode) && instruction->operand_count == 3 &&
           instruction->operands[0].kind == OPERAND_REGISTER &&
           instruction->word_count == 2U + instruction_has(instruction, "ftz") &&
           has_floats(named_type(instruction));
}

static bool is_sum(const struct ptx_instruction *instruction)
{
    return is_plain(instruction, "add") || is_plain(instruction, "sub");
}

struct survey {
    const struct ptx_instruction *current;
    const struct ptx_instruction **writers;
    uint8_t *fusions;
};

static void note_writer(void *context, uint32_t index, bool written)
{
    struct survey *survey = context;
    if (!written)
        return;
    bool sole_product =
        !survey->writers[index] && is_plain(survey->current, "mul") && !survey->current->guard;
    survey->fusions[index] = sole_product ? 1 << FUSING_LEFT | 1 << FUSING_RIGHT : 0;
    survey->writers[index] = survey->current;
}

// The modifiers of the sum and the product must agree: they follow an opcode of three letters.
static void note_reader(void *context, uint32_t index, bool written)
{
    struct survey *survey = context;
    if (!written && survey->fusions[index] &&
        (!is_sum(survey->current) ||
         strcmp(survey->current->name + 3, survey->writers[index]->name + 3) != 0))
        survey->fusions[index] = 0;
}

static bool fuses(const struct translator *translator, const struct ptx_operand *term,
                  unsigned choices)
{
    return term->kind == OPERAND_REGISTER && translator->fusions[term->index] & choices;
}

void find_fusions(struct translator *translator)
{
    const struct ptx_function *function = translator->function;
    const struct ptx_instruction *first = function->instructions,
                                 *end = first + function->instruction_count;
    struct survey survey = {.writers = memory_allocate(function->register_count, sizeof(void *)),
                            .fusions = translator->fusions};
    for (survey.current = first; survey.current < end; survey.current++)
        instruction_visit(survey.current, note_writer, &survey);
    for (survey.current = first; survey.current < end; survey.current++)
        instruction_visit(survey.current, note_reader, &survey);
    for (size_t index = 0; index < function->register_count; index++)
        if (translator->fusions[index])
            translator->factor_types[index] = named_type(survey.writers[index]);
    free(survey.writers);

    // Of two products in one sum, the other has a use that does not fuse, and so fuses nowhere.
    for (const struct ptx_instruction *sum = first; sum < end; sum++)
        for (unsigned choice = FUSING_LEFT; is_sum(sum) && choice <= FUSING_RIGHT; choice++)
            if (fuses(translator, &sum->operands[1], 1U << choice) &&
                fuses(translator, &sum->operands[2], 1U << choice))
                translator->fusions[sum->operands[choice == FUSING_LEFT ? 2 : 1].index] &=
                    (uint8_t) ~(1U << choice);
}

struct term {
    const char *value, *left, *right;
};

static struct term read_term(struct translator *translator, size_t index, struct lane lane)
{
    const struct ptx_operand *source = &translator->instruction->operands[index];
    const char *sign = index == 2 && instruction_is(translator->instruction, "sub") ? "-" : "";
    struct term term = {
        .left = scratch(translator, "%s(%s)", sign,
                        read_lane(translator, lane, value_of(translator, source, lane.type)))};
    term.value = term.left;
    if (fuses(translator, source, ~0U)) {
        term.right = read_lane(translator, lane, scratch(translator, "r%u_factor", source->index));
        struct lane alone = {ptx_types[lane.type].lane, .flush = lane.flush};
        const char *product = scratch(translator, "(%s * %s)", term.left, term.right);
        term.value = read_lane(translator, alone, write_lane(translator, alone, NULL, product));
    }
    return term;
}

static const char *sum_of_lane(struct translator *translator, struct lane lane)
{
    const struct ptx_operand *operands = translator->instruction->operands;
    struct term terms[] = {read_term(translator, 1, lane), read_term(translator, 2, lane)};
    const char *value = scratch(translator, "%s + %s", terms[0].value, terms[1].value);
    for (int choice = FUSING_RIGHT; choice >= FUSING_LEFT; choice--)
        for (size_t i = 0; i < 2; i++)
            if (fuses(translator, &operands[1 + i], 1U << choice))
                value = scratch(translator, "LIKELY(fusing == %d) ? %s(%s, %s, %s) : %s", choice,
                                fma_function(lane.type), terms[i].left, terms[i].right,
                                terms[1 - i].value, value);
    return value;
}

bool translate_fused(struct translator *translator)
{
    const struct ptx_instruction *instruction = translator->instruction;
    const struct ptx_operand *operands = instruction->operands;
    bool product = is_plain(instruction, "mul") && fuses(translator, operands, ~0U);
    if (!product && !(is_sum(instruction) && (fuses(translator, &operands[1], ~0U) ||
                                              fuses(translator, &operands[2], ~0U))))
        return false;
    enum ptx_type type = take_type(translator);
    struct lane lane = {type, .flush = take(translator, "ftz")};
    const char *result = product ? operand(translator, 1, type) : NULL;
    if (product)
        emit(translator, "r%u_factor = %s;", operands->index, operand(translator, 2, type));
    for (; !product && lane.index < lane_count(type); lane.index++)
        result = write_lane(translator, lane, result, sum_of_lane(translator, lane));
    assign(translator, operands, type, result);
    return true;
}
