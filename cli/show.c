#include "cli/command.h"
#include "core/input.h"
#include "core/json.h"
#include "core/text.h"
#include "corpus/description.h"
#include "corpus/reader.h"

#include <stdlib.h>

#define FEDS_PER_LINE 7

// JSON readers keep 63 bits at best, and a number that has lost some would name something else.
static json_t *json_unsigned(uint64_t number)
{
    return number <= INT64_MAX ? json_integer((json_int_t)number)
                               : json_sprintf("%" PRIu64, number);
}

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

static void print_heading(const struct reader *reader)
{
    const struct environment *environment = &reader->environment;
    text_print(stdout, "%s: %s file\n", reader->path, reader->format_name);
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

// Gives its part of the document.
static json_t *show_event(const struct arguments *arguments, const struct event *event,
                          const struct cabling *cabling)
{
    json_t *json = event_to_json(event);
    json_object_update_new(json, describe_event(event, cabling));
    if (report_wants_text(arguments)) {
        struct buffer text = {0};
        print_event(event, option_given(arguments, "feds"));
        description_print(json, "    ", &text);
        text_print(stdout, "%s", buffer_text(&text));
        buffer_free(&text);
    }
    return json;
}

static int show_file(const struct arguments *arguments, const struct cabling *cabling)
{
    struct reader reader;
    struct event event;
    struct error damage, error;
    if (!reader_open(&reader, arguments->operands[0], &damage)) {
        reader_close(&reader);
        return error_report(&damage);
    }
    if (report_wants_text(arguments))
        print_heading(&reader);
    json_t *events = json_array();
    while (reader_next(&reader, &event, &damage)) {
        reader_report_warning(&reader);
        json_t *json = show_event(arguments, &event, cabling);
        if (option_given(arguments, "json"))
            json_array_append(events, json);
        json_decref(json);
        event_free(&event);
    }
    fflush(stdout);
    int status = reader_close(&reader) ? EXIT_CLEAN : error_report(&damage);
    json_t *document = json_pack("{sssososo}", "format", reader.format_name, "environment",
                                 environment_to_report(&reader.environment), "events", events,
                                 "error", json_text(reader.failed ? damage.message : NULL));
    return report_json(arguments, document, &error) ? status : error_report(&error);
}

static int run(const struct arguments *arguments)
{
    struct cabling cabling;
    struct error error;
    int status = cabling_open(&cabling, option_text(arguments, "conditions"), &error)
                     ? show_file(arguments, &cabling)
                     : error_report(&error);
    cabling_close(&cabling);
    return status;
}

static const struct command_option options[] = {
    {.name = "conditions", .value = "DIR", .help = "place the hits by the maps in this folder"},
    {.name = "feds", .help = "list each FED as ID:BYTES"},
    JSON_OPTION,
    {0},
};

const struct command show_command = {
    .name = "show",
    .operands = "FILE",
    .summary = "Say what is in a case, .raw or .root file",
    .example = "quench show --feds corpus/collisions-seed1-0001.case",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
