// Declarations of variables and parameters, with their initial values.
#include "vgpu/ptx/reader.h"

#include "core/buffer.h"
#include "core/memory.h"
#include "core/text.h"

#include <string.h>

#define VARIABLE_LIMIT ((size_t)1 << 36)
#define AREA_LIMIT (512U << 10) // CUDA's own limit on a thread's local memory

// declaration = (".align" count | ".attribute(.managed)" | ".v2" | ".v4" | type | pointee)*
struct declaration read_declaration(struct reader *reader, enum ptx_space space)
{
    struct declaration declaration = {.space = space, .type = TYPE_NONE, .lanes = 1};
    bool of_pointee = false;
    while (reader->token.kind == TOKEN_DIRECTIVE) {
        const char *word = reader_take(reader, TOKEN_DIRECTIVE);
        if (strcmp(word, "align") == 0) {
            uint32_t alignment = reader_count(reader);
            if (!alignment || alignment & (alignment - 1))
                reader_fail(reader, "the alignment is not a power of two");
            else if (!of_pointee)
                declaration.alignment = alignment;
        } else if (strcmp(word, "attribute") == 0) {
            reader_expect(reader, "(");
            reader_expect(reader, ".managed");
            reader_expect(reader, ")");
            declaration.managed = true;
        } else if (strcmp(word, "v2") == 0 || strcmp(word, "v4") == 0) {
            declaration.lanes = (uint32_t)(word[1] - '0');
        } else if (ptx_type_named(word) != TYPE_NONE) {
            declaration.type = ptx_type_named(word);
        } else if (strcmp(word, "ptr") == 0) {
            of_pointee = true;
        } else if (!of_pointee) {
            reader_fail(reader, "the type or attribute .%s is not supported", word);
        }
    }
    if (declaration.type == TYPE_NONE)
        reader_fail(reader, "expected a type");
    return declaration;
}

// address = ("generic" "(" name ")" | name) offset
static void read_address(struct reader *reader, struct ptx_variable *variable,
                         struct ptx_relocation relocation)
{
    bool generic = reader_accept(reader, "generic") && reader_accept(reader, "(");
    relocation.target = reader_take(reader, TOKEN_WORD);
    if (generic)
        reader_expect(reader, ")");
    relocation.addend = reader_offset(reader);
    *APPEND(variable->relocations, variable->relocation_count) = relocation;
}

// value = constant | address | byte-mask "(" address ")"
static void read_value(struct reader *reader, struct ptx_variable *variable, enum ptx_type type,
                       struct buffer *bytes)
{
    uint32_t size = ptx_types[type].size, stored = MIN(size, sizeof(uint64_t));
    struct ptx_relocation relocation = {.offset = bytes->size, .size = stored};
    uint8_t *value = buffer_extend(bytes, size);
    if (reader->token.kind == TOKEN_WORD) {
        read_address(reader, variable, relocation);
        return;
    }
    struct ptx_operand constant = reader_constant(reader);
    if (constant.bits && reader_accept(reader, "(")) {
        relocation.shift = (uint32_t)__builtin_ctzll(constant.bits);
        read_address(reader, variable, relocation);
        reader_expect(reader, ")");
        return;
    }
    enum operand_kind expected = type == TYPE_F32   ? OPERAND_FLOAT
                                 : type == TYPE_F64 ? OPERAND_DOUBLE
                                                    : OPERAND_INTEGER;
    if (constant.kind != expected && constant.bits)
        reader_fail(reader, "an initial value of another type is not supported");
    memcpy(value, &constant.bits, stored);
}

static void read_initializer(struct reader *reader, struct ptx_variable *variable,
                             enum ptx_type type)
{
    struct buffer bytes = {0};
    bool braced = reader_accept(reader, "{");
    do
        read_value(reader, variable, type, &bytes);
    while (braced && reader_accept(reader, ","));
    if (braced)
        reader_expect(reader, "}");
    variable->initial = module_own(reader->module, bytes.bytes);
    variable->initial_size = bytes.size;
    module_own(reader->module, variable->relocations);
    if (!variable->size)
        variable->size = bytes.size;
    if (bytes.size > variable->size)
        reader_fail(reader, "%s has too many initial values", variable->name);
}

// variable = name ("[" count? "]")* ("=" initializer)?
struct ptx_variable *read_variable(struct reader *reader, const struct declaration *declaration)
{
    uint32_t element = ptx_types[declaration->type].size * declaration->lanes;
    struct ptx_variable *variable =
        module_own(reader->module, memory_allocate(1, sizeof *variable));
    *variable = (struct ptx_variable){.name = reader_take(reader, TOKEN_WORD),
                                      .space = declaration->space,
                                      .size = element,
                                      .type = declaration->type,
                                      .lanes = declaration->lanes,
                                      .alignment = MAX(declaration->alignment, element),
                                      .managed = declaration->managed,
                                      .index = PTX_NONE};
    while (reader_accept(reader, "[")) {
        uint64_t count = reader_sees(reader, "]") ? 0 : reader_constant(reader).bits;
        if (__builtin_mul_overflow(variable->size, count, &variable->size) ||
            variable->size > VARIABLE_LIMIT)
            reader_fail(reader, "%s is larger than %zu bytes", variable->name, VARIABLE_LIMIT);
        reader_expect(reader, "]");
    }
    if (reader_accept(reader, "="))
        read_initializer(reader, variable, declaration->type);
    return variable;
}

const char *inner_variable_name(struct reader *reader, const char *name)
{
    return module_own(reader->module, text_format("%s of PTX line %u", name, reader->line));
}

void place_variable(struct reader *reader, struct ptx_variable *variable, uint32_t alignment,
                    uint32_t *size)
{
    size_t offset = ((size_t)*size + alignment - 1) / alignment * alignment;
    if (offset + variable->size > AREA_LIMIT) {
        reader_fail(reader, "%s does not fit %u bytes", variable->name, AREA_LIMIT);
        return;
    }
    variable->offset = (uint32_t)offset;
    *size = (uint32_t)(offset + variable->size);
}
