#include "core/signature.h"

#include "core/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

char *__cxa_demangle(const char *name, char *output, size_t *length, int *status);

static bool is_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

// Spacing is a matter of taste and of compilers: it stays only where it parts two words.
static void append_code(struct buffer *signature, const char *code)
{
    char last = 0;
    for (const char *next = code; *next; next++) {
        if (isspace((unsigned char)*next))
            continue;
        if (is_word(last) && is_word(*next) && isspace((unsigned char)next[-1]))
            buffer_append(signature, " ", 1);
        buffer_append(signature, next, 1);
        last = *next;
    }
}

// Numbers in a message are sizes, indices and addresses: each becomes N.
static void append_message(struct buffer *signature, const char *message)
{
    for (const char *next = message; *next && *next != '\n';) {
        size_t length = 1;
        while (is_word(*next) && is_word(next[length]))
            length++;
        if (isdigit((unsigned char)*next))
            buffer_append(signature, "N", 1);
        else
            buffer_append(signature, next, length);
        next += length;
    }
}

char *signature_of_message(const char *message)
{
    struct buffer text = {0};
    append_message(&text, message);
    return buffer_take_text(&text);
}

// FUNCTION:CODE, to free().
static char *name_place(const char *function, const char *code, uint32_t line)
{
    struct buffer name = {0};
    buffer_print(&name, "%s:", function ? function : "");
    if (code)
        append_code(&name, code);
    else if (function && line)
        buffer_print(&name, "line %u", line);
    return buffer_take_text(&name);
}

void signature_assign(struct finding *finding)
{
    const char *code = finding->assertion ? finding->assertion : finding->statement;
    char *first = name_place(finding->kernel, code, finding->line);
    char *second = name_place(finding->other_kernel, finding->other_statement, finding->other_line);
    struct buffer signature = {0};
    buffer_print(&signature, "%s:", finding_kind_names[finding->kind]);
    // Which of two accesses comes first is a matter of the schedule.
    // One read of unset memory is one fault, wherever the value goes.
    if (!finding->other_kernel || finding->kind == KIND_UNINITIALIZED)
        buffer_print(&signature, "%s", first);
    else if (strcmp(first, second) <= 0)
        buffer_print(&signature, "%s | %s", first, second);
    else
        buffer_print(&signature, "%s | %s", second, first);
    if (!code && !finding->kernel && finding->message)
        append_message(&signature, finding->message);
    free(finding->signature);
    finding->signature = text_printable(buffer_text(&signature));
    finding->weak =
        !code || !finding->kernel || (finding->other_kernel && !finding->other_statement);
    buffer_free(&signature);
    free(first);
    free(second);
}

uint32_t signature_place(const char *function, const char *statement, uint32_t line)
{
    char *name = name_place(function, statement, line), *printable = text_printable(name);
    uint32_t place = (uint32_t)XXH3_64bits(printable, strlen(printable)) >> 1;
    free(printable);
    free(name);
    return place ? place : 1;
}

struct signature_id signature_id(const char *signature)
{
    struct signature_id id;
    snprintf(id.text, sizeof id.text, "%016" PRIx64, XXH3_64bits(signature, strlen(signature)));
    return id;
}

// Steps over the bracketed group that opens at `text`.
static const char *skip_group(const char *text)
{
    int depth = 0, parentheses = 0;
    do {
        parentheses += (*text == '(') - (*text == ')');
        // Inside parentheses < and > may be operators.
        if (strchr(parentheses ? "([{" : "([{<", *text))
            depth++;
        else if (strchr(parentheses ? ")]}" : ")]}>", *text))
            depth--;
    } while (*++text && depth > 0);
    return text;
}

struct word {
    const char *start;
    int length;
};

static struct word read_word(const char *text)
{
    const char *end = text + (*text == '~');
    while (is_word(*end))
        end++;
    if (end - text == 8 && text_starts_with(text, "operator")) {
        end += strspn(end, " ");
        end += text_starts_with(end, "()") ? 2 : strspn(end, "[]+-*/%^&|~!=<>,");
    }
    return (struct word){text, (int)(end - text)};
}

static bool word_is(struct word word, const char *text)
{
    return (size_t)word.length == strlen(text) && text_starts_with(word.start, text);
}

// The last two parts of the qualified name that stands before the first parameter list. For a
// lambda, that is the function which holds it.
static void find_name(const char *text, struct word *scope, struct word *name)
{
    bool qualified = false;
    while (*text) {
        if (is_word(*text) || *text == '~') {
            *scope = qualified ? *name : (struct word){0};
            *name = read_word(text);
            text += name->length;
            qualified = false;
        } else if (text_starts_with(text, "::")) {
            qualified = true;
            text += 2;
        } else if (text_starts_with(text, "(anonymous") || text_starts_with(text, "{anonymous") ||
                   text_starts_with(text, "<unnamed>") || word_is(*name, "decltype")) {
            *name = (struct word){0};
            text = skip_group(text);
        } else if (*text == '(' && name->length) {
            return;
        } else {
            text = strchr("(<[{", *text) ? skip_group(text) : text + 1;
        }
    }
}

// Under -dc, the name of a static kernel is "__nv_static_N_", N characters, "_" and its own.
static const char *skip_file_prefix(const char *name)
{
    static const char prefix[] = "__nv_static_";
    if (!text_starts_with(name, prefix))
        return name;
    char *rest;
    size_t length = strtoul(name + strlen(prefix), &rest, 10);
    return length < strlen(rest) && strlen(rest) - length > 2 ? rest + length + 2 : name;
}

char *signature_demangle(const char *name)
{
    name = skip_file_prefix(name);
    char *demangled = text_starts_with(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    return demangled ? demangled : text_copy(name);
}

char *signature_function_name(const char *function)
{
    char *demangled = signature_demangle(function);
    struct word scope = {0}, name = {0};
    find_name(demangled, &scope, &name);

    // A name does not say whether its scope is a class or a namespace; a capital suggests a class.
    char *bare;
    if (!name.length)
        bare = text_copy(function);
    else if (scope.length && word_is(name, "operator()"))
        bare = text_format("%.*s", scope.length, scope.start);
    else if (scope.length && isupper((unsigned char)*scope.start))
        bare = text_format("%.*s::%.*s", scope.length, scope.start, name.length, name.start);
    else
        bare = text_format("%.*s", name.length, name.start);
    free(demangled);
    return bare;
}
