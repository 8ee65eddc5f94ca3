#include "cli/command.h"
#include "core/file.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/seeding.h"

struct problems {
    enum exit_status status;
    json_t *warnings, *strays, *errors;
};

static void notify(void *listener, enum seeding_notice notice, const struct error *what)
{
    struct problems *problems = listener;
    json_t *list = problems->errors;
    if (notice == SEEDING_WARNING) {
        text_print(stderr, "quench: warning: %s\n", what->message);
        list = problems->warnings;
    } else if (notice == SEEDING_STRAY) {
        text_print(stderr, "quench: passed over %s\n", what->message);
        list = problems->strays;
    } else {
        error_report(what);
        problems->status = MAX(problems->status, what->status);
    }
    json_array_append_new(list, json_text(what->message));
}

static bool report(const struct arguments *arguments, const struct seeding *seeding,
                   const struct problems *problems, struct error *error)
{
    if (report_wants_text(arguments))
        text_print(stdout, "%zu event%s in %zu file%s: %zu new in %s, %zu already there\n",
                   COUNTED(seeding->event_count), COUNTED(seeding->file_count), seeding->new_count,
                   seeding->folder, seeding->event_count - seeding->new_count);
    return report_json(arguments,
                       json_pack("{sIsIsIsOsOsO}", "files", (json_int_t)seeding->file_count,
                                 "events", (json_int_t)seeding->event_count, "new",
                                 (json_int_t)seeding->new_count, "warnings", problems->warnings,
                                 "strays", problems->strays, "errors", problems->errors),
                       error);
}

static int run(const struct arguments *arguments)
{
    struct error error;
    if (option_given(arguments, "target")) {
        fail_unsupported(&error,
                         "seed --target is not supported; leave it out to keep every event");
        return error_report(&error);
    }
    struct problems problems = {EXIT_CLEAN, json_array(), json_array(), json_array()};
    struct seeding seeding = {
        .folder = option_text(arguments, "output"), .notify = notify, .listener = &problems};
    bool good = file_make_folder(seeding.folder, &error);
    for (size_t i = 0; good && i < arguments->operand_count; i++)
        good = seeding_add(&seeding, arguments->operands[i], &error);
    good = good && report(arguments, &seeding, &problems, &error) &&
           (seeding.event_count || problems.status || fail(&error, "no event was found"));
    json_decref(problems.warnings);
    json_decref(problems.strays);
    json_decref(problems.errors);
    return good ? (int)problems.status : error_report(&error);
}

static const struct command_option options[] = {
    OUTPUT_OPTION("where the cases go"),
    {.name = "all", .help = "keep every event, whole (the default)"},
    {.name = "target", .value = "TARGET", .help = "not supported in this version"},
    JSON_OPTION,
    {0},
};

const struct command seed_command = {
    .name = "seed",
    .operands = "PATH...",
    .summary = "Turn .raw and .root files, or folders of them, into cases",
    .details = "Each distinct event becomes one case, so a second run adds only what is new.\n"
               "Of a damaged file, the whole events before the damage are kept.",
    .example = "quench seed error_stream/run388769 -o corpus",
    .options = options,
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .run = run,
};
