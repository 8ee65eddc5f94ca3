#include "triage/proof.h"

#include "core/input.h"
#include "core/json.h"
#include "core/text.h"

#include <inttypes.h>
#include <string.h>

enum strength proof_strength(const struct proof *proof)
{
    if (!proof->failure.signature)
        return UNPROVED;
    return proof->failure.kind == KIND_MISMATCH ? PROVED_BY_MISMATCH : PROVED_BY_FAULT;
}

static bool varies_fill(const struct proof *proof)
{
    return proof->environment.fill != proof->control.fill;
}

json_t *proof_to_json(const struct proof *proof)
{
    if (!proof_strength(proof))
        return json_null();
    return json_pack("{ss so so so sI}", "varied", varies_fill(proof) ? "fill" : "schedule",
                     "environment", environment_to_json(&proof->environment), "control",
                     environment_to_json(&proof->control), "failure",
                     finding_to_json(&proof->failure), "rivals", (json_int_t)proof->rivals);
}

bool proof_from_json(const json_t *json, struct proof *proof, struct error *error)
{
    *proof = (struct proof){.rivals = json_get_count(json, "rivals")};
    return !json_is_object(json) ||
           (environment_from_json(json_object_get(json, "environment"), &proof->environment,
                                  error) &&
            environment_from_json(json_object_get(json, "control"), &proof->control, error) &&
            finding_from_json(json_object_get(json, "failure"), &proof->failure, error));
}

static void describe_side(const struct proof *proof, const struct environment *environment,
                          struct buffer *text)
{
    if (varies_fill(proof))
        buffer_print(text, "the fill %s", fill_names[environment->fill]);
    else
        buffer_print(text, "schedule %" PRIu64 "%s", environment->schedule_seed,
                     schedule_held_place(environment->schedule_seed) ? " (threads held back)" : "");
}

void proof_describe(const struct proof *proof, struct buffer *text)
{
    if (!proof_strength(proof))
        return;
    buffer_print(text, "    promoted from a warning: under ");
    describe_side(proof, &proof->environment, text);
    buffer_print(text, ", and not under ");
    describe_side(proof, &proof->control, text);
    buffer_print(text, ",\n");

    struct buffer failure = {0};
    finding_describe(&proof->failure, &failure);
    for (const char *line = buffer_text(&failure); *line; line = strchr(line, '\n') + 1)
        buffer_print(text, "        %.*s\n", (int)strcspn(line, "\n"), line);
    buffer_free(&failure);
    if (proof->rivals)
        buffer_print(text, "    %" PRIu64 " other warning%s in this kernel may share the blame\n",
                     COUNTED(proof->rivals));
}

void proof_free(struct proof *proof)
{
    finding_free(&proof->failure);
    *proof = (struct proof){0};
}
