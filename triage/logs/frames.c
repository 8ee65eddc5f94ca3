#include "triage/logs/frames.h"

#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define FRAME_LIMIT 48

// The lines of other threads, or of local variables, that may stand before a frame.
#define GAP_LIMIT 24

// The demangler refuses a name that is cut off or very long. Its first parts can still be read, as
// can those of its first template argument.
static char *demangle_start(const char *mangled)
{
    struct buffer name = {0};
    const char *next = mangled + 2 + strspn(mangled + 2, "NKL"), *separator = "";
    while (isdigit((unsigned char)*next)) {
        char *part;
        size_t length = strtoul(next, &part, 10);
        if (length > strlen(part))
            break;
        buffer_print(&name, "%s%.*s", separator, (int)length, part);
        next = part + length;
        bool opens = *next == 'I' && !strchr(buffer_text(&name), '<');
        next += opens ? 1 + (next[1] == 'N') : 0;
        separator = opens ? "<" : "::";
    }
    if (!name.size)
        buffer_print(&name, "%s", mangled);
    return buffer_take_text(&name);
}

// The declaration, to free(), or that of the functor which it launches.
static char *declaration_of(const struct patterns *patterns, struct span function, bool *launches)
{
    char *text = span_copy(function);
    if (!text)
        return NULL;
    if (text_starts_with(text, "_Z")) {
        text[strcspn(text, " .(")] = 0;
        char *demangled = signature_demangle(text);
        if (text_starts_with(demangled, "_Z")) {
            free(demangled);
            demangled = demangle_start(text);
        }
        free(text);
        text = demangled;
    }
    // A compiler's copy of a function: NAME.isra.0
    char *suffix = text + strcspn(text, ".(<[ ");
    if (*suffix == '.')
        *suffix = 0;
    struct match match;
    *launches = match_text(patterns, ROLE_WRAPPER, text, &match);
    char *functor = *launches ? span_copy(match.fields[FIELD_FUNCTION]) : NULL;
    if (functor) {
        free(text);
        text = text_format("%s::operator()()", functor);
        free(functor);
    }
    return text;
}

char *frames_function_name(const struct patterns *patterns, struct span function)
{
    bool launches;
    char *declaration = declaration_of(patterns, function, &launches);
    char *name = declaration ? signature_function_name(declaration) : NULL;
    free(declaration);
    return name;
}

// The qualified name alone: the types in a declaration say nothing of whose function it is.
static void append_qualified_name(struct buffer *text, const char *declaration)
{
    size_t start = text->size;
    int depth = 0;
    for (const char *next = declaration; *next; next++) {
        bool named = text->size > start && next[-1] != ':';
        if (!depth && named &&
            (*next == '(' || text_starts_with(next, " (") || text_starts_with(next, " [")))
            break;
        depth += *next == '<' || *next == '(';
        if (!depth && *next == ' ' && !text_ends_with(buffer_text(text), "operator"))
            buffer_resize(text, start);
        else if (!depth)
            buffer_append(text, next, 1);
        depth -= depth && (*next == '>' || *next == ')');
    }
}

struct walk {
    const struct patterns *patterns;
    struct frames frames;
    struct buffer outline; // a line for each frame up to the culprit: "NAME FILE LIBRARY"
    bool has_culprit;
    size_t first_shared; // counted from 1
    struct span address;
};

static bool spans_equal(struct span a, struct span b)
{
    return a.start && b.start && a.end - a.start == b.end - b.start &&
           memcmp(a.start, b.start, (size_t)(a.end - a.start)) == 0;
}

static void judge_frame(struct walk *walk, struct stack_frame *frame, const char *declaration)
{
    struct buffer line = {0};
    append_qualified_name(&line, declaration ? declaration : "??");
    buffer_print(&line, " %s %s\n", frame->file ? frame->file : "-",
                 frame->library ? frame->library : "-");
    struct match match;
    bool system =
        !declaration || match_text(walk->patterns, ROLE_SYSTEM, buffer_text(&line), &match);
    frame->own = !system && !match_text(walk->patterns, ROLE_SHARED, buffer_text(&line), &match);
    if (!system && !walk->first_shared)
        walk->first_shared = walk->frames.stack.count;
    if (!walk->has_culprit) {
        buffer_append(&walk->outline, line.bytes, line.size);
        walk->frames.culprit = walk->frames.stack.count - frame->own;
        walk->has_culprit = frame->own;
    }
    buffer_free(&line);
}

static void add_frame(struct walk *walk, const struct match *match)
{
    struct stack *stack = &walk->frames.stack;
    if (stack->count)
        stack->frames[stack->count - 1].inlined =
            spans_equal(walk->address, match->fields[FIELD_ADDRESS]);
    else
        walk->frames.statement = span_copy(match->fields[FIELD_STATEMENT]);
    walk->address = match->fields[FIELD_ADDRESS];

    bool launches = false;
    char *declaration = declaration_of(walk->patterns, match->fields[FIELD_FUNCTION], &launches);
    struct stack_frame *frame = APPEND(stack->frames, stack->count);
    frame->function = declaration ? signature_function_name(declaration) : NULL;
    frame->library = span_copy(match->fields[FIELD_LIBRARY]);
    // The place of a wrapper is the same for all kernels.
    if (!launches) {
        frame->file = span_copy(match->fields[FIELD_FILE]);
        frame->line = (uint32_t)span_number(match->fields[FIELD_LINE]);
    }
    if (launches || match->fields[FIELD_ENTRY].start) {
        free(walk->frames.entry);
        walk->frames.entry = text_copy(frame->function);
    }
    judge_frame(walk, frame, declaration);
    free(declaration);
}

static const char *next_line(const char *place, const char *end)
{
    const char *newline = memchr(place, '\n', (size_t)(end - place));
    return newline ? newline + 1 : end;
}

struct frames frames_read(const struct patterns *patterns, struct span text, struct span after)
{
    struct walk walk = {.patterns = patterns};
    int64_t last = after.start ? (int64_t)span_number(after) : -1;
    const char *line = text.start;
    struct match match;
    for (int gap = 0; line != text.end && gap < GAP_LIMIT && walk.frames.stack.count < FRAME_LIMIT;
         gap++) {
        if (!match_role(patterns, ROLE_FRAME, text, line, &match)) {
            line = next_line(line, text.end);
            continue;
        }
        line = next_line(match.whole.end - 1, text.end);
        bool numbered = match.fields[FIELD_NUMBER].start;
        int64_t number = (int64_t)span_number(match.fields[FIELD_NUMBER]);
        if (numbered && number < last)
            break;
        // Two processes may print the same stack in step.
        if (numbered ? number > last : last < 0)
            add_frame(&walk, &match);
        last = numbered ? number : last;
        gap = 0;
    }
    if (!walk.has_culprit && walk.first_shared)
        walk.frames.culprit = walk.first_shared - 1;
    if (match_text(patterns, ROLE_SIGN, buffer_text(&walk.outline), &match))
        walk.frames.sign = match.pattern;
    buffer_free(&walk.outline);
    return walk.frames;
}

void frames_free(struct frames *frames)
{
    stack_free(&frames->stack);
    free(frames->entry);
    free(frames->statement);
    *frames = (struct frames){0};
}
