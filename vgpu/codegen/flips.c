// Under the option `flips`, the device may change each result of a computation.
#include "vgpu/codegen/translator.h"

void allow_flip(struct translator *translator)
{
    const struct ptx_instruction *instruction = translator->instruction;
    const struct ptx_operand *result = instruction->operands;
    if (!translator->options.flips || translator->failed || !instruction->operand_count ||
        result->kind != OPERAND_REGISTER || instruction_is(instruction, "mov") ||
        instruction_is(instruction, "cvta"))
        return;
    enum ptx_type type = translator->function->registers[result->index];
    uint32_t size = type == TYPE_PRED ? 0 : ptx_types[type].size;
    if (size < 2 || size > 8)
        return;
    enum ptx_type bits = size == 2 ? TYPE_B16 : size == 4 ? TYPE_B32 : TYPE_B64;
    assign(translator, result, bits,
           scratch(translator, "%s ^ services.flip(thread, %u)", value_of(translator, result, bits),
                   8 * size));
}
