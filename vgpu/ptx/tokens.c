#include "vgpu/ptx/reader.h"

#include "core/buffer.h"
#include "core/memory.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

void reader_fail(struct reader *reader, const char *format, ...)
{
    if (!reader->failed) {
        struct buffer cause = {0};
        va_list list;
        va_start(list, format);
        buffer_print_list(&cause, format, list);
        va_end(list);
        fail_unsupported(reader->error, "PTX line %u, at \"%.*s\": %s", reader->line,
                         (int)MIN(reader->token.length, 60), reader->token.start,
                         buffer_text(&cause));
        buffer_free(&cause);
    }
    reader->failed = true;
    reader->token = (struct token){TOKEN_END, "", 0};
}

static bool in_name(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$';
}

static const char *skip_blanks(struct reader *reader, const char *text)
{
    for (bool in_comment = false; *text; text++) {
        if (*text == '\n') {
            reader->line++;
        } else if (text[0] == (in_comment ? '*' : '/') && text[1] == (in_comment ? '/' : '*')) {
            in_comment = !in_comment;
            text++;
        } else if (!in_comment && text[0] == '/' && text[1] == '/') {
            text += strcspn(text, "\n") - 1;
        } else if (!in_comment && !isspace((unsigned char)*text)) {
            break;
        }
    }
    return text;
}

// A word keeps its dots and double colons: "ld.shared::cta.u32" and "%tid.x" are one token each.
static struct token scan(const char *start)
{
    const char *end = start + 1;
    enum token_kind kind = TOKEN_MARK;
    if (!*start)
        return (struct token){TOKEN_END, start, 0};
    if (*start == '"') {
        kind = TOKEN_STRING;
        while (*end && *end != '"' && *end != '\n')
            end += end[0] == '\\' && end[1] ? 2 : 1;
        end += *end == '"';
    } else if (isdigit((unsigned char)*start)) {
        kind = TOKEN_NUMBER;
        bool decimal = start[0] != '0' || !isalpha((unsigned char)start[1]);
        while (in_name(*end) || *end == '.' ||
               (decimal && (*end == '+' || *end == '-') && tolower(end[-1]) == 'e'))
            end++;
    } else if (*start == '.' || *start == '%' || in_name(*start)) {
        kind = *start == '.' ? TOKEN_DIRECTIVE : TOKEN_WORD;
        while (in_name(*end) || (*end == '.' && kind == TOKEN_WORD) ||
               (end[0] == ':' && end[1] == ':'))
            end += *end == ':' ? 2 : 1;
    }
    return (struct token){kind, start, (size_t)(end - start)};
}

void reader_advance(struct reader *reader)
{
    reader->token = scan(skip_blanks(reader, reader->token.start + reader->token.length));
}

struct reader reader_start(struct ptx_module *module, const char *text, uint32_t line,
                           struct error *error)
{
    struct reader reader = {.module = module, .token.start = text, .line = line, .error = error};
    reader_advance(&reader);
    return reader;
}

bool reader_sees(const struct reader *reader, const char *text)
{
    return *reader->token.start == *text &&
           strncmp(reader->token.start, text, reader->token.length) == 0 &&
           !text[reader->token.length];
}

bool reader_accept(struct reader *reader, const char *text)
{
    bool seen = reader_sees(reader, text);
    if (seen)
        reader_advance(reader);
    return seen;
}

void reader_expect(struct reader *reader, const char *text)
{
    if (!reader_accept(reader, text))
        reader_fail(reader, "expected \"%s\"", text);
}

bool reader_before(struct reader *reader, const char *closer)
{
    if (reader->token.kind == TOKEN_END)
        reader_fail(reader, "the text ends before \"%s\"", closer);
    return !reader->failed && !reader_accept(reader, closer);
}

void reader_skip_braces(struct reader *reader)
{
    reader_expect(reader, "{");
    for (size_t depth = 1; depth; depth--)
        while (reader_before(reader, "}")) {
            depth += reader_sees(reader, "{");
            reader_advance(reader);
        }
}

void reader_skip_statement(struct reader *reader)
{
    while (reader_before(reader, ";"))
        reader_advance(reader);
}

const char *reader_take(struct reader *reader, enum token_kind kind)
{
    static const char *const names[] = {
        [TOKEN_WORD] = "a name", [TOKEN_DIRECTIVE] = "a directive", [TOKEN_STRING] = "a string"};
    struct token token = reader->token;
    if (token.kind != kind) {
        reader_fail(reader, "expected %s", names[kind]);
        return "";
    }
    char *text = module_own(reader->module, memory_allocate(token.length + 1, 1)), *out = text;
    for (size_t i = kind != TOKEN_WORD; i < token.length - (kind == TOKEN_STRING); i++)
        *out++ = token.start[token.start[i] == '\\' ? ++i : i];
    reader_advance(reader);
    return text;
}

// constant = "-"? (integer "U"? | "0f" hex8 | "0d" hex16 | decimal fraction)
struct ptx_operand reader_constant(struct reader *reader)
{
    bool negative = reader_accept(reader, "-");
    struct ptx_operand constant = {.kind = OPERAND_INTEGER};
    if (reader->token.kind != TOKEN_NUMBER) {
        reader_fail(reader, "expected a number");
        return constant;
    }
    const char *text = reader->token.start;
    int prefix = text[0] == '0' ? tolower(text[1]) : 0;
    char *end;
    errno = 0;
    if (prefix == 'f' || prefix == 'd') {
        constant.kind = prefix == 'f' ? OPERAND_FLOAT : OPERAND_DOUBLE;
        constant.bits = strtoull(text + 2, &end, 16) ^ (uint64_t)negative
                                                           << (prefix == 'f' ? 31 : 63);
    } else {
        constant.bits = prefix == 'b' ? strtoull(text + 2, &end, 2) : strtoull(text, &end, 0);
        constant.bits = negative ? -constant.bits : constant.bits;
        if (*end == '.' || tolower(*end) == 'e') {
            double value = negative ? -strtod(text, &end) : strtod(text, &end);
            constant.kind = OPERAND_DOUBLE;
            memcpy(&constant.bits, &value, sizeof value);
        }
        end += *end == 'U';
    }
    if (end != text + reader->token.length || errno)
        reader_fail(reader, "not a number that fits 64 bits");
    reader_advance(reader);
    return constant;
}

uint32_t reader_count(struct reader *reader)
{
    struct ptx_operand constant = reader_constant(reader);
    if (constant.kind != OPERAND_INTEGER || constant.bits > INT32_MAX)
        reader_fail(reader, "expected a count before this");
    return reader->failed ? 0 : (uint32_t)constant.bits;
}

int64_t reader_offset(struct reader *reader)
{
    if (!reader_accept(reader, "+") && !reader_sees(reader, "-"))
        return 0;
    return (int64_t)reader_constant(reader).bits;
}
