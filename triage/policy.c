#include "triage/policy.h"

#include "core/json.h"
#include "core/line_file.h"
#include "core/memory.h"
#include "core/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SUPPRESSIONS_LIMIT ((size_t)16 << 20)

// Only the last star is ever tried again, so the time is at most the product of the lengths.
static bool matches(const char *pattern, const char *text)
{
    const char *after_star = NULL, *resume = NULL;
    while (*text) {
        bool escaped = pattern[0] == '\\' && pattern[1] == '*';
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = text;
        } else if (pattern[escaped] == *text) {
            pattern += 1 + escaped;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++resume;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

static bool starts_as_signature(const char *pattern)
{
    size_t length = strcspn(pattern, ":*");
    for (size_t kind = 0; pattern[length] && kind < KIND_COUNT; kind++) {
        const char *name = finding_kind_names[kind];
        if (strncmp(name, pattern, length) == 0 && (pattern[length] == '*' || !name[length]))
            return true;
    }
    return false;
}

static bool add_line(void *context, char *start, size_t line, struct error *error)
{
    struct policy *policy = context;
    const char *end = start + strlen(start);
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    if (start == end || *start == '#')
        return true;
    char *pattern = text_format("%.*s", (int)(end - start), start);
    *APPEND(policy->suppressions, policy->suppression_count) =
        (struct suppression){.pattern = pattern, .line = line};
    return starts_as_signature(pattern) ||
           fail(error,
                "\"%.200s\" can match no signature: one starts with a kind of finding and a colon, "
                "as in race:FUNCTION:*",
                pattern);
}

bool policy_read_suppressions(struct policy *policy, const char *path, struct error *error)
{
    policy->path = text_copy(path);
    return line_file_read(path, SUPPRESSIONS_LIMIT, add_line, policy, error);
}

static bool is_hidden_note(const struct policy *policy, const struct finding *finding)
{
    return finding->severity == SEVERITY_NOTE && !policy->shows_notes;
}

bool policy_shows(const struct policy *policy, const struct finding *finding)
{
    for (size_t i = 0; i < policy->suppression_count; i++)
        if (matches(policy->suppressions[i].pattern, finding->signature))
            return false;
    return !is_hidden_note(policy, finding);
}

bool policy_admit(struct policy *policy, const struct finding *finding)
{
    for (size_t i = 0; i < policy->suppression_count; i++)
        policy->suppressions[i].matches +=
            matches(policy->suppressions[i].pattern, finding->signature);
    bool shown = policy_shows(policy, finding);
    policy->suppressed += !shown && !is_hidden_note(policy, finding);
    return shown;
}

bool policy_fails(const struct policy *policy, const struct finding *finding)
{
    return finding->severity == SEVERITY_ERROR ||
           (finding->severity == SEVERITY_WARNING && !policy->passes_warnings);
}

void policy_print(const struct policy *policy, const char *prefix, FILE *stream)
{
    if (policy->path)
        text_print(stream, "%s%s: %" PRIu64 " suppressed\n", prefix, policy->path,
                   policy->suppressed);
    for (size_t i = 0; i < policy->suppression_count; i++)
        if (!policy->suppressions[i].matches)
            text_print(stream, "%s%s:%zu: matched nothing: %s\n", prefix, policy->path,
                       policy->suppressions[i].line, policy->suppressions[i].pattern);
}

void policy_add_json(const struct policy *policy, json_t *document)
{
    json_t *unused = json_array();
    for (size_t i = 0; i < policy->suppression_count; i++)
        if (!policy->suppressions[i].matches)
            json_array_append_new(
                unused, json_pack("{sIso}", "line", (json_int_t)policy->suppressions[i].line,
                                  "pattern", json_text(policy->suppressions[i].pattern)));
    json_object_set_new(document, "suppressed", json_integer((json_int_t)policy->suppressed));
    json_object_set_new(document, "unused_suppressions", unused);
}

void policy_free(struct policy *policy)
{
    for (size_t i = 0; i < policy->suppression_count; i++)
        free(policy->suppressions[i].pattern);
    free(policy->suppressions);
    free(policy->path);
    *policy = (struct policy){0};
}
