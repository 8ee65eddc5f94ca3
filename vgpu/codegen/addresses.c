// Registers that hold the same address in a function's own locals for as long as it runs. Most
// accesses of a -G build go through one, and need no check at run time.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

struct known_address known_address(const struct translator *translator,
                                   const struct ptx_operand *operand)
{
    struct known_address known = {.variable = operand->variable};
    if (operand->kind == OPERAND_REGISTER)
        known = translator->known_addresses[operand->index];
    known.offset += operand->bits;
    return known;
}

static struct known_address known_result(const struct translator *translator,
                                         const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    struct known_address known = known_address(translator, &operands[1]), none = {0};
    if (!known.variable || known.variable->space != SPACE_LOCAL || instruction->guard)
        return none;
    const char *form = instruction->name;
    if (strcmp(form, "mov.u64") == 0 || strcmp(form, "mov.b64") == 0)
        return known;
    if (strcmp(form, known.generic ? "cvta.to.local.u64" : "cvta.local.u64") == 0)
        return (struct known_address){known.variable, known.offset, !known.generic};
    if ((strcmp(form, "add.u64") == 0 || strcmp(form, "add.s64") == 0) &&
        instruction->operand_count == 3 && operands[2].kind == OPERAND_INTEGER)
        return (struct known_address){known.variable, known.offset + operands[2].bits,
                                      known.generic};
    return none;
}

void find_known_addresses(struct translator *translator)
{
    const struct ptx_function *function = translator->function;
    uint32_t *writers = flow_count_writers(function);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const struct ptx_instruction *instruction = &function->instructions[i];
        const struct ptx_operand *target = instruction->operands;
        if (instruction->operand_count >= 2 && target->kind == OPERAND_REGISTER &&
            writers[target->index] == 1)
            translator->known_addresses[target->index] = known_result(translator, instruction);
    }
    free(writers);
}
