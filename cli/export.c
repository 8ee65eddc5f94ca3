#include "cli/command.h"
#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/fed.h"
#include "corpus/frd.h"
#include "corpus/reader.h"
#include "corpus/tcds.h"

#include <stdlib.h>

// One file for each lumisection, since stock readers take run and lumisection from the name.
struct exported {
    struct frd_file *files;
    size_t file_count;
    bool incomplete; // some event cannot be carried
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

// For an event that frd_append took, whose ids are therefore in range.
static void warn_of_repeats(const char *path, const struct event *event)
{
    size_t counts[FED_MAX_ID] = {0};
    for (size_t i = 0; i < event->fed_count; i++)
        if (event->feds[i].block.size && ++counts[event->feds[i].id] == 2)
            text_print(stderr,
                       "quench: warning: %s: event " EVENT_ID_FORMAT
                       " repeats FED %u; stock readers keep only the first\n",
                       path, EVENT_ID(event), event->feds[i].id);
}

static void add_event(struct exported *output, const char *path, struct event *event)
{
    struct error error;
    tcds_ensure(event);
    if (frd_append(file_for(output, event), event, &error)) {
        warn_of_repeats(path, event);
        return;
    }
    fail_within(&error, "%s: event " EVENT_ID_FORMAT " cannot be carried in FRD and is left out",
                path, EVENT_ID(event));
    error_report(&error);
    output->incomplete = true;
}

static bool add_input(struct exported *output, const char *path, struct error *error)
{
    struct reader reader;
    struct event event;
    reader_open(&reader, path, error);
    if (!environment_is_default(&reader.environment))
        text_print(stderr, "quench: warning: %s: FRD has no place for schedule, fill or fusing\n",
                   path);
    while (reader_next(&reader, &event, error)) {
        reader_report_warning(&reader);
        add_event(output, path, &event);
        event_free(&event);
    }
    return reader_close(&reader);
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
    bool good = true;
    for (size_t i = 0; good && i < arguments->operand_count; i++)
        good = add_input(&output, arguments->operands[i], &error);
    good = good && (output.file_count || fail(&error, "no event was found"));
    for (size_t i = 0; i < output.file_count; i++) {
        if (good && output.files[i].event_count)
            good = save(&output.files[i], option_text(arguments, "output"), &error);
        buffer_free(&output.files[i].bytes);
    }
    free(output.files);
    return !good ? error_report(&error) : output.incomplete ? EXIT_UNSUPPORTED : EXIT_CLEAN;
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
