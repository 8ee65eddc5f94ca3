// atom and red. Each part of a vector is an atomic update of its own.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"
#include "vgpu/codegen/unset.h"

// What an atomic stores, from the old value and its operands b and c.
static const struct update {
    const char *name, *value;
} integer_updates[] = {
    {"add", "(u64)old + b"},
    {"and", "old & b"},
    {"or", "old | b"},
    {"xor", "old ^ b"},
    {"min", "old < b ? old : b"},
    {"max", "old > b ? old : b"},
    {"inc", "old >= b ? 0 : old + 1"},
    {"dec", "old == 0 || old > b ? b : old - 1"},
    {"exch", "b"},
    {"cas", "old == b ? c : old"},
};

static const char *take_small_update(struct translator *translator, enum ptx_type type)
{
    static const char *const names[] = {"add", "min", "max", NULL};
    static const char *const patterns[] = {"%s + %s", "minimum_f64(%s, %s)", "maximum_f64(%s, %s)"};
    int choice = take_one_of(translator, names);
    if (choice < 0 || !take(translator, "noftz"))
        return NULL;
    const char *result = NULL;
    for (struct lane lane = {.type = type}; lane.index < lane_count(type); lane.index++)
        result =
            write_lane(translator, lane, result,
                       scratch(translator, patterns[choice], read_lane(translator, lane, "old"),
                               read_lane(translator, lane, "b")));
    return result;
}

// NULL if the instruction names no operation that its type has.
static const char *take_update(struct translator *translator, enum ptx_type type)
{
    if (has_small_floats(type))
        return take_small_update(translator, type);
    if (has_floats(type) && take(translator, "add"))
        return type == TYPE_F32 ? "atomic_sum_f32(old, b, global)" : "old + b";
    for (size_t i = 0; is_integer(type) && i < COUNT_OF(integer_updates); i++)
        if (take(translator, integer_updates[i].name))
            return integer_updates[i].value;
    return NULL;
}

// Leaves what was at `at` in `old`, and moves `at` on.
static void emit_update(struct translator *translator, enum ptx_type type, const char *update)
{
    uint32_t size = ptx_types[type].size;
    emit(translator, "__builtin_memcpy(&old, at, %u);", size);
    // Only at system scope can a host thread take part.
    if (instruction_has(translator->instruction, "sys"))
        emit(translator,
             "if (global) do new = %s; while (!__atomic_compare_exchange((%s *)at, &old, &new, 0, "
             "__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)); else",
             update, ptx_types[type].name);
    emit(translator, "{ new = %s; __builtin_memcpy(at, &new, %u); } at += %u;", update, size, size);
}

// atom d, [a], b{, c}     red [a], b
static void update_atomically(struct translator *translator)
{
    const struct ptx_instruction *instruction = translator->instruction;
    size_t first = instruction_is(instruction, "atom");
    bool exchanges = instruction_has(instruction, "cas");
    enum ptx_type type = take_type(translator);
    uint32_t count = take_vector(translator);
    const char *update = take_update(translator, type), *name = ptx_types[type].name;
    if (!update)
        refuse(translator, "it lacks a known operation for its type");
    if (!expect_access_operands(translator, first + 2 + exchanges))
        return;
    const struct ptx_operand *operands = instruction->operands;
    struct site site =
        access_site(ACCESS_ATOMIC, take_space(translator), ptx_types[type].size * count);
    enum ptx_space space = locate(translator, &operands[first], NULL, site);
    unset_update(translator, space, ptx_types[type].size * count);
    site.space = (uint8_t)space;
    watch_before(translator, site);
    emit(translator, "pred global = %s;",
         space == SPACE_GENERIC  ? "is_global(address)"
         : space == SPACE_GLOBAL ? "true"
                                 : "false");
    emit(translator, "%s old, new, b, c, olds[%u];", name, count);
    for (uint32_t i = 0; i < count; i++) {
        emit(translator, "b = %s; c = %s;",
             value_of(translator, part_of(translator, &operands[first + 1], i, count), type),
             exchanges ? operand(translator, first + 2, type) : "0");
        emit_update(translator, type, update);
        emit(translator, "olds[%u] = old;", i);
        trace_update(translator, first ? part_of(translator, operands, i, count) : NULL,
                     part_of(translator, &operands[first + 1 + exchanges], i, count), type);
    }
    emit(translator, "at -= %u;", site.size);
    watch_after(translator, ordered_site(translator, site));
    for (uint32_t i = 0; first && i < count; i++)
        assign(translator, part_of(translator, operands, i, count), type,
               scratch(translator, "olds[%u]", i));
    allow_preemption(translator, space);
}

bool translate_atomic(struct translator *translator)
{
    static const struct handler handlers[] = {
        {"atom", update_atomically}, {"red", update_atomically}, {0}};
    return dispatch(translator, handlers);
}
