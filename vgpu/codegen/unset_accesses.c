// What each access does to the shadow of memory, and what it takes from there.
#include "vgpu/codegen/unset.h"

#include "core/memory.h"

#define WIDEST_MASK 8U // that a service takes, in bytes

static const char *generic_address(struct translator *translator, const struct ptx_operand *address,
                                   enum ptx_space space)
{
    if (space == SPACE_GLOBAL || space == SPACE_CONST || space == SPACE_GENERIC)
        return "address";
    return scratch(translator, "%s + (u32)(%s + %lluULL)",
                   space == SPACE_SHARED ? "SHARED_WINDOW" : "LOCAL_WINDOW",
                   value_of(translator, address->items, TYPE_U64),
                   (unsigned long long)address->bits);
}

// Opens a block that declares `mask` and `origin`. Only in global memory is the origin of unset
// bits always this load: elsewhere an earlier one may have been stored along with them.
static void read_shadow(struct translator *translator, const struct ptx_operand *address,
                        enum ptx_space space, const char *type, uint32_t offset, uint32_t size)
{
    uint32_t site =
        add_site(translator, translator->instruction, (struct site){.size = (uint8_t)size});
    const char *from =
        scratch(translator, "%s + %u", generic_address(translator, address, space), offset);
    emit(translator, "{ %s mask = 0; __builtin_memcpy(&mask, unset_at + %u, %u);", type, offset,
         size);
    if (space == SPACE_GLOBAL)
        emit(translator, "u64 origin = ORIGIN(sites[%u].place, %s);", site, from);
    else
        emit(translator, "u64 origin = origin_in_memory(mask != 0, thread, %u, at + %u, %s);", site,
             offset, from);
}

// The shadow has been cleared already.
static void write_shadow(struct translator *translator, enum ptx_space space, const char *mask,
                         const char *origin, uint32_t offset, uint32_t size)
{
    uint32_t site = add_site(translator, translator->instruction,
                             (struct site){.size = (uint8_t)MIN(size, WIDEST_MASK)});
    const char *global = space == SPACE_GLOBAL    ? "true"
                         : space == SPACE_GENERIC ? "is_global(address)"
                                                  : "false";
    for (uint32_t done = 0; done < size; done += WIDEST_MASK)
        emit(translator,
             "{ u64 part = %s >> %u; if (UNLIKELY(part)) "
             "store_unset(thread, %u, at + %u, %s, part, %s); }",
             mask, done * 8, site, offset + done, global, origin);
}

void unset_overwrite(struct translator *translator, uint32_t size)
{
    if (translator->unset_traits)
        emit(translator, "__builtin_memset(unset_at, 0, %u);", size);
}

void unset_transfer(struct translator *translator, enum ptx_space space, enum ptx_type type,
                    uint32_t count, uint32_t size)
{
    if (!translator->unset_traits || translator->failed)
        return;
    const struct ptx_operand *operands = translator->instruction->operands;
    enum unset_role role = unset_role_of(translator, translator->instruction);
    uint32_t each = ptx_types[type].size;
    if (role == ROLE_STORE)
        unset_overwrite(translator, size);
    for (uint32_t i = 0, offset = 0; role == ROLE_STORE && i < count; i++, offset += each) {
        const struct ptx_operand *part = part_of(translator, &operands[1], i, count);
        if (unset_is_possible(translator, part))
            write_shadow(translator, space, unset_mask(translator, part, type),
                         unset_origin(translator, part), offset, each);
    }
    for (uint32_t i = 0, offset = 0; role == ROLE_LOAD && i < count; i++, offset += each) {
        read_shadow(translator, &operands[1], space, unset_mask_type(translator, type), offset,
                    MIN(each, size - MIN(size, offset)));
        unset_assign(translator, part_of(translator, operands, i, count), type);
        emit(translator, "}");
    }
}

// An exchange only passes the old value on, and is a common way to set a flag for the first time.
void unset_update(struct translator *translator, enum ptx_space space, uint32_t size)
{
    if (!translator->unset_traits || translator->failed)
        return;
    const struct ptx_instruction *instruction = translator->instruction;
    const struct ptx_operand *address = &instruction->operands[instruction_is(instruction, "atom")];
    enum ptx_type type = TYPE_B8;
    while (type < TYPE_B128 && ptx_types[type].size < size)
        type++;
    read_shadow(translator, address, space, ptx_types[type].name, 0,
                MIN(size, ptx_types[type].size));
    if (instruction_has(instruction, "exch"))
        unset_assign(translator, instruction->operands, type);
    else
        emit(translator, "if (UNLIKELY(mask)) use_unset(thread, %u, %d, origin);",
             site_here(translator), USE_ATOMIC);
    emit(translator, "}");
    unset_overwrite(translator, size);
}

void unset_fetch(struct translator *translator, const char *piece, uint32_t size)
{
    if (translator->unset_traits)
        emit(translator, "__builtin_memcpy(unset_%s, unset_at, %u);", piece, size);
}

void unset_deliver(struct translator *translator, enum ptx_space space, uint32_t size)
{
    if (!translator->unset_traits || translator->failed)
        return;
    unset_overwrite(translator, size);
    emit(translator, "u128 mask; __builtin_memcpy(&mask, unset_piece, sizeof mask);");
    write_shadow(translator, space, "mask", "0", 0, size);
}

const char *unset_pass(struct translator *translator, const char *to, const char *from, size_t size)
{
    return translator->unset_traits
               ? scratch(translator, "services.pass_unset(%s, %s, %zu);\n", to, from, size)
               : "";
}
