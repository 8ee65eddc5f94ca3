#include "triage/logs/match.h"

#include "core/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define GROUP_LIMIT 128
#define STEP_LIMIT 2000000
#define STACK_LIMIT ((size_t)8 << 20)
#define NUMBER_DIGITS 18

struct expression {
    pcre2_code *code;
    bool is_jitted;              // on first use: most logs need few of the patterns
    uint8_t fields[GROUP_LIMIT]; // of each group, or FIELD_COUNT
};

static _Thread_local struct {
    pcre2_match_data *data;
    pcre2_match_context *context;
    uint64_t failures;
} matcher;

static bool name_groups(struct expression *expression, struct error *error)
{
    uint32_t groups, count, size;
    const uint8_t *entry;
    pcre2_pattern_info(expression->code, PCRE2_INFO_CAPTURECOUNT, &groups);
    pcre2_pattern_info(expression->code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(expression->code, PCRE2_INFO_NAMEENTRYSIZE, &size);
    pcre2_pattern_info(expression->code, PCRE2_INFO_NAMETABLE, &entry);
    if (groups >= GROUP_LIMIT)
        return fail(error, "there are more than %d named groups", GROUP_LIMIT - 1);
    memset(expression->fields, FIELD_COUNT, sizeof expression->fields);
    for (; count--; entry += size) {
        const char *name = (const char *)entry + 2;
        uint8_t field = 0;
        while (field < FIELD_COUNT && strcmp(name, field_names[field]) != 0)
            field++;
        if (field == FIELD_COUNT)
            return fail(error, "a group cannot be named \"%s\"", name);
        expression->fields[entry[0] << 8 | entry[1]] = field;
    }
    return true;
}

struct expression *expression_compile(const char *source, enum role role, struct error *error)
{
    uint32_t options = PCRE2_MULTILINE | PCRE2_DUPNAMES | PCRE2_NO_AUTO_CAPTURE | PCRE2_NEVER_UTF;
    if (role == ROLE_PREFIX || role == ROLE_START)
        options |= PCRE2_ANCHORED;
    if (role == ROLE_FRAME)
        options |= PCRE2_FIRSTLINE;
    int code;
    size_t offset;
    struct expression *expression = memory_allocate(1, sizeof *expression);
    expression->code =
        pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, options, &code, &offset, NULL);
    if (expression->code && name_groups(expression, error))
        return expression;
    if (!expression->code) {
        PCRE2_UCHAR reason[256];
        pcre2_get_error_message(code, reason, sizeof reason);
        size_t shown = MIN(offset, 24);
        fail(error, "%s, after \"%.*s\"", reason, (int)shown, source + offset - shown);
    }
    expression_free(expression);
    return NULL;
}

void expression_free(struct expression *expression)
{
    if (expression)
        pcre2_code_free(expression->code);
    free(expression);
}

static void prepare(struct expression *expression)
{
    if (!matcher.data) {
        matcher.data = pcre2_match_data_create(GROUP_LIMIT, NULL);
        matcher.context = pcre2_match_context_create(NULL);
        pcre2_set_match_limit(matcher.context, STEP_LIMIT);
        pcre2_jit_stack_assign(matcher.context, NULL,
                               pcre2_jit_stack_create(32 << 10, STACK_LIMIT, NULL));
    }
    // Where this fails, PCRE2 interprets the expression.
    if (!expression->is_jitted)
        pcre2_jit_compile(expression->code, PCRE2_JIT_COMPLETE);
    expression->is_jitted = true;
}

bool match_pattern(const struct pattern *pattern, struct span text, const char *from,
                   struct match *match)
{
    struct expression *expression = pattern->expression;
    prepare(expression);
    int count =
        pcre2_match(expression->code, (PCRE2_SPTR)text.start, (size_t)(text.end - text.start),
                    (size_t)(from - text.start), 0, matcher.data, matcher.context);
    matcher.failures += count < 0 && count != PCRE2_ERROR_NOMATCH;
    const size_t *offsets = pcre2_get_ovector_pointer(matcher.data);
    if (count <= 0 || offsets[1] <= offsets[0])
        return false;
    *match = (struct match){.pattern = pattern,
                            .whole = {text.start + offsets[0], text.start + offsets[1]}};
    for (int group = 1; group < count; group++)
        if (expression->fields[group] < FIELD_COUNT && offsets[2 * group] != PCRE2_UNSET)
            match->fields[expression->fields[group]] =
                (struct span){text.start + offsets[2 * group], text.start + offsets[2 * group + 1]};
    return true;
}

bool match_role(const struct patterns *patterns, enum role role, struct span text, const char *from,
                struct match *match)
{
    for (size_t i = patterns->ranges[role].start; i < patterns->ranges[role].end; i++)
        if (patterns->all[i].role == role && match_pattern(&patterns->all[i], text, from, match))
            return true;
    return false;
}

bool match_text(const struct patterns *patterns, enum role role, const char *text,
                struct match *match)
{
    return text && match_role(patterns, role, span_of(text), text, match);
}

uint64_t match_failures(void)
{
    return matcher.failures;
}

struct span span_of(const char *text)
{
    return (struct span){text, text + strlen(text)};
}

char *span_copy(struct span span)
{
    while (span.start != span.end && isspace((unsigned char)*span.start))
        span.start++;
    while (span.start != span.end && isspace((unsigned char)span.end[-1]))
        span.end--;
    if (span.start == span.end)
        return NULL;
    size_t length = (size_t)(span.end - span.start);
    char *copy = memcpy(memory_allocate(length + 1, 1), span.start, length);
    for (char *next = copy; (next = strchr(next, '\n'));)
        *next = ' ';
    return copy;
}

uint64_t span_number(struct span span)
{
    uint64_t number = 0;
    for (const char *next = span.start; next != span.end && isdigit((unsigned char)*next); next++) {
        if (next - span.start == NUMBER_DIGITS)
            return 0;
        number = number * 10 + (uint64_t)(*next - '0');
    }
    return number;
}
