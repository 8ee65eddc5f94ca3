#include "triage/sighting.h"

#include "core/json.h"

#include <stdlib.h>

// The members that are JSON fields of the same name.
#define SIGHTING_STRINGS(X) \
    X(source)               \
    X(hash)                 \
    X(signature) X(module) X(module_type) X(release) X(host) X(time) X(clue) X(suspect) X(input)
#define SIGHTING_NUMBERS(X) X(line) X(run) X(lumi) X(event) X(pid)

static json_t *number_to_json(uint64_t number)
{
    return number ? json_integer((json_int_t)number) : json_null();
}

json_t *sighting_to_json(const struct sighting *sighting)
{
    json_t *json = json_object();
#define X(field) json_object_set_new(json, #field, json_text(sighting->field));
    SIGHTING_STRINGS(X)
#undef X
#define X(field) json_object_set_new(json, #field, number_to_json(sighting->field));
    SIGHTING_NUMBERS(X)
#undef X
    json_object_set_new(json, "blames_module", json_boolean(sighting->blames_module));
    return json;
}

void sighting_free(struct sighting *sighting)
{
#define X(field) free(sighting->field);
    SIGHTING_STRINGS(X)
#undef X
    *sighting = (struct sighting){0};
}

json_t *stack_to_json(const struct stack *stack)
{
    json_t *json = json_array();
    for (size_t i = 0; i < stack->count; i++) {
        const struct stack_frame *frame = &stack->frames[i];
        json_array_append_new(
            json,
            json_pack("{so so so so sb sb}", "function", json_text(frame->function), "file",
                      json_text(frame->file), "line", number_to_json(frame->line), "library",
                      json_text(frame->library), "inlined", frame->inlined, "own", frame->own));
    }
    return json;
}

void stack_free(struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        free(stack->frames[i].function);
        free(stack->frames[i].file);
        free(stack->frames[i].library);
    }
    free(stack->frames);
    *stack = (struct stack){0};
}
