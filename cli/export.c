#include "cli/command.h"
#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/fed.h"
#include "corpus/frd.h"
#include "corpus/tcds.h"
#include "corpus/walk.h"

#include <stdlib.h>

// One file for each lumisection, since stock readers take run and lumisection from the name.
struct exported {
    struct frd_file *files;
    size_t file_count;
    bool incomplete;      // some event cannot be carried
    struct event_id last; // the event before, in the same input
    bool warned_of_order;
};

static struct frd_file *file_for(struct exported *output, const struct event *event)
{
    for (size_t i = 0; i < output->file_count; i++)
        if (output->files[i].run == event->run && output->files[i].lumi == event->lumi)
            return &output->files[i];
    struct frd_file *file = APPEND(output->files, output->file_count);
    *file = (struct frd_file){.run = event->run, .lumi = event->lumi};
    return file;
}

static void warn(const char *path, const struct event *event, const char *what)
{
    text_print(stderr, "quench: warning: %s: event " EVENT_ID_FORMAT " %s\n", path, EVENT_ID(event),
               what);
}

// For an event that frd_append took, whose ids are therefore in range.
static void warn_of_feds(const char *path, const struct event *event)
{
    size_t counts[FED_MAX_ID] = {0};
    char what[128];
    for (size_t i = 0; i < event->fed_count; i++) {
        if (event->feds[i].block.size && ++counts[event->feds[i].id] == 2) {
            snprintf(what, sizeof what, "repeats FED %u; stock readers keep only the first",
                     event->feds[i].id);
            warn(path, event, what);
        }
    }
    uint64_t number = tcds_identity(event).number;
    snprintf(what, sizeof what, "will be read as number %" PRIu64 ", which its TCDS record gives",
             number);
    if (number != event->number)
        warn(path, event, what);
}

// A fault may need one event after another, but stock readers take one run, in rising lumisections.
static void warn_of_order(struct exported *output, const struct reader *reader,
                          const struct event *event)
{
    if (reader->event_count == 1) {
        output->warned_of_order = false;
    } else if (!output->warned_of_order &&
               (event->run != output->last.run || event->lumi < output->last.lumi)) {
        warn(reader->path, event,
             "follows one of another run or a later lumisection; that order is not carried");
        output->warned_of_order = true;
    }
    output->last = (struct event_id){EVENT_ID(event)};
}

static bool add_event(void *context, const struct reader *reader, struct event *event,
                      struct error *error)
{
    struct exported *output = context;
    if (reader->event_count == 1 && !environment_is_default(&reader->environment))
        text_print(stderr,
                   "quench: warning: %s: its environment is not carried: FRD has no place for "
                   "schedule, fill or fusing, nor for capacities and faults\n",
                   reader->path);
    warn_of_order(output, reader, event);
    tcds_ensure(event);
    if (frd_append(file_for(output, event), event, error)) {
        warn_of_feds(reader->path, event);
        return true;
    }
    fail_within(error, "%s: event " EVENT_ID_FORMAT " cannot be carried in FRD and is left out",
                reader->path, EVENT_ID(event));
    error_report(error);
    output->incomplete = true;
    return true;
}

static bool save(const struct frd_file *file, const char *folder, struct error *error)
{
    char *path = file_make_folder(folder, error) ? frd_save(file, folder, error) : NULL;
    if (!path)
        return false;
    text_print(stdout, "%s: %zu event%s\n", path, COUNTED((size_t)file->event_count));
    free(path);
    return true;
}

static int run(const struct arguments *arguments)
{
    struct exported output = {0};
    struct error error;
    struct walk walk = {
        .visit = add_event, .context = &output, .excluded = option_text(arguments, "output")};
    for (size_t i = 0; i < arguments->operand_count; i++)
        walk_path(&walk, arguments->operands[i], &error);
    bool good = walk.event_count || walk.status || fail(&error, "no event was found");
    for (size_t i = 0; i < output.file_count; i++) {
        if (good && output.files[i].event_count)
            good = save(&output.files[i], option_text(arguments, "output"), &error);
        buffer_free(&output.files[i].bytes);
    }
    free(output.files);
    return !good ? error_report(&error) : output.incomplete ? EXIT_UNSUPPORTED : (int)walk.status;
}

static const struct command_option options[] = {
    OUTPUT_OPTION("where the files go"),
    {0},
};

const struct command export_command = {
    .name = "export",
    .operands = "CASE...",
    .summary = "Write cases as an FRD file under its stock name",
    .details = "There is one file for each run and lumisection, and none is overwritten.",
    .example = "quench export reproducer.case -o replay",
    .options = options,
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .run = run,
};
