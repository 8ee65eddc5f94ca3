#include "core/details.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"

#include <inttypes.h>
#include <string.h>

#define GROUPS_SHOWN 12

#define X(symbol, name, words) name,
const char *const nan_source_names[NAN_SOURCE_COUNT] = {NAN_SOURCES(X)};
#undef X

// A stored finding may lack any field.
static const char *word_of(const json_t *json, const char *key)
{
    const char *word = json_get_text(json, key);
    return word ? word : "?";
}

static void describe_place(const json_t *json, struct buffer *text)
{
    buffer_print(text, "        in %s", word_of(json, "kernel"));
    if (json_get_text(json, "file"))
        buffer_print(text, ", at %s:%" PRIu64, word_of(json, "file"), json_get_count(json, "line"));
    buffer_print(text, "\n");
    if (json_get_text(json, "statement"))
        buffer_print(text, "            %s\n", word_of(json, "statement"));
}

static void describe_group(const json_t *group, struct buffer *text)
{
    uint64_t threads = json_get_count(group, "threads"), blocks = json_get_count(group, "blocks");
    const char *state = word_of(group, "state"), *ending = threads == 1 ? "s" : "";
    buffer_print(text, "    %" PRIu64 " thread%s", COUNTED(threads));
    if (blocks > 1)
        buffer_print(text, " of %" PRIu64 " blocks", blocks);
    if (strcmp(state, "barrier") == 0) {
        buffer_print(text, " wait%s at barrier %" PRIu64, ending, json_get_count(group, "barrier"));
        if (json_get_count(group, "count"))
            buffer_print(text, " for %" PRIu64 " threads", json_get_count(group, "count"));
    } else if (strcmp(state, "warp") == 0) {
        buffer_print(text, " wait%s with the mask 0x%08" PRIx64 " for the lanes 0x%08" PRIx64,
                     ending, json_get_count(group, "mask"), json_get_count(group, "missing"));
    } else {
        buffer_print(text, " %s%s", strcmp(state, "spinning") == 0 ? "spin" : "run", ending);
    }
    buffer_print(text, "\n");
    describe_place(group, text);
}

void details_describe_waits(const json_t *waits, struct buffer *text)
{
    size_t count = json_array_size(waits);
    for (size_t i = 0; i < MIN(count, GROUPS_SHOWN); i++)
        describe_group(json_array_get(waits, i), text);
    if (count > GROUPS_SHOWN)
        buffer_print(text, "    and %zu more group%s\n", COUNTED(count - GROUPS_SHOWN));
}

static void describe_birth(const json_t *birth, struct buffer *text)
{
#define X(symbol, name, words) words,
    static const char *const phrases[NAN_SOURCE_COUNT] = {NAN_SOURCES(X)};
#undef X
    const char *value = word_of(birth, "value"), *phrase = "was seen";
    for (int source = 0; source < NAN_SOURCE_COUNT; source++)
        if (strcmp(word_of(birth, "source"), nan_source_names[source]) == 0)
            phrase = phrases[source];
    buffer_print(text, "    the %s %s", strcmp(value, "nan") == 0 ? "NaN" : "infinity", phrase);
    if (json_get_text(birth, "operation")) {
        const json_t *operands = json_object_get(birth, "operands");
        buffer_print(text, " by %s(", word_of(birth, "operation"));
        for (size_t i = 0; json_is_string(json_array_get(operands, i)); i++)
            buffer_print(text, "%s%s", i ? ", " : "",
                         json_string_value(json_array_get(operands, i)));
        buffer_print(text, ")");
    }
    buffer_print(text, "\n");
    describe_place(birth, text);
}

void details_describe_nan_origin(const json_t *origin, struct buffer *text)
{
    for (const json_t *birth = origin; json_is_object(birth);
         birth = json_object_get(birth, "from"))
        describe_birth(birth, text);
    const json_t *needs_fusing = json_object_get(origin, "needs_fusing");
    if (json_is_boolean(needs_fusing))
        buffer_print(text, "    with --fusing none, %s\n",
                     json_is_true(needs_fusing) ? "the failure goes away" : "it fails too");
}
