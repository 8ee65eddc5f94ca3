// The body of a function: nested scopes of declarations, labels and instructions.
#include "vgpu/ptx/reader.h"

#include "core/memory.h"
#include "core/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define NESTING_LIMIT 64
#define PARAMETER_SCOPE 1

struct body {
    struct reader reader;
    struct ptx_function *function;
    void *symbols;
    uint32_t scope;
    uint32_t *parents; // of each scope; scope 0 is the module
    size_t scope_count;
    uint32_t *instruction_scopes;
    size_t scoped_count;
    uint32_t call_area_used;
    uint32_t used_bytes; // for the next instruction
    bool lineless;       // since the latest .loc
};

static void define(struct body *body, const char *name, struct ptx_operand operand)
{
    symbol_define(body->reader.module, &body->symbols,
                  (struct symbol){.scope = body->scope, .name = name, .operand = operand});
}

// The declaration in `scope` that covers the register `name`: its own, or that of a range.
static const struct symbol *find_range(struct body *body, uint32_t scope, const char *name)
{
    size_t stem = strlen(name);
    while (stem && isdigit((unsigned char)name[stem - 1]))
        stem--;
    if (!name[stem])
        return NULL;
    char *key = text_format("%.*s<", (int)stem, name);
    const struct symbol *range = symbol_find(&body->symbols, scope, key);
    free(key);
    return range && strtoull(name + stem, NULL, 10) < range->count ? range : NULL;
}

// A vector register is a vector of registers.
static struct ptx_operand add_register(struct body *body, enum ptx_type type, uint32_t lanes)
{
    struct ptx_function *function = body->function;
    struct ptx_operand operand = {OPERAND_REGISTER, .index = (uint32_t)function->register_count};
    if (lanes == 1) {
        *APPEND(function->registers, function->register_count) = type;
        return operand;
    }
    operand = (struct ptx_operand){.kind = OPERAND_VECTOR};
    while (operand.count < lanes)
        *APPEND(operand.items, operand.count) = add_register(body, type, 1);
    module_own(body->reader.module, operand.items);
    return operand;
}

// Registers are numbered at their first use, since most of those declared are never used.
static struct ptx_operand look_up(struct body *body, uint32_t scope, const char *name)
{
    for (; scope; scope = body->parents[scope]) {
        const struct symbol *symbol = symbol_find(&body->symbols, scope, name);
        if (symbol && symbol->kind == SYMBOL_OPERAND)
            return symbol->operand;
        if (symbol || (symbol = find_range(body, scope, name))) {
            struct ptx_operand operand = add_register(body, symbol->type, symbol->lanes);
            symbol_define(body->reader.module, &body->symbols,
                          (struct symbol){.scope = scope, .name = name, .operand = operand});
            return operand;
        }
    }
    const struct ptx_operand *found = ptx_find(body->reader.module, body->function->unit, name);
    return found ? *found : (struct ptx_operand){OPERAND_NAME, .name = name};
}

// A suffix picks a part of a vector register, or is the selector of a video instruction.
static struct ptx_operand look_up_part(struct body *body, const char *name)
{
    static const char parts[] = "xyzwrgba";
    const char *suffix = strchr(name, '.');
    if (!suffix || !*++suffix)
        return look_up(body, body->scope, name);
    struct ptx_operand whole = look_up(
        body, body->scope,
        module_own(body->reader.module, text_format("%.*s", (int)(suffix - name - 1), name)));
    const char *part = suffix[1] ? NULL : strchr(parts, *suffix);
    if (whole.kind == OPERAND_VECTOR && part && (size_t)(part - parts) % 4 < whole.count)
        return whole.items[(part - parts) % 4];
    whole.selector = suffix;
    return whole.kind == OPERAND_REGISTER ? whole
                                          : (struct ptx_operand){OPERAND_NAME, .name = name};
}

static bool accept_minus_before_name(struct reader *reader)
{
    if (!reader_sees(reader, "-"))
        return false;
    struct reader ahead = *reader;
    reader_advance(&ahead);
    return ahead.token.kind == TOKEN_WORD && reader_accept(reader, "-");
}

// term = "_" | ("!" | "-")? name offset? | constant
static struct ptx_operand read_term(struct body *body)
{
    struct reader *reader = &body->reader;
    if (reader_accept(reader, "_"))
        return (struct ptx_operand){.kind = OPERAND_SINK};
    bool negated = reader_accept(reader, "!"), minus = accept_minus_before_name(reader);
    if (!negated && reader->token.kind != TOKEN_WORD)
        return reader_constant(reader);
    struct ptx_operand operand = look_up_part(body, reader_take(reader, TOKEN_WORD));
    operand.minus = minus;
    operand.negated = negated;
    if (operand.kind == OPERAND_VARIABLE || operand.kind == OPERAND_REGISTER)
        operand.bits = (uint64_t)reader_offset(reader);
    return operand;
}

static struct ptx_operand read_terms(struct body *body, enum operand_kind kind, const char *closer)
{
    struct ptx_operand group = {.kind = kind};
    for (; reader_before(&body->reader, closer); reader_accept(&body->reader, ","))
        *APPEND(group.items, group.count) = read_term(body);
    module_own(body->reader.module, group.items);
    return group;
}

// operand = term ("|" term)? | "[" term offset "]" | "{" terms "}" | "(" terms ")"
static struct ptx_operand read_operand(struct body *body)
{
    struct reader *reader = &body->reader;
    if (reader_accept(reader, "{"))
        return read_terms(body, OPERAND_VECTOR, "}");
    if (reader_accept(reader, "("))
        return read_terms(body, OPERAND_LIST, ")");

    bool is_address = reader_accept(reader, "[");
    struct ptx_operand terms[2] = {read_term(body)}, group = {.kind = OPERAND_ADDRESS, .count = 1};
    if (is_address) {
        group.bits = (uint64_t)reader_offset(reader);
        reader_expect(reader, "]");
    } else if (reader_accept(reader, "|")) {
        group = (struct ptx_operand){.kind = OPERAND_PAIR, .count = 2};
        terms[1] = read_term(body);
    } else {
        return terms[0];
    }
    group.items = module_own(reader->module, memory_copy(terms, group.count * sizeof *terms));
    return group;
}

static struct ptx_instruction *add_instruction(struct body *body, const char *name, uint32_t line)
{
    struct ptx_function *function = body->function;
    struct ptx_instruction *instruction =
        APPEND(function->instructions, function->instruction_count);
    *APPEND(body->instruction_scopes, body->scoped_count) = body->scope;
    *instruction = (struct ptx_instruction){.name = name,
                                            .place = (uint32_t)function->place_count - 1,
                                            .line = line,
                                            .used_bytes = body->used_bytes,
                                            .lineless = body->lineless};
    body->used_bytes = 0;
    char *rest = module_own(body->reader.module, text_copy(name));
    while (rest && instruction->word_count < PTX_MAX_WORDS)
        instruction->words[instruction->word_count++] = strsep(&rest, ".");
    if (rest)
        reader_fail(&body->reader, "%s has too many modifiers", name);
    return instruction;
}

// A parameter in a register is passed like any other: it is loaded at the start, or as a result
// stored before each return.
static void pass_registers(struct body *body, bool results)
{
    struct ptx_function *function = body->function;
    struct ptx_module *module = body->reader.module;
    for (size_t i = 0; i < function->parameter_count; i++) {
        const struct ptx_variable *parameter = function->parameters[i];
        if (!parameter->in_register || results != (i < function->result_count))
            continue;
        struct ptx_operand *operands = module_own(module, memory_allocate(3, sizeof *operands));
        operands[results] = look_up(body, PARAMETER_SCOPE, parameter->name);
        operands[!results] =
            (struct ptx_operand){OPERAND_ADDRESS, .items = &operands[2], .count = 1};
        operands[2] = (struct ptx_operand){OPERAND_VARIABLE, .variable = parameter};
        char *name = text_format("%s.param%s.%s", results ? "st" : "ld",
                                 parameter->lanes == 4   ? ".v4"
                                 : parameter->lanes == 2 ? ".v2"
                                                         : "",
                                 ptx_types[parameter->type].name);
        struct ptx_instruction *instruction =
            add_instruction(body, module_own(module, name), body->reader.line);
        instruction->operands = operands;
        instruction->operand_count = 2;
    }
}

// label = name ":" (".branchtargets" terms ";" | (".callprototype" | ".calltargets") ... ";")?
static void read_label(struct body *body, const char *name)
{
    struct reader *reader = &body->reader;
    if (reader_accept(reader, ".branchtargets"))
        define(body, name, read_terms(body, OPERAND_LIST, ";"));
    else if (reader_accept(reader, ".callprototype") || reader_accept(reader, ".calltargets"))
        reader_skip_statement(reader);
    else
        define(body, name,
               (struct ptx_operand){OPERAND_LABEL,
                                    .index = (uint32_t)body->function->instruction_count});
}

// statement = label | ("@" term)? opcode (operand ("," operand)*)? ";"
static void read_statement(struct body *body)
{
    struct reader *reader = &body->reader;
    struct ptx_operand *guard = NULL;
    if (reader_accept(reader, "@")) {
        struct ptx_operand term = read_term(body);
        guard = module_own(reader->module, memory_copy(&term, sizeof term));
    }
    uint32_t line = reader->line;
    const char *name = reader_take(reader, TOKEN_WORD);
    if (!guard && reader_accept(reader, ":")) {
        read_label(body, name);
        return;
    }
    while (reader->token.kind == TOKEN_DIRECTIVE && strlen(name) < 200)
        name = module_own(reader->module,
                          text_format("%s.%s", name, reader_take(reader, TOKEN_DIRECTIVE)));
    if (reader->failed)
        return;

    if (strcmp(name, "ret") == 0 || strcmp(name, "ret.uni") == 0)
        pass_registers(body, true);
    struct ptx_instruction *instruction = add_instruction(body, name, line);
    instruction->guard = guard;
    if (!reader_sees(reader, ";"))
        do
            *APPEND(instruction->operands, instruction->operand_count) = read_operand(body);
        while (reader_accept(reader, ","));
    module_own(reader->module, instruction->operands);
    reader_expect(reader, ";");
    if (reader->failed)
        fail_within(reader->error, "the instruction %s", name);
}

// registers = declaration (name ("<" count ">")? ","?)* ";"
static void read_registers(struct body *body)
{
    struct reader *reader = &body->reader;
    struct declaration declaration = read_declaration(reader, SPACE_GENERIC);
    for (; reader_before(reader, ";"); reader_accept(reader, ",")) {
        struct symbol symbol = {body->scope, reader_take(reader, TOKEN_WORD), SYMBOL_REGISTERS,
                                .type = declaration.type, .lanes = declaration.lanes};
        if (reader_accept(reader, "<")) {
            symbol.name = module_own(reader->module, text_format("%s<", symbol.name));
            symbol.count = reader_count(reader);
            reader_expect(reader, ">");
        }
        symbol_define(reader->module, &body->symbols, symbol);
    }
}

static void read_variables(struct body *body, enum ptx_space space)
{
    struct reader *reader = &body->reader;
    struct ptx_function *function = body->function;
    struct declaration declaration = read_declaration(reader, space);
    for (; reader_before(reader, ";"); reader_accept(reader, ",")) {
        struct ptx_variable *variable = read_variable(reader, &declaration);
        if (space == SPACE_GLOBAL || space == SPACE_CONST) {
            define(body, variable->name,
                   look_up(body, 0, inner_variable_name(reader, variable->name)));
            continue;
        }
        if (space == SPACE_LOCAL)
            place_variable(reader, variable, variable->alignment, &function->local_size);
        else if (space == SPACE_PARAM)
            place_variable(reader, variable, PTX_PARAMETER_STEP, &body->call_area_used);
        function->call_area_size = MAX(function->call_area_size, body->call_area_used);
        define(body, variable->name, (struct ptx_operand){OPERAND_VARIABLE, .variable = variable});
    }
}

static struct ptx_place read_position(struct reader *reader, const struct ptx_unit *unit)
{
    struct ptx_place place = {.file = unit->first_file + reader_count(reader),
                              .inlined_at = PTX_NONE};
    place.line = reader_count(reader);
    place.column = reader_count(reader);
    return place;
}

// loc = position ("," "function_name" label offset "," "inlined_at" position)?
static void read_place(struct body *body)
{
    struct reader *reader = &body->reader;
    struct ptx_function *function = body->function;
    struct ptx_place place = read_position(reader, function->unit);
    if (reader_accept(reader, ",")) {
        reader_expect(reader, "function_name");
        const struct symbol *name = symbol_find(&reader->module->symbols, function->unit->scope,
                                                reader_take(reader, TOKEN_WORD));
        if (reader_offset(reader) == 0 && name && name->kind == SYMBOL_STRING)
            place.function = name->operand.name;
        reader_expect(reader, ",");
        reader_expect(reader, "inlined_at");

        // The caller is known by its position alone, and is the latest place that has it.
        struct ptx_place caller = read_position(reader, function->unit);
        for (size_t i = function->place_count; i-- > 0 && place.inlined_at == PTX_NONE;) {
            const struct ptx_place *earlier = &function->places[i];
            if (earlier->file == caller.file && earlier->line == caller.line &&
                earlier->column == caller.column)
                place.inlined_at = (uint32_t)i;
        }
        if (place.inlined_at == PTX_NONE) {
            place.inlined_at = (uint32_t)function->place_count;
            *APPEND(function->places, function->place_count) = caller;
        }
    }
    // Line 0 marks code of no line in particular; the line before is the best guess.
    body->lineless = !place.line;
    if (place.line)
        *APPEND(function->places, function->place_count) = place;
}

static void read_directive(struct body *body)
{
    static const char used_bytes[] = "used_bytes_mask ";
    struct reader *reader = &body->reader;
    const char *name = reader_take(reader, TOKEN_DIRECTIVE);
    enum ptx_space space = ptx_space_named(name);
    if (strcmp(name, "loc") == 0) {
        read_place(body);
    } else if (strcmp(name, "reg") == 0) {
        read_registers(body);
    } else if (space != SPACE_GENERIC) {
        read_variables(body, space);
    } else if (strcmp(name, "pragma") == 0) {
        const char *text = reader_take(reader, TOKEN_STRING);
        if (text_starts_with(text, used_bytes))
            body->used_bytes = (uint32_t)strtoul(text + strlen(used_bytes), NULL, 0);
        reader_skip_statement(reader);
    } else {
        reader_fail(reader, "the directive .%s is not supported in a function", name);
    }
}

static void enter_scope(struct body *body)
{
    *APPEND(body->parents, body->scope_count) = body->scope;
    body->scope = (uint32_t)body->scope_count - 1;
}

// scope = "{" (scope | directive | statement)* "}"
static void read_scope(struct body *body, int depth)
{
    struct reader *reader = &body->reader;
    uint32_t outer = body->scope, call_area_used = body->call_area_used;
    if (depth > NESTING_LIMIT)
        reader_fail(reader, "scopes nest more than %d deep", NESTING_LIMIT);
    enter_scope(body);
    reader_expect(reader, "{");
    while (reader_before(reader, "}")) {
        if (reader_sees(reader, "{"))
            read_scope(body, depth + 1);
        else if (reader->token.kind == TOKEN_DIRECTIVE)
            read_directive(body);
        else
            read_statement(body);
    }
    body->scope = outer;
    body->call_area_used = call_area_used;
}

// A label may be used before it stands.
static void resolve_labels(struct body *body, uint32_t scope, struct ptx_operand *operand)
{
    if (operand->kind == OPERAND_NAME) {
        struct ptx_operand found = look_up(body, scope, operand->name);
        if (found.kind == OPERAND_LABEL)
            *operand = found;
    }
}

bool ptx_read_body(struct ptx_module *module, struct ptx_function *function, struct error *error)
{
    if (function->instructions)
        return true;
    struct ptx_function draft = *function;
    struct body body = {.reader = reader_start(module, draft.body, draft.body_line, error),
                        .function = &draft};
    enter_scope(&body);
    enter_scope(&body);
    for (size_t i = 0; i < draft.parameter_count; i++) {
        const struct ptx_variable *parameter = draft.parameters[i];
        define(&body, parameter->name,
               parameter->in_register
                   ? add_register(&body, parameter->type, parameter->lanes)
                   : (struct ptx_operand){OPERAND_VARIABLE, .variable = parameter});
    }
    draft.call_area_size = body.call_area_used = draft.is_kernel ? 0 : draft.parameter_size;
    pass_registers(&body, false);
    read_scope(&body, 0);
    pass_registers(&body, true);
    add_instruction(&body, "ret", body.reader.line);

    for (size_t i = 0; i < draft.instruction_count; i++)
        for (size_t j = 0; j < draft.instructions[i].operand_count; j++) {
            struct ptx_operand *operand = &draft.instructions[i].operands[j];
            resolve_labels(&body, body.instruction_scopes[i], operand);
            for (size_t k = 0; k < operand->count; k++)
                resolve_labels(&body, body.instruction_scopes[i], &operand->items[k]);
        }
    module_own(module, draft.instructions);
    module_own(module, draft.registers);
    module_own(module, draft.places);
    symbol_table_free(body.symbols);
    free(body.parents);
    free(body.instruction_scopes);
    if (!body.reader.failed)
        *function = draft;
    return !body.reader.failed;
}
