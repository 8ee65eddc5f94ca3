// Code that follows unset bits through registers, for the check that vgpu/checks/unset.h describes.
// Only a register that a load can reach has a shadow: oN, the origin of its unset bits (see abi.h)
// or 0. If it matters which bits those are it also has mN, their mask; then the mask alone says
// whether there are any. While the check is off, nothing here writes any code.
#pragma once

#include "vgpu/codegen/translator.h"

// What is known of a register at translation.
enum unset_trait {
    UNSET_POSSIBLE = 1,
    UNSET_COPY = 2,    // it may hold unset bits that were only moved; else all count as computed
    UNSET_PARTIAL = 4, // it may have some bits set and others not
    UNSET_PICKED = 8,  // something takes some of its bits and leaves others
};

// What an instruction does with unset bits.
enum unset_role {
    ROLE_COMPUTE, // one in an operand spoils all of the result
    ROLE_CARRY,   // a rule says where they go
    ROLE_LOAD,
    ROLE_STORE,
    ROLE_MEET,   // they go to other lanes
    ROLE_USE,    // its operands must be set, and its results are
    ROLE_IGNORE, // its results are set
};

// unset_flow.c
struct unset_rule {
    const char *name;     // all of the instruction's but its types
    const char *operands; // after the result: d data, k an integer constant, u a u32, p a predicate
    const char *mask;     // of the result
    enum { MOVES_BITS = 1, PICKS_BITS = 2, COMPUTES = 4, COMPUTES_UNLESS_BY_BYTES = 8 } habits;
};

void unset_analyse(struct translator *translator);
enum unset_role unset_role_of(const struct translator *translator,
                              const struct ptx_instruction *instruction);
const struct unset_rule *unset_rule_of(const struct ptx_instruction *instruction); // or NULL
bool unset_rule_computes(const struct unset_rule *rule, const struct ptx_instruction *instruction);
enum ptx_type unset_named_type(const struct ptx_instruction *instruction, bool last);
bool unset_has(const struct translator *translator, size_t index, enum unset_trait traits);

// The C variable of a register's origin, for 'o', or of its mask, for 'm'; its type; and
// whether there is one.
bool unset_keeps(const struct translator *translator, char letter, size_t index);
const char *unset_variable(struct translator *translator, char letter, size_t index);
const char *unset_variable_type(struct translator *translator, char letter, size_t index);

// unset_values.c: C expressions for an operand's shadow. An origin is valid if the mask is not 0,
// and says whether the value is computed.
bool unset_is_possible(const struct translator *translator, const struct ptx_operand *operand);
const char *unset_mask_type(struct translator *translator, enum ptx_type type);
const char *unset_mask(struct translator *translator, const struct ptx_operand *operand,
                       enum ptx_type type);
const char *unset_origin(struct translator *translator, const struct ptx_operand *operand);

// Gives the target the shadow that the C variables `mask`, of `type`, and `origin` hold.
void unset_assign(struct translator *translator, const struct ptx_operand *target,
                  enum ptx_type type);

// Around the current instruction: before its guard, after its guard, and at its end.
void unset_check_guard(struct translator *translator);
void unset_begin_instruction(struct translator *translator);
void unset_end_instruction(struct translator *translator);

// unset_accesses.c: each follows the `locate` that gave `space`.
void unset_transfer(struct translator *translator, enum ptx_space space, enum ptx_type type,
                    uint32_t count, uint32_t size);
void unset_update(struct translator *translator, enum ptx_space space, uint32_t size);
void unset_overwrite(struct translator *translator, uint32_t size);

// For asynchronous copies. The shadow of the C array `piece` is `unset_piece`.
void unset_fetch(struct translator *translator, const char *piece, uint32_t size);
void unset_deliver(struct translator *translator, enum ptx_space space, uint32_t size);

// The statement that goes with copying a parameter or a result of a call.
const char *unset_pass(struct translator *translator, const char *to, const char *from,
                       size_t size);
