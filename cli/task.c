#include "campaign/batch/task.h"
#include "cli/command.h"
#include "core/interrupt.h"

static int run(const struct arguments *arguments)
{
    struct submission submission = {0};
    struct error error;
    uint64_t number, index;
    interrupt_catch();
    bool good = (arguments->program || fail(&error, "task: the words for fuzz follow --")) &&
                option_number(arguments, "submission", 1, UINT32_MAX, &number, &error) &&
                submission_read(&submission, arguments->operands[0], number, &error) &&
                option_number(arguments, "index", 0, submission.tasks - 1, &index, &error);
    int status = good ? task_run(&submission, index, arguments->program) : error_report(&error);
    submission_free(&submission);
    return status;
}

static const struct command_option options[] = {
    {.name = "submission", .value = "N", .help = "its folder in CAMPAIGN/batch", .required = true},
    {.name = "index", .value = "N", .help = "of the task, from 0", .required = true},
    {0},
};

const struct command task_command = {
    .name = "task",
    .operands = "CAMPAIGN -- WORD...",
    .summary = "Run one task on its node, as the scripts of submit do",
    .details =
        "The words go to fuzz. The status is 0 once the task's time is used up, whatever it\n"
        "has found.",
    .example = "quench task night --submission 1 --index 17 -- pipeline",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .takes_program = true,
    .run = run,
};
