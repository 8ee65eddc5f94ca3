// Control flow and liveness of one function: what must be saved where a thread can stop.
#pragma once

#include "vgpu/ptx/module.h"

struct basic_block {
    uint32_t first, end; // instructions
    uint32_t *successors;
    size_t successor_count;
    bool falls_through;
    uint32_t order; // in reverse postorder, from 1; 0 if the block cannot be reached
    uint32_t latch; // for the head of a loop, the last instruction that leads back; else PTX_NONE
    uint64_t *live; // the registers that are live on entry, as a set of bits
};

struct flow {
    const struct ptx_function *function;
    struct basic_block *blocks;
    size_t block_count;
    uint32_t *block_of; // each instruction
    size_t set_words;
};

struct flow flow_analyse(const struct ptx_function *function);
void flow_free(struct flow *flow);

// Every cycle holds such an edge.
bool flow_leads_back(const struct flow *flow, uint32_t from, uint32_t to);

// Whether the edges out of a block have counters: those that leave a choice do, and one in each
// cycle that leaves none. All other counts follow from these.
bool flow_counts_exits(const struct flow *flow, uint32_t block);

// The registers that are live before or after an instruction, as a set of bits to free().
uint64_t *flow_live_before(const struct flow *flow, uint32_t instruction);
uint64_t *flow_live_after(const struct flow *flow, uint32_t instruction);

// Takes the registers that the instruction writes out of a set.
void flow_forget_results(const struct ptx_instruction *instruction, uint64_t *set);

// For each register, the instructions that write it. To free().
uint32_t *flow_count_writers(const struct ptx_function *function);

static inline bool set_has(const uint64_t *set, size_t index)
{
    return set[index / 64] >> index % 64 & 1;
}

bool instruction_is(const struct ptx_instruction *instruction, const char *opcode);
bool instruction_has(const struct ptx_instruction *instruction, const char *modifier);

// The list ends with NULL.
bool instruction_is_one_of(const struct ptx_instruction *instruction, const char *const *opcodes);
bool instruction_writes_first_operand(const struct ptx_instruction *instruction);

// Whether it has a counter of the threads that pass its guard or, for a selp, take its first value.
bool instruction_counts_passes(const struct ptx_instruction *instruction);

// Visits each register that the instruction writes, then each that it reads.
typedef void register_visitor(void *context, uint32_t index, bool written);
void instruction_visit(const struct ptx_instruction *instruction, register_visitor *visit,
                       void *context);
