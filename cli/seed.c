#include "cli/seed_choices.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/seeding.h"

#include <stdlib.h>

static bool take_wanted(const struct arguments *arguments, struct seeding *seeding,
                        size_t *from_logs, struct error *error)
{
    const char *text;
    for (size_t i = 0; (text = option_text_at(arguments, "event", i)); i++)
        if (!event_id_parse(text, &APPEND(seeding->wanted, seeding->wanted_count)->id))
            return fail(error, "--event takes RUN:LUMI:EVENT, not \"%s\"", text);
    *from_logs = seeding->wanted_count;
    return seed_want_from_logs(arguments, seeding, error) &&
           (!seeding->wanted_count || !option_given(arguments, "all") ||
            fail(error, "--all and %s exclude each other", *from_logs ? "--event" : "--from-log"));
}

static void print_summary(const struct seeding *seeding)
{
    text_print(stdout,
               "%" PRIu64 " event%s in %" PRIu64 " file%s: %" PRIu64 " new in %s, %" PRIu64
               " already there\n",
               COUNTED(seeding->event_count), COUNTED(seeding->file_count), seeding->new_count,
               seeding->folder, seeding->old_count);
    if (seeding->damaged_count)
        printf("%" PRIu64 " file%s could not be read in full.\n", COUNTED(seeding->damaged_count));
}

static json_t *to_json(const struct seeding *seeding)
{
    json_t *document = json_pack(
        "{sI sI sI sI sI}", "files", (json_int_t)seeding->file_count, "events",
        (json_int_t)seeding->event_count, "new", (json_int_t)seeding->new_count, "unchanged_files",
        (json_int_t)seeding->unchanged_count, "damaged_files", (json_int_t)seeding->damaged_count);
    json_object_update(document, seeding->notices);
    return document;
}

static bool seed(const struct arguments *arguments, struct seeding *seeding,
                 struct selection *selection, struct error *error)
{
    size_t from_logs = 0;
    if (!take_wanted(arguments, seeding, &from_logs, error) ||
        !seed_operands(arguments, seeding, selection, error))
        return false;
    seed_excuse_missing(seeding, from_logs);
    if (report_wants_text(arguments)) {
        print_summary(seeding);
        seed_print_selection(selection);
    }
    return (!option_given(arguments, "json") ||
            report_json(arguments, seed_add_selection(selection, to_json(seeding)), error)) &&
           seeding_check_wanted(seeding, error) &&
           (seeding->event_count || seeding->status || fail(error, "no event was found"));
}

static int run(const struct arguments *arguments)
{
    struct seeding seeding = {.folder = option_text(arguments, "output"),
                              .collection = option_text(arguments, "collection"),
                              .notices = option_given(arguments, "json") ? notices_new() : NULL};
    struct error error;
    struct selection selection = {0};
    int status =
        seed(arguments, &seeding, &selection, &error) ? (int)seeding.status : error_report(&error);
    json_decref(selection.crashes);
    json_decref(seeding.notices);
    free(seeding.wanted);
    return status;
}

static const struct command_option options[] = {
    OUTPUT_OPTION("where the cases go"),
    {.name = "all", .help = "keep every event, whole (the default)"},
    {.name = "event",
     .value = "RUN:LUMI:EVENT",
     .help = "keep only this event, numbered as in logs; may be repeated",
     .repeatable = true},
    {.name = "from-log",
     .value = "LOG",
     .help = "keep only the events that this job died on; may be repeated",
     .repeatable = true},
    {.name = "target",
     .value = "TARGET",
     .help = "keep what crashes it or adds coverage, and cut-down copies"},
    TARGET_OPTIONS,
    COLLECTION_OPTION,
    JSON_OPTION,
    {0},
};

const struct command seed_command = {
    .name = "seed",
    .operands = "PATH...",
    .summary = "Turn .raw and .root files, or folders of them, into cases",
    .details = "Each distinct event becomes one case, so a second run adds only what is new.\n"
               "Of a damaged file, every whole event is kept. For a framework job as the\n"
               "target, end the command with --frd -- PROGRAM @@.",
    .example = "quench seed error_stream/run388769 -o corpus",
    .options = options,
    .max_operands = ANY_NUMBER,
    .takes_program = true,
    .run = run,
};
