// Loads, stores and atomics. One thread runs at a time, so every order that PTX can ask for holds
// already, and there are no caches to hint at.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"
#include "core/text.h"

#include <inttypes.h>

static void take_orders_and_hints(struct translator *translator)
{
    static const char *const harmless[] = {
        "weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc", "mmio",
        "cta",  "gl",       "gpu",     "sys",     "ca",      "cg",      "cs", "lu",
        "cv",   "wb",       "wt",      "nc",      "L1",      "L2",      NULL};
    while (take_one_of(translator, harmless) >= 0)
        continue;
    for (uint32_t i = 1; i < translator->instruction->word_count; i++) {
        const char *word = translator->instruction->words[i];
        if (text_starts_with(word, "L1::") || text_starts_with(word, "L2::"))
            take(translator, word);
    }
}

static bool expect_access_operands(struct translator *translator, size_t count)
{
    take_orders_and_hints(translator);
    return expect_operands(translator,
                           count + instruction_has(translator->instruction, "L2::cache_hint"));
}

// A constant offset inside a variable needs no check at run time.
static const char *known_pointer(struct translator *translator, const struct ptx_operand *base,
                                 struct site site)
{
    const struct ptx_variable *variable = base->variable;
    if (base->kind != OPERAND_VARIABLE || base->bits % site.alignment ||
        base->bits >= variable->size || site.size > variable->size - base->bits)
        return NULL;
    uint64_t offset = variable->offset + base->bits;
    if (variable->space == SPACE_SHARED)
        return scratch(translator, "shared + shared_variables[%u].offset + %" PRIu64,
                       shared_slot(translator, variable), base->bits);
    if (variable->space == SPACE_LOCAL)
        return scratch(translator, "own->locals + %" PRIu64, offset);
    if (variable->space == SPACE_PARAM)
        return scratch(translator, "%s + %" PRIu64,
                       variable->of_kernel ? "(u8 *)launch->parameters" : "call_area(frame)",
                       offset);
    return NULL;
}

// Declares `at`, the host's pointer to the bytes, and gives the space that they lie in.
static enum ptx_space locate(struct translator *translator, const struct ptx_operand *address,
                             struct site site)
{
    enum ptx_space space = take_space(translator);
    if (address->kind != OPERAND_ADDRESS) {
        refuse(translator, "expected an address in brackets");
        return space;
    }
    const struct ptx_operand *base = address->items;
    space = base->kind == OPERAND_VARIABLE ? base->variable->space : space;
    const char *pointer = known_pointer(translator, base, site);
    if (pointer) {
        emit(translator, "u8 *at = %s;", pointer);
        return space;
    }
    site.space = (uint8_t)space;
    emit(translator, "u64 address = %s + %#" PRIx64 "ULL;", value_of(translator, base, TYPE_U64),
         address->bits);
    const char *arguments =
        scratch(translator, "thread, %u, address, %u, %u",
                add_site(translator, translator->instruction, site), site.size, site.alignment);
    if (space == SPACE_SHARED)
        emit(translator, "u8 *at = in_shared(%s, shared_regions, SHARED_REGIONS, shared);",
             arguments);
    else if (space == SPACE_LOCAL)
        emit(translator,
             "u8 *at = in_local(%s, LOCAL_ADDRESS(frame->depth, AREA_LOCALS), own->locals, %u);",
             arguments, translator->function->local_size);
    else
        emit(translator, "u8 *at = in_global(%s);", arguments);
    return space;
}

static void allow_preemption(struct translator *translator, enum ptx_space space)
{
    if (translator->options.preempt &&
        (space == SPACE_GENERIC || space == SPACE_GLOBAL || space == SPACE_SHARED))
        emit_step(translator);
}

static void transfer(struct translator *translator, enum access access)
{
    enum ptx_type type = take_type(translator);
    uint32_t lanes = take(translator, "v4") ? 4 : take(translator, "v2") ? 2 : 1;
    if (!expect_access_operands(translator, 2))
        return;
    const struct ptx_instruction *instruction = translator->instruction;
    bool writes = access == ACCESS_WRITE;
    const struct ptx_operand *values = &instruction->operands[writes];
    if (lanes != (values->kind == OPERAND_VECTOR ? values->count : 1)) {
        refuse(translator, "the vector does not have %u parts", lanes);
        return;
    }
    values = values->kind == OPERAND_VECTOR ? values->items : values;

    // nvcc may widen a load past the end of what the program asked for, and says so.
    uint32_t each = ptx_types[type].size, whole = each * lanes, size = whole;
    if (instruction->used_bytes && !writes)
        size = MIN(whole, 32 - (uint32_t)__builtin_clz(instruction->used_bytes));
    struct site site = {
        .access = (uint8_t)access, .size = (uint8_t)size, .alignment = (uint8_t)whole};
    enum ptx_space space = locate(translator, &instruction->operands[!writes], site);

    emit(translator, "%s value = 0;", ptx_types[type].name);
    for (uint32_t lane = 0, offset = 0; lane < lanes; lane++, offset += each) {
        if (writes) {
            emit(translator, "value = %s; __builtin_memcpy(at + %u, &value, %u);",
                 value_of(translator, &values[lane], type), offset, each);
            continue;
        }
        if (offset < size)
            emit(translator, "__builtin_memcpy(&value, at + %u, %u);", offset,
                 MIN(each, size - offset));
        assign(translator, &values[lane], type, "value");
    }
    allow_preemption(translator, space);
}

static void load(struct translator *translator)
{
    transfer(translator, ACCESS_READ);
}

static void store(struct translator *translator)
{
    transfer(translator, ACCESS_WRITE);
}

// What an atomic stores, from the old value and its operands b and c.
static const char *take_update(struct translator *translator, enum ptx_type type)
{
    static const struct {
        const char *name, *value;
    } updates[] = {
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
    if (ptx_types[type].class == CLASS_FLOAT && take(translator, "add"))
        return type == TYPE_F32 ? "atomic_sum_f32(old, b, global)" : "old + b";
    for (size_t i = 0; ptx_types[type].class != CLASS_FLOAT && i < COUNT_OF(updates); i++)
        if (take(translator, updates[i].name))
            return updates[i].value;
    refuse(translator, "it lacks a known operation for its type");
    return "";
}

static void update_atomically(struct translator *translator)
{
    const struct ptx_instruction *instruction = translator->instruction;
    size_t first = instruction_is(instruction, "atom");
    bool exchanges = instruction_has(instruction, "cas");
    enum ptx_type type = take_type(translator);
    const char *update = take_update(translator, type), *name = ptx_types[type].name;
    if (!expect_access_operands(translator, first + 2 + exchanges))
        return;
    uint8_t size = (uint8_t)ptx_types[type].size;
    enum ptx_space space =
        locate(translator, &instruction->operands[first],
               (struct site){.access = ACCESS_ATOMIC, .size = size, .alignment = size});
    emit(translator, "pred global = %s;",
         space == SPACE_GENERIC  ? "is_global(address)"
         : space == SPACE_GLOBAL ? "true"
                                 : "false");
    emit(translator, "%s old, new, b = %s, c = %s;", name, operand(translator, first + 1, type),
         operand(translator, first + 1 + exchanges, type));
    emit(translator, "__builtin_memcpy(&old, at, %u);", size);
    // Only at system scope can a host thread take part.
    if (instruction_has(instruction, "sys"))
        emit(translator,
             "do new = %s; while (!__atomic_compare_exchange((%s *)at, &old, &new, 0, "
             "__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));",
             update, name);
    else
        emit(translator, "new = %s; __builtin_memcpy(at, &new, %u);", update, size);
    if (first)
        assign(translator, instruction->operands, type, "old");
    allow_preemption(translator, space);
}

static void prefetch(struct translator *translator)
{
    take_space(translator);
    take_orders_and_hints(translator);
}

bool translate_access(struct translator *translator)
{
    static const struct handler handlers[] = {
        {"ld", load},
        {"ldu", load},
        {"st", store},
        {"atom", update_atomically},
        {"red", update_atomically},
        {"membar", take_orders_and_hints},
        {"fence", take_orders_and_hints},
        {"prefetch", prefetch},
        {"prefetchu", prefetch},
        {0},
    };
    return dispatch(translator, handlers);
}
