#include "triage/logs/patterns.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/streams/source.h"
#include "core/text.h"
#include "triage/logs/cues.h"
#include "triage/logs/match.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define HEADER "quench-patterns"
#define FILE_LIMIT ((size_t)1 << 20)
#define EXPRESSION_LIMIT ((size_t)64 << 10)
#define BLANKS " \t\r"

// standard.patterns, as the build embeds it.
extern const char standard_patterns[];

#define X(symbol, name) name,
static const char *const role_names[ROLE_COUNT] = {ROLES(X)};
static const char *const trait_names[TRAIT_COUNT] = {TRAITS(X)};
const char *const field_names[FIELD_COUNT] = {FIELDS(X)};
#undef X

struct parser {
    struct patterns *patterns;
    size_t added; // they stand first
    size_t line;  // that an error concerns
    bool has_header;

    // The entry that is open, if `pattern.name` is set.
    struct pattern pattern;
    bool is_definition;
    struct buffer source;
    size_t first_line;
    size_t source_line;
};

static unsigned find_name(const char *const *names, unsigned count, const char *name)
{
    unsigned index = 0;
    while (index < count && strcmp(names[index], name) != 0)
        index++;
    return index;
}

static void pattern_free(struct pattern *pattern)
{
    free(pattern->name);
    free(pattern->message);
    free(pattern->unless);
    path_list_free(&pattern->cues);
    expression_free(pattern->expression);
    *pattern = (struct pattern){0};
}

// The length of what must be copied as it is: an escape, or a class of characters.
static size_t verbatim_length(const char *text)
{
    if (*text == '\\' && text[1] && strchr("pPxgko", text[1]) && text[2] == '{')
        return strcspn(text, "}");
    if (*text != '[')
        return *text == '\\' && text[1] ? 2 : 1;
    const char *next = text + 1 + (text[1] == '^');
    for (next += *next == ']'; *next && *next != ']'; next++) {
        const char *named = text_starts_with(next, "[:") ? strstr(next, ":]") : NULL;
        next = named ? named + 1 : next + (*next == '\\' && next[1]);
    }
    return (size_t)(next - text);
}

// A space stands for the end of a line too, so that wrapped text matches; {name} for a definition.
static bool add_source(struct parser *parser, const char *text, struct error *error)
{
    while (*text && parser->source.size < EXPRESSION_LIMIT) {
        size_t name = *text == '{' ? strspn(text + 1, "abcdefghijklmnopqrstuvwxyz-") : 0;
        size_t length = verbatim_length(text);
        if (name && text[name + 1] == '}') {
            const json_t *body = json_object_getn(parser->patterns->definitions, text + 1, name);
            if (!body)
                return fail(error, "{%.*s} is not defined", (int)name, text + 1);
            buffer_print(&parser->source, "(?:%s)", json_string_value(body));
            length = name + 2;
        } else if (*text == ' ') {
            buffer_print(&parser->source, "\\s");
        } else {
            buffer_append(&parser->source, text, length);
        }
        text += length;
    }
    return !*text || fail(error, "the expression is longer than %zu bytes", EXPRESSION_LIMIT);
}

static bool is_namesake(const struct pattern *pattern, enum role role, const char *name)
{
    return pattern->role == role && strcmp(pattern->name, name) == 0;
}

static void insert(struct parser *parser)
{
    struct patterns *patterns = parser->patterns;
    size_t old = parser->added;
    while (old < patterns->count &&
           !is_namesake(&patterns->all[old], parser->pattern.role, parser->pattern.name))
        old++;
    if (old == patterns->count)
        (void)APPEND(patterns->all, patterns->count);
    struct pattern *place = &patterns->all[parser->added];
    pattern_free(&patterns->all[old]);
    memmove(place + 1, place, (old - parser->added++) * sizeof *place);
    *place = parser->pattern;
    parser->pattern = (struct pattern){0};
}

static bool close_entry(struct parser *parser, struct error *error)
{
    struct pattern *pattern = &parser->pattern;
    if (!pattern->name)
        return true;
    size_t line = parser->line;
    parser->line = parser->first_line;
    if (!parser->source.size)
        return fail(error, "%s has no `match`", pattern->name);
    if (!parser->is_definition && pattern->role <= ROLE_BLAME && !pattern->cues.count &&
        !pattern->is[TRAIT_LAST])
        return fail(error, "%s has no `cue`", pattern->name);
    parser->line = parser->source_line;
    pattern->expression = expression_compile(buffer_text(&parser->source), pattern->role, error);
    if (!pattern->expression)
        return false;
    parser->line = line;
    if (parser->is_definition)
        json_object_set_new_nocheck(parser->patterns->definitions, pattern->name,
                                    json_string_nocheck(buffer_text(&parser->source)));
    else
        insert(parser);
    pattern_free(pattern);
    buffer_resize(&parser->source, 0);
    return true;
}

static bool open_entry(struct parser *parser, enum role role, const char *name, struct error *error)
{
    if (!close_entry(parser, error))
        return false;
    if (name[strcspn(name, BLANKS)])
        return fail(error, "a name is one word, unlike \"%s\"", name);
    parser->is_definition = role == ROLE_COUNT;
    for (size_t i = 0; i < parser->added && !parser->is_definition; i++)
        if (is_namesake(&parser->patterns->all[i], role, name))
            return fail(error, "%s %s is there already", role_names[role], name);
    parser->pattern = (struct pattern){.name = text_copy(name), .role = role, .kind = KIND_COUNT};
    parser->first_line = parser->line;
    return true;
}

static bool add_cues(struct pattern *pattern, char *cues, struct error *error)
{
    while (cues) {
        char *cue = strsep(&cues, "|");
        char *trimmed = span_copy(span_of(cue));
        *APPEND(pattern->cues.paths, pattern->cues.count) = trimmed;
        if (!trimmed || strlen(trimmed) < CUE_SHORTEST || strlen(trimmed) > CUE_LONGEST)
            return fail(error, "the cue \"%s\" must have %d to %d characters", cue, CUE_SHORTEST,
                        CUE_LONGEST);
    }
    return true;
}

static bool add_traits(struct pattern *pattern, char *words, struct error *error)
{
    for (char *word, *rest; (word = strtok_r(words, BLANKS ",", &rest)); words = NULL) {
        unsigned trait = find_name(trait_names, TRAIT_COUNT, word);
        if (trait == TRAIT_COUNT)
            return fail(error, "a pattern cannot be \"%s\"", word);
        pattern->is[trait] = true;
    }
    return true;
}

static bool set_property(struct parser *parser, const char *key, char *value, struct error *error)
{
    struct pattern *pattern = &parser->pattern;
    if (strcmp(key, "match") == 0) {
        if (!parser->source.size)
            parser->source_line = parser->line;
        return add_source(parser, value, error);
    }
    if (strcmp(key, "cue") == 0)
        return add_cues(pattern, value, error);
    if (strcmp(key, "is") == 0)
        return add_traits(pattern, value, error);
    if (strcmp(key, "kind") == 0) {
        pattern->kind = find_name(finding_kind_names, KIND_COUNT, value);
        return pattern->kind < KIND_COUNT || fail(error, "there is no kind \"%s\"", value);
    }
    bool is_message = strcmp(key, "message") == 0;
    if (!is_message && strcmp(key, "unless") != 0)
        return fail(error,
                    "\"%s\" is neither a role nor one of match, cue, unless, kind, message and is",
                    key);
    char **text = is_message ? &pattern->message : &pattern->unless;
    free(*text);
    *text = text_copy(value);
    return true;
}

static bool read_header(struct parser *parser, const char *key, const char *value,
                        struct error *error)
{
    uint64_t version;
    if (strcmp(key, HEADER) != 0 || !text_to_number(value, &version) || !version)
        return fail(error, "the file must start with \"" HEADER " %d\"", PATTERNS_VERSION);
    parser->has_header = true;
    return version <= PATTERNS_VERSION ||
           fail_unsupported(error, "these patterns are for a later version of Quench");
}

// KEY VALUE, with blanks around either.
static bool read_line(struct parser *parser, char *line, struct error *error)
{
    for (char *end = line + strlen(line); end > line && strchr(BLANKS, end[-1]);)
        *--end = 0;
    char *key = line + strspn(line, BLANKS), *value = key + strcspn(key, BLANKS);
    if (!*key || *key == '#')
        return true;
    if (*value)
        *value++ = 0;
    value += strspn(value, BLANKS);
    if (!parser->has_header)
        return read_header(parser, key, value, error);
    if (!*value)
        return fail(error, "nothing follows \"%s\"", key);
    enum role role = find_name(role_names, ROLE_COUNT, key);
    if (role < ROLE_COUNT || strcmp(key, "define") == 0)
        return open_entry(parser, role, value, error);
    if (!parser->pattern.name)
        return fail(error, "a pattern starts with a role, such as \"cause\", not \"%s\"", key);
    return set_property(parser, key, value, error);
}

static void find_ranges(struct patterns *patterns)
{
    memset(patterns->ranges, 0, sizeof patterns->ranges);
    for (size_t i = 0; i < patterns->count; i++) {
        struct pattern_range *range = &patterns->ranges[patterns->all[i].role];
        *range = (struct pattern_range){range->end ? range->start : i, i + 1};
    }
}

bool patterns_add_text(struct patterns *patterns, const char *path, const char *text,
                       struct error *error)
{
    if (!patterns->definitions)
        patterns->definitions = json_object();
    struct parser parser = {.patterns = patterns};
    char *copy = text_copy(text + (text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0));
    const char *line_end = strchr(copy, '\n') ? "\n" : "\r";
    bool done = true;
    for (char *rest = copy; done && rest;) {
        parser.line++;
        done = read_line(&parser, strsep(&rest, line_end), error);
    }
    done = done &&
           (parser.has_header ? close_entry(&parser, error) : read_header(&parser, "", "", error));
    find_ranges(patterns);
    pattern_free(&parser.pattern);
    buffer_free(&parser.source);
    free(copy);
    return done || fail_within(error, "%s:%zu", path, parser.line);
}

bool patterns_add_file(struct patterns *patterns, const char *path, struct error *error)
{
    struct buffer content = {0};
    if (!file_read(path, FILE_LIMIT, &content, error)) {
        buffer_free(&content);
        return false;
    }
    struct source *source = source_of_bytes(content.bytes, content.size);
    char *text = memory_allocate(FILE_LIMIT + 1, 1);
    size_t size = source_read(source, text, FILE_LIMIT);
    bool done = source_close(source, error) || fail_within(error, "%s", path);
    if (done && (size == FILE_LIMIT || size != strlen(text)))
        done = fail(error, "%s: this is no text of less than %zu bytes", path, FILE_LIMIT);
    done = done && patterns_add_text(patterns, path, text, error);
    free(text);
    buffer_free(&content);
    return done;
}

struct patterns patterns_standard(void)
{
    struct patterns patterns = {0};
    struct error error;
    bool sound = patterns_add_text(&patterns, "standard.patterns", standard_patterns, &error);
    if (!sound)
        error_report(&error);
    assert(sound);
    return patterns;
}

void patterns_free(struct patterns *patterns)
{
    for (size_t i = 0; i < patterns->count; i++)
        pattern_free(&patterns->all[i]);
    free(patterns->all);
    json_decref(patterns->definitions);
    *patterns = (struct patterns){0};
}
