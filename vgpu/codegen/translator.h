// What the parts of the translator share. Each family of instructions writes C for the current
// instruction and takes the modifiers that it honours; one that nobody took refuses the kernel.
#pragma once

#include "vgpu/codegen/flow.h"
#include "vgpu/codegen/prelude/abi.h"
#include "vgpu/codegen/translate.h"

struct source_file;

// An address that is known at translation. There is none without `variable`.
struct known_address {
    const struct ptx_variable *variable;
    uint64_t offset;
    bool generic;
};

// The number of the sequel that an instruction is, and of the one that it has; or 0.
struct sequels {
    uint8_t own, next;
};

struct lifetime {
    uint32_t stops;      // at which the register is alive
    uint32_t sure_stops; // those of them that are not in loops' heads, where few threads stop
    uint32_t uses;
};

struct translator {
    struct ptx_module *module;
    struct translation_options options;
    struct error *error;
    bool failed;

    // The kernel's tables, as far as they are known.
    struct ptx_function **functions;
    size_t function_count;
    const struct ptx_variable **shared_variables; // by slot; all dynamic ones share one
    size_t shared_count;
    uint32_t *variables; // the others that it names, by their index in the module
    size_t variable_count;
    struct buffer places, sites;
    uint32_t *place_identities;
    size_t place_count;
    uint32_t site_count, edge_count, comparison_count, way_count;
    struct spot *edge_spots, *site_spots;
    struct source_file *sources;
    size_t source_count;

    // The current function.
    const struct ptx_function *function;
    struct flow flow;
    struct buffer code, saved_registers, resumptions;
    uint32_t stop_count;
    bool frame_grows;
    uint32_t *place_numbers; // for each of its places, its number in the table plus one, or 0
    uint8_t *fusions;        // for each register, the choices of enum fusing under which it fuses
    enum ptx_type *factor_types;           // for each that does
    struct known_address *known_addresses; // for each register
    struct lifetime *lifetimes;            // likewise
    bool *uniform;           // likewise: all threads of a block have the same value in it
    bool *deciding;          // likewise: its value bears on a branch
    uint8_t *unset_traits;   // for each register; NULL while that check is off
    struct sequels *sequels; // for each instruction

    // The current instruction.
    const struct ptx_instruction *instruction;
    uint32_t words_taken; // a bit for each
    char **scratch;
    size_t scratch_count;
};

// statements.c
void emit(struct translator *translator, const char *format, ...) PRINTF_LIKE(2);
void refuse(struct translator *translator, const char *format, ...) PRINTF_LIKE(2);
const char *scratch(struct translator *translator, const char *format, ...) PRINTF_LIKE(2);
bool take(struct translator *translator, const char *modifier);
int take_one_of(struct translator *translator, const char *const *modifiers); // to NULL; or -1
enum ptx_type take_type(struct translator *translator);
enum ptx_space take_space(struct translator *translator);
uint32_t take_vector(struct translator *translator); // the number of parts; 1 for a scalar
bool expect_operands(struct translator *translator, size_t count);
void translate_instruction(struct translator *translator, uint32_t index);

// operands.c: C expressions, which last until the next instruction.
const char *register_type(const struct translator *translator, size_t index);
const char *value_of(struct translator *translator, const struct ptx_operand *operand,
                     enum ptx_type type);
const char *operand(struct translator *translator, size_t index, enum ptx_type type);
void assign(struct translator *translator, const struct ptx_operand *target, enum ptx_type type,
            const char *value);
const char *address_of(struct translator *translator, const struct ptx_variable *variable);
const struct ptx_operand *part_of(struct translator *translator, const struct ptx_operand *vector,
                                  uint32_t index, uint32_t count);
uint32_t shared_slot(struct translator *translator, const struct ptx_variable *variable);
extern const struct ptx_variable reserved_shared_memory;

// lanes.c
struct lane {
    enum ptx_type type; // of the whole
    uint32_t index;
    bool flush;
    enum rounding rounding; // into a small float
};

uint32_t lane_count(enum ptx_type type);
bool has_floats(enum ptx_type type);
bool has_small_floats(enum ptx_type type);
enum ptx_type working_type(enum ptx_type type);
const char *fma_function(enum ptx_type type);
const char *read_lane(struct translator *translator, struct lane lane, const char *whole);

// Joins `value` with what this gave for the lane before.
const char *write_lane(struct translator *translator, struct lane lane, const char *lower,
                       const char *value);

// accesses.c
void take_orders_and_hints(struct translator *translator);
bool expect_access_operands(struct translator *translator, size_t count); // besides a cache policy
struct site access_site(enum access access, enum ptx_space space, uint32_t size);
void allow_preemption(struct translator *translator, enum ptx_space space);

// Declares `at`, the host's pointer to the bytes at `address` plus `offset`, which may be NULL; and
// for that check `unset_at`, the one to their unset bits. Gives the space that they lie in.
enum ptx_space locate(struct translator *translator, const struct ptx_operand *address,
                      const char *offset, struct site site);

// ordering.c. The first of a pair comes after locate(), whose space the site must have.
void find_deciding_registers(struct translator *translator);
struct site ordered_site(const struct translator *translator, struct site site);
struct site ordered_barrier_site(const struct translator *translator, struct site site,
                                 enum mbarrier_operation operation);
void watch_before(struct translator *translator, struct site site);
void watch_after(struct translator *translator, struct site site);
void watch_fence(struct translator *translator);
void allow_hold(struct translator *translator);

// flips.c: after an instruction that computes its first operand.
void allow_flip(struct translator *translator);

// comparisons.c: an expression of a and b.
const char *take_test(struct translator *translator);

// control.c
bool calls_the_driver(const struct translator *translator,
                      const struct ptx_instruction *instruction);
void emit_trap(struct translator *translator, const char *cause);

// sites.c
uint32_t site_here(struct translator *translator);
uint32_t add_site(struct translator *translator, const struct ptx_instruction *instruction,
                  struct site site);
struct spot spot_at(const struct translator *translator, uint32_t instruction, enum gate gate);
uint32_t place_identity(struct translator *translator);
const char *quoted(struct translator *translator, const char *text);

// False if the source shows that no function around the instruction returns early.
bool may_return_around(struct translator *translator, const struct ptx_instruction *instruction);
void free_sources(struct translator *translator);

// functions.c
size_t function_number(struct translator *translator, struct ptx_function *function);
void translate_function(struct translator *translator, size_t number, struct buffer *source);
void emit_jump(struct translator *translator, uint32_t target);
void emit_pass_count(struct translator *translator); // within the current instruction's guard
void emit_step(struct translator *translator);
void emit_hold(struct translator *translator); // before the current instruction

// Saves the registers that outlive the instruction, but for its results, and returns `reason`. The
// thread comes back at the label stop_N, which the caller places; N is the result.
uint32_t emit_stop(struct translator *translator, const char *reason);

// lifetimes.c. A shadow is what a check keeps beside a register.
void find_lifetimes(struct translator *translator);
bool stays_in_frame(const struct translator *translator, size_t index, bool shadow);

// uniform.c
void find_uniform_registers(struct translator *translator);
bool stays_in_block(const struct translator *translator, size_t index);

// addresses.c
void find_known_addresses(struct translator *translator);
struct known_address known_address(const struct translator *translator,
                                   const struct ptx_operand *operand);

// fusing.c
void find_fusions(struct translator *translator);

// sequels.c
void find_sequels(struct translator *translator);
void mark_sequel(struct translator *translator, uint32_t index);

// births.c: each writes nothing unless the first is true. Three stand around every instruction. The
// others follow an access to `at`, of `value` or, in an atomic, from `old` to `new`.
bool traces_births(const struct translator *translator);
void trace_guard(struct translator *translator);
void trace_operands(struct translator *translator);
void trace_result(struct translator *translator);
void trace_load(struct translator *translator, const struct ptx_operand *target, enum ptx_type type,
                uint32_t offset);
void trace_store(struct translator *translator, const struct ptx_operand *source,
                 enum ptx_type type, uint32_t offset, enum ptx_space space);
void trace_update(struct translator *translator, const struct ptx_operand *target,
                  const struct ptx_operand *source, enum ptx_type type);

// The families. Each returns false, having taken nothing, if the instruction is not its own.
bool translate_fused(struct translator *translator);
bool translate_arithmetic(struct translator *translator);
bool translate_comparison(struct translator *translator);
bool translate_conversion(struct translator *translator);
bool translate_access(struct translator *translator);
bool translate_atomic(struct translator *translator);
bool translate_copy(struct translator *translator);
bool translate_video(struct translator *translator);
bool translate_control(struct translator *translator);
bool translate_meeting(struct translator *translator);

// A row of a family's table.
struct handler {
    const char *opcode;
    void (*translate)(struct translator *translator);
};

// Runs the handler of the current opcode, if the table, which ends with {0}, has one.
bool dispatch(struct translator *translator, const struct handler *handlers);

// Modifiers in the order of enum rounding.
extern const char *const float_roundings[];
