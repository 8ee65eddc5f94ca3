#include "vgpu/codegen/flow.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

bool instruction_is(const struct ptx_instruction *instruction, const char *opcode)
{
    return strcmp(instruction->words[0], opcode) == 0;
}

bool instruction_is_one_of(const struct ptx_instruction *instruction, const char *const *opcodes)
{
    while (*opcodes && !instruction_is(instruction, *opcodes))
        opcodes++;
    return *opcodes;
}

bool instruction_has(const struct ptx_instruction *instruction, const char *modifier)
{
    for (uint32_t i = 1; i < instruction->word_count; i++)
        if (strcmp(instruction->words[i], modifier) == 0)
            return true;
    return false;
}

bool instruction_writes_first_operand(const struct ptx_instruction *instruction)
{
    if (!instruction->operand_count || instruction->operands[0].kind == OPERAND_ADDRESS)
        return false;
    if (instruction_is(instruction, "bar") || instruction_is(instruction, "barrier"))
        return instruction_has(instruction, "red");
    if (instruction_is(instruction, "call"))
        return instruction->operands[0].kind == OPERAND_LIST;
    return !instruction_is(instruction, "brx") && !instruction_is(instruction, "nanosleep") &&
           !instruction_is(instruction, "stackrestore");
}

// nvcc turns a short `if` into code that always runs, and a selp of its result.
bool instruction_counts_passes(const struct ptx_instruction *instruction)
{
    if (instruction->guard)
        return !instruction_is(instruction, "bra") && !instruction_is(instruction, "brx");
    return instruction_is(instruction, "selp") && instruction->operand_count == 4 &&
           (instruction->operands[1].kind == OPERAND_REGISTER ||
            instruction->operands[2].kind == OPERAND_REGISTER);
}

static void visit_operand(const struct ptx_operand *operand, bool written, register_visitor *visit,
                          void *context)
{
    if (operand->kind == OPERAND_REGISTER)
        visit(context, operand->index, written);
    for (size_t i = 0; i < operand->count; i++)
        visit_operand(&operand->items[i], written, visit, context);
}

void instruction_visit(const struct ptx_instruction *instruction, register_visitor *visit,
                       void *context)
{
    bool writes = instruction_writes_first_operand(instruction);
    for (size_t i = 0; i < instruction->operand_count; i++)
        visit_operand(&instruction->operands[i], writes && i == 0, visit, context);
    if (instruction->guard) {
        visit_operand(instruction->guard, false, visit, context);
        // If the guard fails, the old value lives on, as if it had been read.
        if (writes)
            visit_operand(instruction->operands, false, visit, context);
    }
}

static bool ends_block(const struct ptx_instruction *instruction)
{
    return instruction_is(instruction, "bra") || instruction_is(instruction, "brx") ||
           instruction_is(instruction, "ret") || instruction_is(instruction, "exit");
}

// The operands of a branch that may be labels.
static const struct ptx_operand *targets_of(const struct ptx_instruction *instruction,
                                            size_t *count)
{
    bool table = instruction_is(instruction, "brx") && instruction->operand_count == 2;
    *count = table ? instruction->operands[1].count : instruction->operand_count;
    return table ? instruction->operands[1].items : instruction->operands;
}

static void find_blocks(struct flow *flow)
{
    const struct ptx_function *function = flow->function;
    bool *starts = memory_allocate(function->instruction_count + 1, sizeof *starts);
    starts[0] = true;
    for (size_t i = 0; i < function->instruction_count; i++) {
        size_t count;
        const struct ptx_operand *targets = targets_of(&function->instructions[i], &count);
        for (size_t j = 0; j < count; j++)
            if (targets[j].kind == OPERAND_LABEL)
                starts[targets[j].index] = true;
        starts[i + 1] |= ends_block(&function->instructions[i]);
    }
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        if (starts[i])
            *APPEND(flow->blocks, flow->block_count) = (struct basic_block){
                .first = i, .latch = PTX_NONE, .live = memory_allocate(flow->set_words, 8)};
        flow->block_of[i] = (uint32_t)flow->block_count - 1;
        flow->blocks[flow->block_count - 1].end = i + 1;
    }
    free(starts);
}

static void find_successors(struct flow *flow, struct basic_block *block)
{
    const struct ptx_instruction *last = &flow->function->instructions[block->end - 1];
    size_t count;
    const struct ptx_operand *targets = targets_of(last, &count);
    for (size_t i = 0; i < count; i++)
        if (targets[i].kind == OPERAND_LABEL)
            *APPEND(block->successors, block->successor_count) = flow->block_of[targets[i].index];
    block->falls_through = last->guard || !ends_block(last);
    if (block->falls_through)
        *APPEND(block->successors, block->successor_count) = flow->block_of[block->end];
}

static void number_from(struct flow *flow, struct basic_block *block, uint32_t *next)
{
    block->order = PTX_NONE;
    for (size_t i = 0; i < block->successor_count; i++)
        if (!flow->blocks[block->successors[i]].order)
            number_from(flow, &flow->blocks[block->successors[i]], next);
    block->order = (*next)--;
}

bool flow_leads_back(const struct flow *flow, uint32_t from, uint32_t to)
{
    return flow->blocks[to].order <= flow->blocks[from].order;
}

bool flow_counts_exits(const struct flow *flow, uint32_t block)
{
    const struct basic_block *start = &flow->blocks[block], *next = start;
    if (start->successor_count != 1 || flow->function->instructions[start->end - 1].guard)
        return true;
    if (!flow_leads_back(flow, block, start->successors[0]))
        return false;
    for (size_t i = 0; i < flow->block_count && next->successor_count == 1; i++)
        if ((next = &flow->blocks[next->successors[0]]) == start)
            return true;
    return false;
}

static void step_back(void *set, uint32_t index, bool written)
{
    uint64_t *word = (uint64_t *)set + index / 64, bit = UINT64_C(1) << index % 64;
    *word = written ? *word & ~bit : *word | bit;
}

// The registers that are live before instruction `first` of the block.
static uint64_t *live_before(const struct flow *flow, const struct basic_block *block,
                             uint32_t first)
{
    uint64_t *live = memory_allocate(flow->set_words, sizeof *live);
    for (size_t i = 0; i < block->successor_count; i++)
        for (size_t word = 0; word < flow->set_words; word++)
            live[word] |= flow->blocks[block->successors[i]].live[word];
    for (uint32_t i = block->end; i-- > first;)
        instruction_visit(&flow->function->instructions[i], step_back, live);
    return live;
}

uint64_t *flow_live_before(const struct flow *flow, uint32_t instruction)
{
    return live_before(flow, &flow->blocks[flow->block_of[instruction]], instruction);
}

uint64_t *flow_live_after(const struct flow *flow, uint32_t instruction)
{
    return live_before(flow, &flow->blocks[flow->block_of[instruction]], instruction + 1);
}

static void forget_result(void *set, uint32_t index, bool written)
{
    if (written)
        step_back(set, index, true);
}

void flow_forget_results(const struct ptx_instruction *instruction, uint64_t *set)
{
    instruction_visit(instruction, forget_result, set);
}

static void find_live_registers(struct flow *flow)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = flow->block_count; i-- > 0;) {
            struct basic_block *block = &flow->blocks[i];
            uint64_t *live = live_before(flow, block, block->first);
            changed |= memcmp(live, block->live, flow->set_words * sizeof *live) != 0;
            free(block->live);
            block->live = live;
        }
    }
}

struct flow flow_analyse(const struct ptx_function *function)
{
    struct flow flow = {.function = function,
                        .block_of = memory_allocate(function->instruction_count, sizeof(uint32_t)),
                        .set_words = function->register_count / 64 + 1};
    find_blocks(&flow);
    for (size_t i = 0; i < flow.block_count; i++)
        find_successors(&flow, &flow.blocks[i]);
    uint32_t next = (uint32_t)flow.block_count;
    if (next)
        number_from(&flow, flow.blocks, &next);
    for (uint32_t from = 0; from < flow.block_count; from++) {
        const struct basic_block *block = &flow.blocks[from];
        for (size_t i = 0; block->order && i < block->successor_count; i++)
            if (flow_leads_back(&flow, from, block->successors[i]))
                flow.blocks[block->successors[i]].latch = block->end - 1;
    }
    find_live_registers(&flow);
    return flow;
}

void flow_free(struct flow *flow)
{
    for (size_t i = 0; i < flow->block_count; i++) {
        free(flow->blocks[i].successors);
        free(flow->blocks[i].live);
    }
    free(flow->blocks);
    free(flow->block_of);
}

static void count_writer(void *context, uint32_t index, bool written)
{
    ((uint32_t *)context)[index] += written;
}

uint32_t *flow_count_writers(const struct ptx_function *function)
{
    uint32_t *writers = memory_allocate(function->register_count, sizeof *writers);
    for (size_t i = 0; i < function->instruction_count; i++)
        instruction_visit(&function->instructions[i], count_writer, writers);
    return writers;
}
