// The top level of a module: everything but the bodies of functions.
#include "vgpu/ptx/reader.h"

#include "core/buffer.h"
#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct linkage {
    enum ptx_strength strength;
    bool shared; // with other texts
};

// parameters = "(" ((".param" | ".reg") declaration variable ","?)* ")"
static void read_parameters(struct reader *reader, struct ptx_function *function)
{
    if (!reader_accept(reader, "("))
        return;
    while (reader_before(reader, ")")) {
        bool in_register = !function->is_kernel && reader_accept(reader, ".reg");
        if (!in_register)
            reader_expect(reader, ".param");
        struct declaration declaration = read_declaration(reader, SPACE_PARAM);
        struct ptx_variable *parameter = read_variable(reader, &declaration);
        parameter->in_register = in_register;
        parameter->of_kernel = function->is_kernel;
        place_variable(reader, parameter,
                       function->is_kernel ? parameter->alignment : PTX_PARAMETER_STEP,
                       &function->parameter_size);
        *APPEND(function->parameters, function->parameter_count) = parameter;
        reader_accept(reader, ",");
    }
}

// tuning = directive (count ","?)* | ".pragma" string ";"
static void read_tuning(struct reader *reader, struct ptx_function *function)
{
    while (reader->token.kind == TOKEN_DIRECTIVE) {
        const char *name = reader_take(reader, TOKEN_DIRECTIVE);
        uint32_t product = 1;
        for (; reader->token.kind == TOKEN_NUMBER; reader_accept(reader, ","))
            product *= reader_count(reader);
        if (strcmp(name, "maxntid") == 0 || strcmp(name, "reqntid") == 0)
            function->max_threads = product;
        else if (strcmp(name, "pragma") == 0)
            reader_skip_statement(reader);
        else if (strstr(name, "cluster"))
            function->refusal = "thread block clusters";
    }
}

static void read_inner_variables(struct reader *reader)
{
    struct declaration declaration =
        read_declaration(reader, ptx_space_named(reader_take(reader, TOKEN_DIRECTIVE)));
    do {
        struct ptx_variable *variable = read_variable(reader, &declaration);
        variable->name = inner_variable_name(reader, variable->name);
        variable->unit = reader->unit;
        variable->strength = PTX_STRONG;
        link_variable(reader, variable, false);
    } while (reader_accept(reader, ","));
}

// A body is read later, but the module needs all its global variables and constants now.
static void skip_body(struct reader *reader)
{
    reader_expect(reader, "{");
    enum token_kind previous = TOKEN_MARK;
    for (size_t depth = 1; depth; depth--)
        while (reader_before(reader, "}")) {
            if (previous != TOKEN_WORD && previous != TOKEN_DIRECTIVE &&
                (reader_sees(reader, ".global") || reader_sees(reader, ".const")))
                read_inner_variables(reader);
            depth += reader_sees(reader, "{");
            previous = reader->token.kind;
            reader_advance(reader);
        }
}

// function = (".entry" | ".func" parameters?) name parameters? tuning (";" | body)
static void read_function(struct reader *reader, bool is_kernel, struct linkage linkage)
{
    struct ptx_module *module = reader->module;
    struct ptx_function function = {.unit = reader->unit, .is_kernel = is_kernel};
    read_parameters(reader, &function);
    function.result_count = function.parameter_count;
    function.name = reader_take(reader, TOKEN_WORD);
    read_parameters(reader, &function);
    module_own(module, function.parameters);
    read_tuning(reader, &function);
    if (!reader_accept(reader, ";")) {
        function.body = reader->token.start;
        function.body_line = reader->line;
        function.strength = MAX(linkage.strength, PTX_WEAK);
        skip_body(reader);
    }
    link_function(reader, function, linkage.shared);
}

static void read_variables(struct reader *reader, enum ptx_space space, struct linkage linkage)
{
    // These stay unknown names, which refuses just the kernels that use them.
    if (reader_sees(reader, ".texref") || reader_sees(reader, ".surfref") ||
        reader_sees(reader, ".samplerref")) {
        reader_skip_statement(reader);
        return;
    }
    struct declaration declaration = read_declaration(reader, space);
    do {
        struct ptx_variable *variable = read_variable(reader, &declaration);
        variable->unit = reader->unit;
        variable->strength = linkage.strength;
        variable->external = linkage.strength == PTX_DECLARED;
        link_variable(reader, variable, linkage.shared);
    } while (reader_accept(reader, ","));
    reader_expect(reader, ";");
}

// The names of inlined functions: (label ":" (".b8" byte ("," byte)*)*)*
static void read_strings(struct reader *reader)
{
    reader_expect(reader, "{");
    while (reader_before(reader, "}")) {
        struct symbol symbol = {reader->unit->scope, "", SYMBOL_STRING,
                                .operand.kind = OPERAND_NAME};
        if (!reader_sees(reader, ".b8")) {
            symbol.name = reader_take(reader, TOKEN_WORD);
            reader_expect(reader, ":");
        }
        struct buffer text = {0};
        while (reader_accept(reader, ".b8") || reader_accept(reader, ","))
            *buffer_extend(&text, 1) = (uint8_t)reader_count(reader);
        symbol.operand.name = module_own(reader->module, buffer_take_text(&text));
        symbol_define(reader->module, &reader->module->symbols, symbol);
    }
}

static void read_target(struct reader *reader)
{
    do {
        const char *word = reader_take(reader, TOKEN_WORD);
        if (text_starts_with(word, "sm_"))
            reader->module->architecture =
                MAX(reader->module->architecture, (uint32_t)strtoul(word + 3, NULL, 10));
        reader->unit->debug |= strcmp(word, "debug") == 0;
        reader->unit->may_fuse &= !reader->unit->debug;
    } while (reader_accept(reader, ","));
}

static void read_file(struct reader *reader)
{
    struct ptx_file *file = APPEND(reader->module->files, reader->module->file_count);
    reader->unit->has_lines = true;
    file->number = reader->unit->first_file + reader_count(reader);
    file->path = reader_take(reader, TOKEN_STRING);
    while (reader_accept(reader, ","))
        reader_constant(reader);
}

// alias = name "," name ";"
static void read_alias(struct reader *reader)
{
    const char *alias = reader_take(reader, TOKEN_WORD);
    reader_expect(reader, ",");
    link_alias(reader, alias, reader_take(reader, TOKEN_WORD));
    reader_expect(reader, ";");
}

static struct linkage read_linkage(struct reader *reader)
{
    if (reader_accept(reader, ".extern"))
        return (struct linkage){PTX_DECLARED, true};
    if (reader_accept(reader, ".weak") || reader_accept(reader, ".common"))
        return (struct linkage){PTX_WEAK, true};
    return (struct linkage){PTX_STRONG, reader_accept(reader, ".visible")};
}

static void read_directive(struct reader *reader)
{
    struct linkage linkage = read_linkage(reader);
    const char *name = reader_take(reader, TOKEN_DIRECTIVE);
    enum ptx_space space = ptx_space_named(name);
    if (space == SPACE_GLOBAL || space == SPACE_CONST || space == SPACE_SHARED) {
        read_variables(reader, space, linkage);
    } else if (strcmp(name, "entry") == 0 || strcmp(name, "func") == 0) {
        read_function(reader, name[0] == 'e', linkage);
    } else if (strcmp(name, "version") == 0) {
        reader_advance(reader);
    } else if (strcmp(name, "target") == 0) {
        read_target(reader);
    } else if (strcmp(name, "address_size") == 0) {
        reader_expect(reader, "64");
    } else if (strcmp(name, "file") == 0) {
        read_file(reader);
    } else if (strcmp(name, "section") == 0) {
        if (strcmp(reader_take(reader, TOKEN_DIRECTIVE), "debug_str") == 0)
            read_strings(reader);
        else
            reader_skip_braces(reader);
    } else if (strcmp(name, "alias") == 0) {
        read_alias(reader);
    } else if (strcmp(name, "pragma") == 0) {
        reader_skip_statement(reader);
    } else {
        reader_fail(reader, "the directive .%s is not supported", name);
    }
}

static struct ptx_unit *add_unit(struct ptx_module *module, const char *text, bool may_fuse)
{
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    struct ptx_unit unit = {.scope = (uint32_t)module->unit_count + 1,
                            .may_fuse = may_fuse,
                            .hash = {hash.low64, hash.high64}};
    for (size_t i = 0; i < module->file_count; i++)
        unit.first_file = MAX(unit.first_file, module->files[i].number + 1);
    return *APPEND(module->units, module->unit_count) =
               module_own(module, memory_copy(&unit, sizeof unit));
}

bool ptx_link(const char *text, bool may_fuse, struct ptx_module *module, struct error *error)
{
    struct reader reader = reader_start(module, text, 1, error);
    reader.unit = add_unit(module, text, may_fuse);
    while (reader.token.kind != TOKEN_END)
        read_directive(&reader);
    return !reader.failed;
}

bool ptx_read(const char *text, struct ptx_module *module, struct error *error)
{
    *module = (struct ptx_module){0};
    return ptx_link(text, true, module, error);
}
