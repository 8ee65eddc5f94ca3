#include "cli/command.h"
#include "core/input.h"
#include "core/json.h"
#include "core/json_stream.h"
#include "core/text.h"
#include "corpus/description.h"
#include "corpus/walk.h"

#include <stdlib.h>

#define FEDS_PER_LINE 7

struct showing {
    const struct arguments *arguments;
    struct cabling cabling;
    struct json_stream events;
    json_t *document; // the rest of it
};

static json_t *event_to_json(const struct event *event)
{
    json_t *feds = json_array();
    for (const struct fed *fed = event->feds; json_array_size(feds) < event->fed_count; fed++)
        json_array_append_new(feds, json_pack("{sIsI}", "id", (json_int_t)fed->id, "size",
                                              (json_int_t)fed->block.size));
    return json_pack("{sIsIsoso}", "run", (json_int_t)event->run, "lumi", (json_int_t)event->lumi,
                     "event", json_unsigned(event->number), "feds", feds);
}

static json_t *environment_to_report(const struct environment *environment)
{
    return json_pack("{so sI ss ss sI so}", "schedule_seed",
                     json_unsigned(environment->schedule_seed), "scheduler_version",
                     (json_int_t)environment->scheduler_version, "fill",
                     fill_names[environment->fill], "fusing", fusing_names[environment->fusing],
                     "capacity_shift", (json_int_t)environment->capacity_shift, "faults",
                     environment_faults_to_json(environment));
}

static void print_origin(const struct origin *origin)
{
    text_print(stdout, "origin: %s, index %" PRIu64, origin->file, origin->index);
    if (*origin->host)
        text_print(stdout, ", host %s", origin->host);
    if (origin->process_id)
        printf(", process %u", origin->process_id);
    printf("\n");
}

static void print_heading(const struct reader *reader)
{
    const struct environment *environment = &reader->environment;
    text_print(stdout, "%s: %s file\n", reader->path, reader->format_name);
    if (reader->noted.file)
        print_origin(&reader->noted);
    if (!environment_is_default(environment))
        printf("environment: schedule %" PRIu64 ", fill %s, fusing %s\n",
               environment->schedule_seed, fill_names[environment->fill],
               fusing_names[environment->fusing]);
    if (environment->capacity_shift)
        printf("capacities: 1/%u\n", 1U << environment->capacity_shift);
    for (uint32_t i = 0; i < environment->fault_count; i++) {
        char *text = fault_text(&environment->faults[i]);
        printf("fault: %s\n", text);
        free(text);
    }
}

static void print_event(const struct event *event, bool with_feds)
{
    printf("event " EVENT_ID_FORMAT ": %zu FED%s, %zu byte%s", EVENT_ID(event),
           COUNTED(event->fed_count), COUNTED(event_size(event)));
    for (size_t i = 0; with_feds && i < event->fed_count; i++)
        printf("%s%6u:%-6zu", i % FEDS_PER_LINE ? "" : "\n", event->feds[i].id,
               event->feds[i].block.size);
    printf("\n");
}

static bool show_event(void *context, const struct reader *reader, struct event *event,
                       struct error *error)
{
    (void)error;
    struct showing *showing = context;
    json_t *json = event_to_json(event);
    json_object_update_new(json, describe_event(event, &showing->cabling));
    if (report_wants_text(showing->arguments)) {
        struct buffer text = {0};
        if (reader->event_count == 1)
            print_heading(reader);
        print_event(event, option_given(showing->arguments, "feds"));
        description_print(json, "    ", &text);
        text_print(stdout, "%s", buffer_text(&text));
        fflush(stdout); // so that notices stand between the right events
        buffer_free(&text);
    }
    json_object_set_new(json, "file", json_text(reader->path));
    json_object_set_new(json, "index", json_unsigned(reader->event_count - 1));
    json_object_set_new(json, "origin",
                        reader->noted.file ? origin_to_json(&reader->noted) : json_null());
    json_stream_add(&showing->events, json);
    return true;
}

// What files do not agree on is null.
static void set_common(json_t *document, const char *key, json_t *value)
{
    const json_t *earlier = json_object_get(document, key);
    json_object_set(document, key, !earlier || json_equal(earlier, value) ? value : json_null());
    json_decref(value);
}

static bool end_file(void *context, const struct reader *reader, struct error *error)
{
    (void)error;
    struct showing *showing = context;
    if (!reader->event_count && !reader->failed && report_wants_text(showing->arguments))
        print_heading(reader);
    set_common(showing->document, "format", json_text(reader->format_name));
    set_common(showing->document, "environment", environment_to_report(&reader->environment));
    return true;
}

static int show(struct showing *showing)
{
    const struct arguments *arguments = showing->arguments;
    const char *json_path = option_text(arguments, "json");
    struct error error;
    if (!cabling_open(&showing->cabling, option_text(arguments, "conditions"), &error) ||
        (json_path && !json_stream_open(&showing->events, json_path, "events", &error)))
        return error_report(&error);
    json_t *document = notices_new();
    showing->document = document;
    struct walk walk = {.visit = show_event,
                        .end = end_file,
                        .notices = json_path ? document : NULL,
                        .context = showing,
                        .collection = option_text(arguments, "collection")};
    for (size_t i = 0; i < arguments->operand_count; i++)
        walk_path(&walk, arguments->operands[i], &error);
    json_object_update_missing_new(
        document, json_pack("{sn sn sO?}", "format", "environment", "error",
                            json_array_get(json_object_get(document, "errors"), 0)));
    bool good = json_stream_close(&showing->events, document, &error) &&
                (walk.event_count || walk.status || fail(&error, "no event was found"));
    return good ? (int)walk.status : error_report(&error);
}

static int run(const struct arguments *arguments)
{
    struct showing showing = {.arguments = arguments};
    int status = show(&showing);
    cabling_close(&showing.cabling);
    return status;
}

static const struct command_option options[] = {
    {.name = "conditions", .value = "DIR", .help = "place the hits by the maps in this folder"},
    {.name = "feds", .help = "list each FED as ID:BYTES"},
    COLLECTION_OPTION,
    JSON_OPTION,
    {0},
};

const struct command show_command = {
    .name = "show",
    .operands = "PATH...",
    .summary = "Say what is in a case, .raw or .root file, or a folder of them",
    .example = "quench show --feds corpus/collisions-seed1-0001.case",
    .options = options,
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .run = run,
};
