#include "core/finding.h"

#include "core/details.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

#define X(symbol, name) name,
const char *const finding_kind_names[KIND_COUNT] = {FINDING_KINDS(X)};
#undef X

const char *const severity_names[SEVERITY_COUNT] = {"error", "warning", "note"};

// The strings that are JSON fields of the same name.
#define FINDING_STRINGS(X) \
    X(kernel)              \
    X(entry)               \
    X(assertion)           \
    X(statement) X(message) X(file) X(device) X(signature) X(input) X(event) X(faults) X(needs)

// And those that are fields of "other".
#define OTHER_STRINGS(X) X(kernel) X(statement) X(file)

// The parts that are JSON already.
#define FINDING_DETAILS(X) X(waits) X(stack) X(nan_origin)

static json_t *copy_detail(const json_t *detail)
{
    return json_is_null(detail) ? NULL : json_deep_copy(detail);
}

static json_t *line_to_json(uint32_t line)
{
    return line ? json_integer(line) : json_null();
}

static json_t *index_to_json(bool known, const uint32_t index[3])
{
    if (!known)
        return json_null();
    return json_pack("[III]", (json_int_t)index[0], (json_int_t)index[1], (json_int_t)index[2]);
}

static void index_from_json(const json_t *json, const char *key, uint32_t index[3])
{
    for (size_t axis = 0; axis < 3; axis++)
        index[axis] =
            (uint32_t)json_integer_value(json_array_get(json_object_get(json, key), axis));
}

static json_t *other_to_json(const struct finding *finding)
{
    if (!finding->other_file && !finding->other_kernel)
        return json_null();
    json_t *json =
        json_pack("{sososo}", "line", line_to_json(finding->other_line), "block",
                  index_to_json(finding->has_other_thread, finding->other_block), "thread",
                  index_to_json(finding->has_other_thread, finding->other_thread));
#define X(field) json_object_set_new(json, #field, json_text(finding->other_##field));
    OTHER_STRINGS(X)
#undef X
    return json;
}

static void other_from_json(const json_t *json, struct finding *finding)
{
#define X(field) finding->other_##field = text_copy(json_get_text(json, #field));
    OTHER_STRINGS(X)
#undef X
    finding->other_line = (uint32_t)json_get_count(json, "line");
    finding->has_other_thread = json_is_array(json_object_get(json, "thread"));
    index_from_json(json, "block", finding->other_block);
    index_from_json(json, "thread", finding->other_thread);
}

json_t *finding_to_json(const struct finding *finding)
{
    json_t *json = json_pack("{ssss}", "kind", finding_kind_names[finding->kind], "severity",
                             severity_names[finding->severity]);
#define X(field) json_object_set_new(json, #field, json_text(finding->field));
    FINDING_STRINGS(X)
#undef X
    json_object_set_new(json, "line", line_to_json(finding->line));
    json_object_set_new(json, "other", other_to_json(finding));
    json_object_set_new(json, "block", index_to_json(finding->has_thread, finding->block));
    json_object_set_new(json, "thread", index_to_json(finding->has_thread, finding->thread));
#define X(field) json_object_set_new(json, #field, copy_detail(finding->field) ?: json_null());
    FINDING_DETAILS(X)
#undef X
    json_object_set_new(json, "signature_version", json_integer(SIGNATURE_VERSION));
    json_object_set_new(json, "weak", json_boolean(finding->weak));
    return json;
}

static bool choice_from_json(const json_t *json, const char *key, const char *const *names,
                             unsigned count, unsigned *choice, struct error *error)
{
    const char *name = json_get_text(json, key);
    for (*choice = 0; name && *choice < count; ++*choice)
        if (strcmp(name, names[*choice]) == 0)
            return true;
    return fail(error, "a finding has the unknown %s \"%s\"", key, name ? name : "");
}

bool finding_from_json(const json_t *json, struct finding *finding, struct error *error)
{
    unsigned kind, severity;
    *finding = (struct finding){0};
    if (!choice_from_json(json, "kind", finding_kind_names, KIND_COUNT, &kind, error) ||
        !choice_from_json(json, "severity", severity_names, SEVERITY_COUNT, &severity, error))
        return false;
    finding->kind = kind;
    finding->severity = severity;
#define X(field) finding->field = text_copy(json_get_text(json, #field));
    FINDING_STRINGS(X)
#undef X
    finding->line = (uint32_t)json_get_count(json, "line");
    finding->has_thread = json_is_array(json_object_get(json, "thread"));
    index_from_json(json, "block", finding->block);
    index_from_json(json, "thread", finding->thread);
    other_from_json(json_object_get(json, "other"), finding);
#define X(field) finding->field = copy_detail(json_object_get(json, #field));
    FINDING_DETAILS(X)
#undef X
    finding->weak = json_is_true(json_object_get(json, "weak"));
    if (!finding->signature)
        signature_assign(finding);
    return true;
}

static void describe_thread(const uint32_t block[3], const uint32_t thread[3], struct buffer *text)
{
    buffer_print(text, "    block (%u,%u,%u), thread (%u,%u,%u)\n", block[0], block[1], block[2],
                 thread[0], thread[1], thread[2]);
}

static void describe_other(const struct finding *finding, struct buffer *text)
{
    if (!finding->other_file && !finding->other_kernel)
        return;
    buffer_print(text, "    and");
    if (finding->other_file)
        buffer_print(text, " %s:%u", finding->other_file, finding->other_line);
    if (finding->other_kernel)
        buffer_print(text, " in %s", finding->other_kernel);
    buffer_print(text, "\n");
    if (finding->other_statement)
        buffer_print(text, "        %s\n", finding->other_statement);
    if (finding->has_other_thread)
        describe_thread(finding->other_block, finding->other_thread, text);
}

void finding_describe(const struct finding *finding, struct buffer *text)
{
    buffer_print(text, "%s: %s", severity_names[finding->severity],
                 finding_kind_names[finding->kind]);
    if (finding->kernel)
        buffer_print(text, " in %s", finding->kernel);
    if (finding->entry && (!finding->kernel || strcmp(finding->entry, finding->kernel) != 0))
        buffer_print(text, " (kernel %s)", finding->entry);
    buffer_print(text, "\n");
    if (finding->message)
        buffer_print(text, "    %s\n", finding->message);
    if (finding->file)
        buffer_print(text, "    at %s:%u\n", finding->file, finding->line);
    if (finding->statement)
        buffer_print(text, "        %s\n", finding->statement);
    if (finding->has_thread)
        describe_thread(finding->block, finding->thread, text);
    describe_other(finding, text);
    if (finding->needs && *finding->needs)
        buffer_print(text, "    needs the injected %s\n", finding->needs);
    else if (finding->faults)
        buffer_print(text, "    after the injected %s%s\n", finding->faults,
                     finding->needs ? ", which it does not need" : "");
    details_describe_waits(finding->waits, text);
    details_describe_nan_origin(finding->nan_origin, text);
    if (finding->input)
        buffer_print(text, "    input %s%s%s\n", finding->input, finding->event ? ", event " : "",
                     finding->event ? finding->event : "");
}

bool finding_is_like(const struct finding *one, const struct finding *other)
{
    return one->severity == other->severity && strcmp(one->signature, other->signature) == 0;
}

bool finding_is_host_hang(const struct finding *finding)
{
    return finding->kind == KIND_HANG && finding->device && strcmp(finding->device, "host") == 0;
}

char *finding_summary(const struct finding *finding)
{
    return text_format("%s%s%s%s%s", finding_kind_names[finding->kind],
                       finding->kernel ? " in " : "", finding->kernel ? finding->kernel : "",
                       finding->message ? ": " : "", finding->message ? finding->message : "");
}

struct finding finding_copy(const struct finding *finding)
{
    struct finding copy = *finding;
#define X(field) copy.field = copy_detail(finding->field);
    FINDING_DETAILS(X)
#undef X
#define X(field) copy.field = text_copy(finding->field);
    FINDING_STRINGS(X)
    X(other_kernel)
    X(other_statement)
    X(other_file)
#undef X
    return copy;
}

void finding_free(struct finding *finding)
{
#define X(field) json_decref(finding->field);
    FINDING_DETAILS(X)
#undef X
#define X(field) free(finding->field);
    FINDING_STRINGS(X)
    X(other_kernel)
    X(other_statement)
    X(other_file)
#undef X
    *finding = (struct finding){0};
}
