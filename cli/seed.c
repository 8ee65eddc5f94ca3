#include "cli/command.h"
#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/seeding.h"

#include <stdlib.h>

static bool take_wanted(const struct arguments *arguments, struct seeding *seeding,
                        struct error *error)
{
    const char *text;
    for (size_t i = 0; (text = option_text_at(arguments, "event", i)); i++)
        if (!event_id_parse(text, &APPEND(seeding->wanted, seeding->wanted_count)->id))
            return fail(error, "--event takes RUN:LUMI:EVENT, not \"%s\"", text);
    return !seeding->wanted_count || !option_given(arguments, "all") ||
           fail(error, "--all and --event exclude each other");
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
    return json_pack(
        "{sI sI sI sI sI sO sO sO}", "files", (json_int_t)seeding->file_count, "events",
        (json_int_t)seeding->event_count, "new", (json_int_t)seeding->new_count, "unchanged_files",
        (json_int_t)seeding->unchanged_count, "damaged_files", (json_int_t)seeding->damaged_count,
        "warnings", seeding->notices[NOTICE_WARNING], "strays", seeding->notices[NOTICE_STRAY],
        "errors", seeding->notices[NOTICE_REFUSAL]);
}

static bool seed(const struct arguments *arguments, struct seeding *seeding, struct error *error)
{
    if (option_given(arguments, "target"))
        return fail_unsupported(error,
                                "seed --target is not supported; leave it out to keep every event");
    if (!take_wanted(arguments, seeding, error) || !file_make_folder(seeding->folder, error) ||
        !seeding_add(seeding, arguments->operands, arguments->operand_count, error))
        return false;
    if (report_wants_text(arguments))
        print_summary(seeding);
    return (!option_given(arguments, "json") || report_json(arguments, to_json(seeding), error)) &&
           seeding_check_wanted(seeding, error) &&
           (seeding->event_count || seeding->status || fail(error, "no event was found"));
}

static int run(const struct arguments *arguments)
{
    struct seeding seeding = {.folder = option_text(arguments, "output"),
                              .collection = option_text(arguments, "collection")};
    if (option_given(arguments, "json")) {
        seeding.notices[NOTICE_WARNING] = json_array();
        seeding.notices[NOTICE_STRAY] = json_array();
        seeding.notices[NOTICE_REFUSAL] = json_array();
        seeding.notices[NOTICE_DAMAGE] = json_incref(seeding.notices[NOTICE_REFUSAL]);
    }
    struct error error;
    int status = seed(arguments, &seeding, &error) ? (int)seeding.status : error_report(&error);
    for (size_t i = 0; i < NOTICE_COUNT; i++)
        json_decref(seeding.notices[i]);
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
    {.name = "target", .value = "TARGET", .help = "not supported in this version"},
    COLLECTION_OPTION,
    JSON_OPTION,
    {0},
};

const struct command seed_command = {
    .name = "seed",
    .operands = "PATH...",
    .summary = "Turn .raw and .root files, or folders of them, into cases",
    .details = "Each distinct event becomes one case, so a second run adds only what is new.\n"
               "Of a damaged file, every whole event is kept.",
    .example = "quench seed error_stream/run388769 -o corpus",
    .options = options,
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .run = run,
};
