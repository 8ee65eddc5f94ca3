// Registers that hold one value in all threads of a block, for as long as it runs: parameters,
// sizes, and what is computed from them alone. A block keeps one copy, so no thread saves its own.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>

static bool is_uniform(const struct translator *translator, const struct ptx_operand *operand)
{
    switch (operand->kind) {
    case OPERAND_REGISTER:
        return translator->uniform[operand->index];
    case OPERAND_NAME:
        return text_starts_with(operand->name, "%ntid.") ||
               text_starts_with(operand->name, "%ctaid.") ||
               text_starts_with(operand->name, "%nctaid.");
    case OPERAND_ADDRESS:
        return operand->items->kind == OPERAND_VARIABLE && operand->items->variable->of_kernel;
    default:
        return operand->kind == OPERAND_INTEGER || operand->kind == OPERAND_VARIABLE;
    }
}

static bool gives_uniform(const struct translator *translator,
                          const struct ptx_instruction *instruction)
{
    static const char *const pure[] = {"ld",  "mov", "cvta", "cvt",  "add",  "sub", "mul", "mad",
                                       "shl", "shr", "and",  "or",   "xor",  "not", "neg", "min",
                                       "max", "div", "rem",  "setp", "selp", NULL};
    bool uniform = instruction->operand_count >= 2 && !instruction->guard &&
                   instruction_is_one_of(instruction, pure) && !instruction_has(instruction, "cc");
    for (size_t i = 1; uniform && i < instruction->operand_count; i++)
        uniform = is_uniform(translator, &instruction->operands[i]);
    return uniform;
}

static void mark(struct translator *translator, const uint32_t *writers,
                 const struct ptx_operand *target)
{
    for (size_t i = 0; i < target->count; i++)
        mark(translator, writers, &target->items[i]);
    if (target->kind == OPERAND_REGISTER && writers[target->index] == 1 &&
        !translator->fusions[target->index] &&
        !set_has(translator->flow.blocks->live, target->index))
        translator->uniform[target->index] = true;
}

void find_uniform_registers(struct translator *translator)
{
    const struct ptx_function *function = translator->function;
    if (!function->is_kernel || translator->options.flips)
        return;
    uint32_t *writers = flow_count_writers(function);
    for (size_t i = 0; i < function->instruction_count; i++)
        if (gives_uniform(translator, &function->instructions[i]))
            mark(translator, writers, function->instructions[i].operands);
    free(writers);
}

// One that is alive only in loops is better off in a register of the processor.
bool stays_in_block(const struct translator *translator, size_t index)
{
    return translator->uniform[index] && translator->lifetimes[index].sure_stops;
}
