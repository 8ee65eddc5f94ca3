#include "campaign/status.h"
#include "cli/command.h"

static int run(const struct arguments *arguments)
{
    struct status status;
    struct error error;
    bool good = status_read(&status, arguments->operands[0], NULL, &(struct policy){0}, &error) &&
                report_json(arguments, status_to_json(&status), &error);
    if (good && report_wants_text(arguments))
        status_print(&status, stdout);
    status_free(&status);
    return good ? EXIT_CLEAN : error_report(&error);
}

static const struct command_option options[] = {JSON_OPTION, {0}};

const struct command status_command = {
    .name = "status",
    .operands = "CAMPAIGN",
    .summary = "Show a campaign's progress, coverage and buckets",
    .example = "quench status night",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
