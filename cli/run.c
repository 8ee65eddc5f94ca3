#include "cli/command.h"

#include "core/control.h"
#include "core/text.h"
#include "triage/program.h"

#include <stdlib.h>
#include <string.h>

// Bounds are how the virtual GPU finds memory at all, so only the step budget can be switched off.
static bool choose_checks(const char *list, struct program_settings *settings, struct error *error)
{
    char *copy = text_copy(list), *rest = copy;
    bool hang = !list, good = true;
    for (const char *name; good && (name = strsep(&rest, ","));) {
        if (strcmp(name, "all") == 0 || strcmp(name, "hang") == 0)
            hang = true;
        else if (strcmp(name, "none") != 0 && strcmp(name, "bounds") != 0)
            good = fail_unsupported(
                error, "--check: there is no check \"%s\"; there are bounds and hang", name);
    }
    free(copy);
    if (!hang)
        settings->step_budget = UINT64_MAX;
    return good;
}

static bool read_settings(const struct arguments *arguments, struct program_settings *settings,
                          struct error *error)
{
    *settings = (struct program_settings){.arguments = arguments->program};
    if (option_given(arguments, "inject") || option_given(arguments, "gpu"))
        return fail_unsupported(error, "--%s is not supported",
                                option_given(arguments, "gpu") ? "gpu" : "inject");
    if (!arguments->program)
        return fail(error, "run: name a program after --");
    if (!report_wants_text(arguments))
        return fail(error, "--json: standard output is the program's; name a file");
    return option_number(arguments, "schedule", 0, UINT64_MAX, &settings->schedule_seed, error) &&
           option_number(arguments, "step-budget", 1, UINT64_MAX, &settings->step_budget, error) &&
           option_number(arguments, "devices", 1, MAX_DEVICES, &settings->devices, error) &&
           choose_checks(option_text(arguments, "check"), settings, error);
}

static void print_launches(const struct journal *journal)
{
    const char *kernel, *separator = "quench: checked";
    json_t *count;
    json_object_foreach (journal->launches, kernel, count) {
        text_print(stderr, "%s %s (%lld launch%s)", separator, kernel, json_integer_value(count),
                   json_integer_value(count) == 1 ? "" : "es");
        separator = ",";
    }
    fputs("\n", stderr);
}

static int print_report(const struct program_run *run)
{
    const struct journal *journal = &run->journal;
    for (size_t i = 0; i < journal->finding_count; i++) {
        struct buffer text = {0};
        finding_describe(&journal->findings[i], &text);
        text_print(stderr, "quench: %s", buffer_text(&text));
        buffer_free(&text);
    }
    for (size_t i = 0; i < json_array_size(journal->unsupported); i++)
        text_print(stderr, "quench: %s\n",
                   json_string_value(json_array_get(journal->unsupported, i)));

    bool checked = json_object_size(journal->launches);
    if (checked)
        print_launches(journal);
    if (journal->finding_count)
        return EXIT_FINDINGS;
    if (json_array_size(journal->unsupported))
        return EXIT_UNSUPPORTED;
    fputs(checked ? "quench: nothing found\n"
                  : "quench: no kernel was checked. nvcc links its runtime statically unless told "
                    "otherwise: "
                    "build with -cudart shared -lineinfo\n",
          stderr);
    return checked ? run->status : EXIT_UNSUPPORTED;
}

static json_t *to_json(const struct program_run *run)
{
    const struct journal *journal = &run->journal;
    json_t *findings = json_array();
    for (size_t i = 0; i < journal->finding_count; i++)
        json_array_append_new(findings, finding_to_json(&journal->findings[i]));
    return json_pack("{so si sO sO sO}", "findings", findings, "program_status", run->status,
                     "launches", journal->launches, "unsupported", journal->unsupported, "headroom",
                     journal->headroom);
}

static int run(const struct arguments *arguments)
{
    struct program_settings settings;
    struct program_run result = {0};
    struct error error;
    bool done =
        read_settings(arguments, &settings, &error) && program_run(&settings, &result, &error);
    int status = done ? print_report(&result) : EXIT_CLEAN;
    if (!done || !report_json(arguments, to_json(&result), &error))
        status = error_report(&error);
    journal_free(&result.journal);
    return status;
}

static const struct command_option options[] = {
    {.name = "check", .value = "LIST", .help = "all (the default), none, or some of bounds, hang"},
    {.name = "schedule",
     .value = "S",
     .help = "shuffle and interleave threads by this seed; 0 does not"},
    {.name = "step-budget",
     .value = "N",
     .help = "loop iterations after which a block counts as hung (2^32)"},
    {.name = "devices", .value = "N", .help = "how many virtual GPUs the program sees (1)"},
    {.name = "inject", .value = "FAULT", .help = "not supported"},
    {.name = "gpu", .help = "not supported"},
    {.name = "json", .value = "FILE", .help = "write the report as JSON"},
    {0},
};

const struct command run_command = {
    .name = "run",
    .operands = "-- PROGRAM...",
    .summary = "Run a CUDA program on the virtual GPU, with checks",
    .details =
        "Build it with nvcc -cudart shared -lineinfo. With nothing found, the exit status is the\n"
        "program's. Failed assertions and bad addresses are reported whatever --check says.",
    .example = "quench run -- ./saxpy 1000",
    .options = options,
    .takes_program = true,
    .run = run,
};
