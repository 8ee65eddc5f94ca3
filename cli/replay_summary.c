#include "cli/replay_summary.h"

#include "core/json.h"
#include "core/text.h"
#include "triage/guilty.h"

#include <inttypes.h>

// Arrays of guilty events, by signature, in the order in which each was first seen.
static json_t *group_by_fault(const json_t *all)
{
    json_t *faults = json_object();
    for (size_t i = 0; i < json_array_size(all); i++)
        json_append_to(faults, json_get_text(json_array_get(all, i), "signature"),
                       json_array_get(all, i));
    return faults;
}

static void describe_events(const char *signature, const json_t *events, struct buffer *text)
{
    buffer_print(text, "Guilty of %s\n", signature);
    for (size_t i = 0; i < json_array_size(events); i++) {
        buffer_print(text, "    ");
        guilty_describe(json_array_get(events, i), text);
    }
    const char *command = json_get_text(json_array_get(events, 0), "replay");
    if (command)
        buffer_print(text, "    replay%s: %s\n", json_array_size(events) > 1 ? " the first" : "",
                     command);
    buffer_print(text, "\n");
}

static void describe_silent(const json_t *files, struct buffer *text)
{
    if (!json_array_size(files))
        return;
    buffer_print(text, "No event failed in %zu file%s of the error stream\n",
                 COUNTED(json_array_size(files)));
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        uint64_t events = json_get_count(file, "events");
        bool unchecked = events && !json_is_true(json_object_get(file, "checked"));
        buffer_print(text, "    %s: %" PRIu64 " event%s%s%s%s\n", json_get_text(file, "input"),
                     COUNTED(events), unchecked ? " for which no kernel was launched" : "",
                     json_is_true(json_object_get(file, "damaged")) ? ", and a damaged part" : "",
                     json_get_text(file, "guilty_file") ? "; its process failed in another file"
                                                        : "");
    }
    buffer_print(text, "\n");
}

static void describe_row(const char *signature, const json_t *events, struct buffer *text)
{
    size_t files = 0, alone = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *guilty = json_array_get(events, i);
        files += !json_equal(json_object_get(guilty, "input"),
                             json_object_get(json_array_get(events, i - 1), "input"));
        alone += json_is_true(json_object_get(guilty, "alone"));
    }
    buffer_print(text, "%6zu %6zu %6zu  %s\n", files, json_array_size(events), alone, signature);
}

void replay_print_guilty(const struct replay *replay, FILE *stream)
{
    struct buffer text = {0};
    json_t *faults = group_by_fault(replay->guilty), *events;
    const char *signature;
    json_object_foreach (faults, signature, events)
        describe_events(signature, events, &text);
    describe_silent(replay->silent, &text);
    if (json_array_size(replay->guilty) > 1) {
        buffer_print(&text, "%6s %6s %6s  fault\n", "files", "events", "alone");
        json_object_foreach (faults, signature, events)
            describe_row(signature, events, &text);
        buffer_print(&text, "\n");
    }
    text_print(stream, "%s", buffer_text(&text));
    json_decref(faults);
    buffer_free(&text);
}
