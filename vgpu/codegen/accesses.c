// Loads, stores, fences and hints. One thread runs at a time, so every order that PTX can ask for
// holds already, and there are no caches to hint at.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"
#include "core/text.h"
#include "vgpu/codegen/unset.h"

#include <inttypes.h>

void take_orders_and_hints(struct translator *translator)
{
    static const char *const harmless[] = {
        "weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc", "mmio",
        "cta",  "gl",       "gpu",     "sys",     "ca",      "cg",      "cs", "lu",
        "cv",   "wb",       "wt",      "nc",      "cluster", "L1",      "L2", NULL};
    while (take_one_of(translator, harmless) >= 0)
        continue;
    for (uint32_t i = 1; i < translator->instruction->word_count; i++) {
        const char *word = translator->instruction->words[i];
        if (text_starts_with(word, "L1::") || text_starts_with(word, "L2::"))
            take(translator, word);
    }
}

bool expect_access_operands(struct translator *translator, size_t count)
{
    take_orders_and_hints(translator);
    return expect_operands(translator,
                           count + instruction_has(translator->instruction, "L2::cache_hint"));
}

struct site access_site(enum access access, enum ptx_space space, uint32_t size)
{
    return (struct site){.access = (uint8_t)access,
                         .space = (uint8_t)space,
                         .size = (uint8_t)size,
                         .alignment = (uint8_t)size};
}

// A constant offset inside a variable needs no check at run time.
static const char *known_pointer(struct translator *translator, struct known_address known,
                                 struct site site)
{
    const struct ptx_variable *variable = known.variable;
    if (!variable || site.space != (known.generic ? SPACE_GENERIC : variable->space) ||
        known.offset >= variable->size || site.size > variable->size - known.offset)
        return NULL;
    uint64_t offset = variable->offset + known.offset;
    if (offset % site.alignment)
        return NULL;
    if (variable->space == SPACE_SHARED)
        return scratch(translator, "shared + shared_variables[%u].offset + %" PRIu64,
                       shared_slot(translator, variable), known.offset);
    if (variable->space == SPACE_LOCAL)
        return scratch(translator, "own->locals + %" PRIu64, offset);
    if (variable->space == SPACE_PARAM)
        return scratch(translator, "%s + %" PRIu64,
                       variable->of_kernel ? "(u8 *)parameters" : "call_area(frame)", offset);
    return NULL;
}

// An expression that gives a struct found for `address`.
static const char *search(struct translator *translator, struct site site)
{
    const char *where =
        scratch(translator, "thread, %u", add_site(translator, translator->instruction, site));
    if (site.space == SPACE_LOCAL)
        return scratch(
            translator,
            "in_local(%s, address, %u, %u, LOCAL_ADDRESS(depth, AREA_LOCALS), own->locals, %u)",
            where, site.size, site.alignment, translator->function->local_size);
    if (site.space == SPACE_GENERIC && translator->function->unit->debug)
        return scratch(translator, "found_at(in_generic_by_call(%s, address, %u, %u), false)",
                       where, site.size, site.alignment);
    where = scratch(translator, "%s, base, displacement, %u, &ways[%u]", where, site.alignment,
                    translator->way_count++);
    if (site.space == SPACE_SHARED)
        return scratch(translator, "in_shared(%s, shared)", where);
    return scratch(translator, "in_global(%s, %s)", where,
                   site.space == SPACE_GENERIC                               ? "LOOK_GENERIC"
                   : site.space == SPACE_CONST && site.access == ACCESS_READ ? "LOOK_CONSTANT"
                                                                             : "LOOK_GLOBAL");
}

enum ptx_space locate(struct translator *translator, const struct ptx_operand *address,
                      const char *offset, struct site site)
{
    enum ptx_space space = site.space;
    if (address->kind != OPERAND_ADDRESS)
        refuse(translator, "expected an address in brackets");
    if (translator->failed)
        return space;
    const struct ptx_operand *base = address->items;
    space = base->kind == OPERAND_VARIABLE ? base->variable->space : space;
    site.space = (uint8_t)space;
    struct known_address known = known_address(translator, base);
    known.offset += address->bits;
    const char *pointer = offset ? NULL : known_pointer(translator, known, site);
    if (pointer) {
        emit(translator, "u8 *at = %s; u64 address = 0;", pointer);
        if (translator->unset_traits)
            emit(translator, "u8 *unset_at = unset_bits(at, true);");
        return known.variable->space;
    }
    emit(translator,
         "u64 base = %s + %s, displacement = %#" PRIx64 "ULL, address = base + displacement;",
         value_of(translator, base, TYPE_U64), offset ? offset : "0", address->bits);
    emit(translator, "struct found found = %s; u8 *at = found.at;", search(translator, site));
    if (translator->unset_traits)
        emit(translator, "u8 *unset_at = found.unset;");
    return space;
}

void allow_preemption(struct translator *translator, enum ptx_space space)
{
    if (translator->options.preempt &&
        (space == SPACE_GENERIC || space == SPACE_GLOBAL || space == SPACE_SHARED))
        emit_step(translator);
}

static void transfer(struct translator *translator, enum access access)
{
    enum ptx_type type = take_type(translator);
    uint32_t count = take_vector(translator), each = ptx_types[type].size;
    if (!expect_access_operands(translator, 2))
        return;
    const struct ptx_instruction *instruction = translator->instruction;
    bool writes = access == ACCESS_WRITE;

    // nvcc may widen a load past the end of what the program asked for, and says so.
    struct site site = access_site(access, take_space(translator), each * count);
    if (instruction->used_bytes && !writes)
        site.size = (uint8_t)MIN(site.size, 32 - __builtin_clz(instruction->used_bytes));
    enum ptx_space space = locate(translator, &instruction->operands[!writes], NULL, site);
    site.space = (uint8_t)space;
    watch_before(translator, site);
    unset_transfer(translator, space, type, count, site.size);

    emit(translator, "%s value = 0;", ptx_types[type].name);
    for (uint32_t i = 0, offset = 0; i < count; i++, offset += each) {
        const struct ptx_operand *part =
            part_of(translator, &instruction->operands[writes], i, count);
        if (writes) {
            emit(translator, "value = %s; __builtin_memcpy(at + %u, &value, %u);",
                 value_of(translator, part, type), offset, each);
            trace_store(translator, part, type, offset, space);
            continue;
        }
        if (offset < site.size)
            emit(translator, "__builtin_memcpy(&value, at + %u, %u);", offset,
                 MIN(each, site.size - offset));
        assign(translator, part, type, "value");
        trace_load(translator, part, type, offset);
    }
    watch_after(translator, ordered_site(translator, site));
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

static void hint(struct translator *translator)
{
    take_space(translator);
    take_orders_and_hints(translator);
}

static void fence(struct translator *translator)
{
    static const char *const kinds[] = {"proxy",
                                        "alias",
                                        "async",
                                        "async::generic",
                                        "mbarrier_init",
                                        "sync_restrict::shared::cta",
                                        "sync_restrict::shared::cluster",
                                        NULL};
    while (take_one_of(translator, kinds) >= 0)
        continue;
    hint(translator);
    watch_fence(translator);
}

// A policy is opaque, and nothing here reads one.
static void create_policy(struct translator *translator)
{
    static const char *const sources[] = {"fractional", "range", "cvt", NULL};
    take_one_of(translator, sources);
    hint(translator);
    if (translator->instruction->operand_count || expect_operands(translator, 1))
        assign(translator, translator->instruction->operands, take_type(translator), "0");
}

// A grid starts only when those before it in its stream have ended.
static void depend_on_grid(struct translator *translator)
{
    static const char *const actions[] = {"launch_dependents", "wait", NULL};
    take_one_of(translator, actions);
}

bool translate_access(struct translator *translator)
{
    static const struct handler handlers[] = {
        {"ld", load},
        {"ldu", load},
        {"st", store},
        {"membar", fence},
        {"fence", fence},
        {"prefetch", hint},
        {"prefetchu", hint},
        {"applypriority", hint},
        {"discard", hint},
        {"createpolicy", create_policy},
        {"griddepcontrol", depend_on_grid},
        {0},
    };
    return dispatch(translator, handlers);
}
