#include "cli/command.h"

#include "core/control.h"
#include "core/json.h"
#include "core/text.h"
#include "triage/program.h"

#include <regex.h>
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

static bool check_pattern(const char *pattern, struct error *error)
{
    regex_t compiled;
    int code = regcomp(&compiled, pattern ? pattern : "", REG_EXTENDED | REG_NOSUB);
    if (code == 0) {
        regfree(&compiled);
        return true;
    }
    char cause[200];
    regerror(code, &compiled, cause, sizeof cause);
    return fail(error, "--kernels: \"%s\" is not an extended regular expression: %s", pattern,
                cause);
}

static bool read_settings(const struct arguments *arguments, struct program_settings *settings,
                          struct error *error)
{
    *settings = (struct program_settings){.arguments = arguments->program,
                                          .kernels = option_text(arguments, "kernels")};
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
           option_duration(arguments, "timeout", &settings->seconds, error) &&
           check_pattern(settings->kernels, error) &&
           choose_checks(option_text(arguments, "check"), settings, error);
}

static bool has(const json_t *kernel, const char *quality)
{
    return json_is_true(json_object_get(kernel, quality));
}

// One line for the kernels that were checked or not, or for those of them that lack a quality. The
// instances of a template stand under one name. False if there are none.
static bool print_kernels(const struct journal *journal, const char *heading, bool checked,
                          const char *lacking)
{
    json_t *launches = json_object(), *item;
    const char *name, *separator = "";
    json_object_foreach (journal->kernels, name, item) {
        const char *bare = json_get_text(item, "kernel");
        uint64_t sum = json_get_count(launches, bare) + json_get_count(item, "launches");
        if (has(item, "checked") == checked && !(lacking && has(item, lacking)))
            json_object_set_new(launches, bare, json_integer((json_int_t)sum));
    }
    struct buffer line = {0};
    json_object_foreach (launches, name, item) {
        buffer_print(&line, "%s %s", separator, name);
        if (!lacking)
            buffer_print(&line, " (%lld launch%s)", json_integer_value(item),
                         json_integer_value(item) == 1 ? "" : "es");
        else if ((uint64_t)json_integer_value(item) < json_get_count(journal->launches, name))
            buffer_print(&line, " (in %lld of its launches)", json_integer_value(item));
        separator = ",";
    }
    bool any = line.size;
    if (any)
        text_print(stderr, "quench: %s%s\n", heading, buffer_text(&line));
    buffer_free(&line);
    json_decref(launches);
    return any;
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

    bool checked = print_kernels(journal, "checked", true, NULL);
    print_kernels(journal, "without assertions (none written, or -DNDEBUG):", true, "assertions");
    print_kernels(journal, "without line information (add -lineinfo):", true, "line_information");
    bool left_out = print_kernels(journal, "not checked, because of --kernels:", false, NULL);
    if (run->timed_out)
        fputs("quench: the program was killed at its --timeout\n", stderr);
    if (journal->finding_count)
        return EXIT_FINDINGS;
    if (json_array_size(journal->unsupported))
        return EXIT_UNSUPPORTED;
    fputs(checked    ? "quench: nothing found\n"
          : left_out ? "quench: no kernel was checked: --kernels matches none that was launched\n"
                     : "quench: no kernel was checked, since none was launched on the virtual GPU. "
                       "The program may have fallen back on the CPU, or was not built with "
                       "-cudart shared\n",
          stderr);
    return checked ? run->status : EXIT_UNSUPPORTED;
}

static json_t *to_json(const struct program_run *run)
{
    const struct journal *journal = &run->journal;
    json_t *findings = json_array(), *kernels = json_array(), *kernel;
    const char *declaration;
    json_object_foreach (journal->kernels, declaration, kernel)
        json_array_append(kernels, kernel);
    for (size_t i = 0; i < journal->finding_count; i++)
        json_array_append_new(findings, finding_to_json(&journal->findings[i]));
    return json_pack("{so si sb so sO sO sO}", "findings", findings, "program_status", run->status,
                     "timed_out", run->timed_out, "kernels", kernels, "launches", journal->launches,
                     "unsupported", journal->unsupported, "headroom", journal->headroom);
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
    {.name = "kernels",
     .value = "REGEX",
     .help = "check only those that match; the others just run"},
    {.name = "timeout",
     .value = "TIME",
     .help = "kill the program after 90s, 5m or the like, as hung"},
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
