// The top level of a module: everything but the bodies of functions.
#include "vgpu/ptx/reader.h"

#include "core/buffer.h"
#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

// parameters = "(" (".param" declaration variable ","?)* ")"
static void read_parameters(struct reader *reader, struct ptx_function *function)
{
    if (!reader_accept(reader, "("))
        return;
    while (reader_before(reader, ")")) {
        if (reader_accept(reader, ".reg"))
            function->refusal = "parameters in registers";
        else
            reader_expect(reader, ".param");
        struct declaration declaration = read_declaration(reader, SPACE_PARAM);
        struct ptx_variable *parameter = read_variable(reader, &declaration);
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

// function = (".entry" | ".func" parameters?) name parameters? tuning (";" | body)
static void read_function(struct reader *reader, bool is_kernel)
{
    struct ptx_module *module = reader->module;
    struct ptx_function function = {.is_kernel = is_kernel};
    read_parameters(reader, &function);
    function.name = reader_take(reader, TOKEN_WORD);
    read_parameters(reader, &function);
    module_own(module, function.parameters);
    read_tuning(reader, &function);
    if (!reader_accept(reader, ";")) {
        function.body = reader->token.start;
        function.body_line = reader->line;
        reader_skip_braces(reader);
    }

    struct ptx_function *declared = ptx_find_function(module, function.name);
    function.index = declared ? declared->index : (uint32_t)module->function_count;
    if (!declared) {
        *APPEND(module->functions, module->function_count) =
            module_own(module, memory_copy(&function, sizeof function));
        symbol_define(module, &module->symbols,
                      (struct symbol){.name = function.name,
                                      .operand = {OPERAND_FUNCTION, .index = function.index}});
    } else if (function.body) {
        *declared = function;
    }
}

static void read_variables(struct reader *reader, enum ptx_space space, bool external)
{
    // These stay unknown names, which refuses just the kernels that use them.
    if (reader_sees(reader, ".texref") || reader_sees(reader, ".surfref") ||
        reader_sees(reader, ".samplerref")) {
        reader_skip_statement(reader);
        return;
    }
    struct ptx_module *module = reader->module;
    struct declaration declaration = read_declaration(reader, space);
    do {
        struct ptx_variable *variable = read_variable(reader, &declaration);
        variable->external = external;
        variable->index = (uint32_t)module->variable_count;
        *APPEND(module->variables, module->variable_count) = variable;
        symbol_define(module, &module->symbols,
                      (struct symbol){.name = variable->name,
                                      .operand = {OPERAND_VARIABLE, .variable = variable}});
    } while (reader_accept(reader, ","));
    reader_expect(reader, ";");
}

// The names of inlined functions: (label ":" (".b8" byte ("," byte)*)*)*
static void read_strings(struct reader *reader)
{
    reader_expect(reader, "{");
    while (reader_before(reader, "}")) {
        struct symbol symbol = {.kind = SYMBOL_STRING, .name = "", .operand.kind = OPERAND_NAME};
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
            reader->module->architecture = (uint32_t)strtoul(word + 3, NULL, 10);
        reader->module->debug |= strcmp(word, "debug") == 0;
    } while (reader_accept(reader, ","));
}

static void read_file(struct reader *reader)
{
    struct ptx_file *file = APPEND(reader->module->files, reader->module->file_count);
    file->number = reader_count(reader);
    file->path = reader_take(reader, TOKEN_STRING);
    while (reader_accept(reader, ","))
        reader_constant(reader);
}

static void read_directive(struct reader *reader)
{
    bool external = reader_accept(reader, ".extern");
    while (reader_accept(reader, ".visible") || reader_accept(reader, ".weak") ||
           reader_accept(reader, ".common"))
        continue;
    const char *name = reader_take(reader, TOKEN_DIRECTIVE);
    enum ptx_space space = ptx_space_named(name);
    if (space == SPACE_GLOBAL || space == SPACE_CONST || space == SPACE_SHARED) {
        read_variables(reader, space, external);
    } else if (strcmp(name, "entry") == 0 || strcmp(name, "func") == 0) {
        read_function(reader, name[0] == 'e');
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
    } else if (strcmp(name, "pragma") == 0 || strcmp(name, "alias") == 0) {
        reader_skip_statement(reader);
    } else {
        reader_fail(reader, "the directive .%s is not supported", name);
    }
}

bool ptx_read(const char *text, struct ptx_module *module, struct error *error)
{
    *module = (struct ptx_module){.text = text};
    struct reader reader = reader_start(module, text, 1, error);
    while (reader.token.kind != TOKEN_END)
        read_directive(&reader);
    return !reader.failed;
}
