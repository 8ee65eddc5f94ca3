// What the parts of the PTX reader share: tokens, names, and declarations. After the first error
// every token is TOKEN_END, so loops stop by themselves and no caller needs to check.
#pragma once

#include "vgpu/ptx/module.h"

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_DIRECTIVE, TOKEN_NUMBER, TOKEN_STRING, TOKEN_MARK };

struct token {
    enum token_kind kind;
    const char *start;
    size_t length;
};

struct reader {
    struct ptx_module *module;
    struct ptx_unit *unit; // outside the bodies
    struct token token;    // the next one to be taken
    uint32_t line;
    bool failed;
    struct error *error;
};

// tokens.c
struct reader reader_start(struct ptx_module *module, const char *text, uint32_t line,
                           struct error *error);
void reader_fail(struct reader *reader, const char *format, ...) PRINTF_LIKE(2);
void reader_advance(struct reader *reader);
bool reader_sees(const struct reader *reader, const char *text);
bool reader_accept(struct reader *reader, const char *text);
void reader_expect(struct reader *reader, const char *text);
bool reader_before(struct reader *reader, const char *closer); // takes the closer and gives false
void reader_skip_braces(struct reader *reader);
void reader_skip_statement(struct reader *reader);
const char *reader_take(struct reader *reader, enum token_kind kind); // no dot, no quotes
struct ptx_operand reader_constant(struct reader *reader);
uint32_t reader_count(struct reader *reader);
int64_t reader_offset(struct reader *reader); // "+8", "+-8", "-8" or nothing

// module.c: memory that lives as long as the module, and names.
void *module_own(struct ptx_module *module, void *memory);

enum symbol_kind { SYMBOL_OPERAND, SYMBOL_REGISTERS, SYMBOL_STRING };

// Among a module's symbols, each text has a scope, and the names that they share have this one.
#define LINKED_SCOPE 0

struct symbol {
    uint32_t scope;
    const char *name;
    enum symbol_kind kind;
    struct ptx_operand operand; // SYMBOL_STRING: its text in name
    enum ptx_type type;         // SYMBOL_REGISTERS: a declaration, of which only the used count
    uint32_t lanes;
    uint32_t count; // N in %r<N>, which is filed as "%r<"; 0 for a single register
};

// A later definition replaces an earlier one.
void symbol_define(struct ptx_module *module, void **table, struct symbol symbol);
const struct symbol *symbol_find(void *const *table, uint32_t scope, const char *name);
void symbol_table_free(void *table);

// link.c: each enters what the reader's text declares. A shared name is one that other texts see.
void link_function(struct reader *reader, struct ptx_function function, bool shared);
void link_variable(struct reader *reader, struct ptx_variable *variable, bool shared);
void link_alias(struct reader *reader, const char *alias, const char *original);

// variables.c
struct declaration {
    enum ptx_space space;
    enum ptx_type type;
    uint32_t lanes;
    uint32_t alignment;
    bool managed;
};

// From the word after the state space up to the first name.
struct declaration read_declaration(struct reader *reader, enum ptx_space space);
struct ptx_variable *read_variable(struct reader *reader, const struct declaration *declaration);

// The module's name for a global variable or a constant that a function has just declared.
const char *inner_variable_name(struct reader *reader, const char *name);

// Gives the variable the next offset in an area of `*size` bytes, which grows.
void place_variable(struct reader *reader, struct ptx_variable *variable, uint32_t alignment,
                    uint32_t *size);
