#include "triage/firings.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

static json_t *append(json_t **array, json_t *item)
{
    *array = *array ? *array : json_array();
    json_array_append_new(*array, item);
    return item;
}

static json_t *find(const json_t *records, const char *text)
{
    for (size_t i = 0; i < json_array_size(records); i++)
        if (strcmp(json_get_text(json_array_get(records, i), "fault"), text) == 0)
            return json_array_get(records, i);
    return NULL;
}

static json_t *entry_of(struct firings *firings, const struct fault *fault)
{
    char *text = fault_text(fault);
    json_t *entry = find(firings->faults, text);
    if (!entry)
        entry =
            append(&firings->faults, json_pack("{so sb}", "fault", json_text(text), "fired", 0));
    free(text);
    return entry;
}

void firings_add_input(struct firings *firings, const struct channel_state *state)
{
    const struct environment *environment = &state->environment;
    for (uint32_t i = 0; i < MIN(environment->fault_count, MAX_FAULTS); i++) {
        json_t *entry = entry_of(firings, &environment->faults[i]);
        if (state->fired >> i & 1)
            json_object_set_new(entry, "fired", json_true());
    }
    if (!*state->consequence)
        return;
    char *faults = environment_words(environment, state->fired);
    char *outcome = text_format("%.*s", (int)sizeof state->consequence, state->consequence);
    append(&firings->consequences, json_pack("{so so sn}", "faults", json_text(faults), "outcome",
                                             json_text(outcome), "input"));
    free(outcome);
    free(faults);
}

void firings_name_input(struct firings *firings, const char *path)
{
    for (size_t i = json_array_size(firings->consequences);
         i-- && !json_get_text(json_array_get(firings->consequences, i), "input");)
        json_object_set_new(json_array_get(firings->consequences, i), "input", json_text(path));
}

void firings_add_program(struct firings *firings, const struct environment *environment,
                         const struct journal *journal)
{
    for (uint32_t i = 0; i < environment->fault_count; i++) {
        json_t *entry = entry_of(firings, &environment->faults[i]);
        json_t *record = find(journal->fired, json_get_text(entry, "fault"));
        json_object_update(entry, record);
        json_object_set_new(entry, "fired", json_boolean(record));
    }
    for (size_t i = 0; i < json_array_size(journal->consequences); i++)
        append(&firings->consequences, json_incref(json_array_get(journal->consequences, i)));
}

void firings_join(struct firings *firings, const struct firings *other)
{
    for (size_t i = 0; i < json_array_size(other->faults); i++) {
        json_t *entry = json_array_get(other->faults, i);
        json_t *known = find(firings->faults, json_get_text(entry, "fault"));
        if (!known)
            append(&firings->faults, json_incref(entry));
        else if (json_is_true(json_object_get(entry, "fired")))
            json_object_update(known, entry);
    }
    for (size_t i = 0; i < json_array_size(other->consequences); i++)
        append(&firings->consequences, json_incref(json_array_get(other->consequences, i)));
}

bool firings_any(const struct firings *firings)
{
    for (size_t i = 0; i < json_array_size(firings->faults); i++)
        if (json_is_true(json_object_get(json_array_get(firings->faults, i), "fired")))
            return true;
    return false;
}

static void print_fault(const json_t *entry, FILE *stream, const char *prefix)
{
    const char *call = json_get_text(entry, "call"), *kernel = json_get_text(entry, "kernel");
    text_print(stream, "%sthe fault %s %s", prefix, json_get_text(entry, "fault"),
               json_is_true(json_object_get(entry, "fired")) ? "fired" : "never fired");
    if (call)
        text_print(stream, " at call %llu of %s",
                   (unsigned long long)json_get_count(entry, "occurrence"), call);
    if (kernel)
        text_print(stream, " (%s)", kernel);
    fputc('\n', stream);
}

void firings_print(const struct firings *firings, FILE *stream, const char *prefix)
{
    for (size_t i = 0; i < json_array_size(firings->faults); i++)
        print_fault(json_array_get(firings->faults, i), stream, prefix);
    for (size_t i = 0; i < json_array_size(firings->consequences); i++) {
        const json_t *item = json_array_get(firings->consequences, i);
        const char *input = json_get_text(item, "input");
        text_print(stream, "%s%s%sno finding, since it follows from the damage of %s: %s\n", prefix,
                   input ? input : "", input ? ": " : "", json_get_text(item, "faults"),
                   json_get_text(item, "outcome"));
    }
}

json_t *firings_report(const struct firings *firings, json_t *document)
{
    json_object_set_new(document, "faults", json_incref(firings->faults) ?: json_array());
    json_object_set_new(document, "consequences",
                        json_incref(firings->consequences) ?: json_array());
    return document;
}

void firings_free(struct firings *firings)
{
    json_decref(firings->faults);
    json_decref(firings->consequences);
    *firings = (struct firings){0};
}
