#include "cli/command.h"
#include "core/input.h"
#include "core/json.h"
#include "core/text.h"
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

static int run(const struct arguments *arguments)
{
    struct reader reader;
    struct event event;
    struct error damage, error;
    if (!reader_open(&reader, arguments->operands[0], &damage)) {
        reader_close(&reader);
        return error_report(&damage);
    }
    bool text = report_wants_text(arguments);
    if (text)
        print_heading(&reader);
    json_t *events = json_array();
    while (reader_next(&reader, &event, &damage)) {
        reader_report_warning(&reader);
        if (text)
            print_event(&event, option_given(arguments, "feds"));
        if (option_given(arguments, "json"))
            json_array_append_new(events, event_to_json(&event));
        event_free(&event);
    }
    fflush(stdout);
    int status = reader_close(&reader) ? EXIT_CLEAN : error_report(&damage);
    json_t *document = json_pack("{sssososo}", "format", reader.format_name, "environment",
                                 environment_to_report(&reader.environment), "events", events,
                                 "error", json_text(reader.failed ? damage.message : NULL));
    return report_json(arguments, document, &error) ? status : error_report(&error);
}

static const struct command_option options[] = {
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
