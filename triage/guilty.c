#include "triage/guilty.h"

#include "core/file.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PREDECESSORS_SHOWN 4

struct event_name guilty_event_name(const json_t *guilty)
{
    struct event_name name;
    uint64_t number = json_get_count(guilty, "event");
    if (json_get_text(guilty, "event"))
        text_to_number(json_get_text(guilty, "event"), &number);
    snprintf(name.text, sizeof name.text, "%" PRIu64 ":%" PRIu64 ":%" PRIu64,
             json_get_count(guilty, "run"), json_get_count(guilty, "lumi"), number);
    return name;
}

char *guilty_crash_name(const json_t *guilty)
{
    const json_t *process = json_object_get(guilty, "process");
    if (!json_is_object(process))
        return text_format("file %s", json_get_text(guilty, "input") ?: "");
    return text_format("process %" PRIu64 " %s %" PRIu64, json_get_count(process, "run"),
                       json_get_text(process, "host") ?: "", json_get_count(process, "pid"));
}

void guilty_describe_need(const json_t *guilty, struct buffer *text)
{
    const json_t *alone = json_object_get(guilty, "alone"), *all = json_object_get(guilty, "after");
    if (!json_is_boolean(alone)) {
        buffer_print(text, "did not fail again");
        return;
    }
    buffer_print(text, "fails %s", json_is_true(alone) ? "alone" : "only after");
    size_t count = json_array_size(all);
    for (size_t i = 0; i < MIN(count, PREDECESSORS_SHOWN); i++) {
        const json_t *earlier = json_array_get(all, i);
        buffer_print(text, "%s %s", i ? "," : "", guilty_event_name(earlier).text);
        if (!json_equal(json_object_get(earlier, "input"), json_object_get(guilty, "input")))
            buffer_print(text, " of %s", path_name(json_get_text(earlier, "input") ?: ""));
    }
    if (count > PREDECESSORS_SHOWN)
        buffer_print(text, " and %zu more", count - PREDECESSORS_SHOWN);
    const char *fill = json_get_text(guilty, "fill") ?: "zero";
    if (strcmp(fill, "zero") != 0)
        buffer_print(text, ", with --fill %s", fill);
}

void guilty_describe(const json_t *guilty, struct buffer *text)
{
    buffer_print(text, "%s: event %s ", json_get_text(guilty, "input") ?: "",
                 guilty_event_name(guilty).text);
    guilty_describe_need(guilty, text);
    buffer_print(text, "\n");
}

bool guilty_is_disputed(const json_t *guilty)
{
    return json_get_text(guilty, "log_signature");
}
