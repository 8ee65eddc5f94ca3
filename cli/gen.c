#include "cli/command.h"
#include "core/file.h"
#include "core/text.h"
#include "corpus/case.h"
#include "corpus/copy_plan.h"
#include "corpus/simulator/simulate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_COUNT 10
#define MAX_COUNT 1000000
#define COPY_PLANS "copy-plans"

struct series {
    const struct scenario *scenario; // NULL for copy plans
    struct simulation_settings settings;
    uint64_t seed;
    uint64_t count;
};

static bool fail_scenario(const char *name, struct error *error)
{
    struct buffer list = {0};
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
        buffer_print(&list, "%s%s", list.size ? ", " : "", scenario->name);
    fail(error, "unknown scenario \"%s\"; there are %s, " COPY_PLANS, name, buffer_text(&list));
    buffer_free(&list);
    return false;
}

static bool read_series(const struct arguments *arguments, struct series *series,
                        struct error *error)
{
    *series = (struct series){.scenario = scenario_find(arguments->operands[0]),
                              .settings = DEFAULT_SIMULATION_SETTINGS,
                              .seed = 1,
                              .count = DEFAULT_COUNT};
    if (!series->scenario && strcmp(arguments->operands[0], COPY_PLANS) != 0)
        return fail_scenario(arguments->operands[0], error);
    if (option_given(arguments, "occupancy") && !(series->scenario && series->scenario->laser))
        return fail(error, "--occupancy does not apply to %s", arguments->operands[0]);
    return option_number(arguments, "count", 1, MAX_COUNT, &series->count, error) &&
           option_number(arguments, "seed", 0, UINT64_MAX, &series->seed, error) &&
           option_real(arguments, "occupancy", 0, 1, &series->settings.occupancy, error);
}

// The name holds every setting, so that several series can share a folder.
static char *case_path(const char *folder, const struct series *series, uint64_t number)
{
    struct buffer path = {0};
    buffer_print(&path, "%s/%s", folder, series->scenario->name);
    if (series->scenario->laser)
        buffer_print(&path, "-%g", series->settings.occupancy);
    buffer_print(&path, "-seed%" PRIu64 "-%04" PRIu64 ".case", series->seed, number);
    return buffer_take_text(&path);
}

static bool write_case(const char *folder, const struct series *series, uint64_t number,
                       struct error *error)
{
    struct event event;
    simulate(series->scenario, &series->settings, series->seed, number, &event, NULL);
    char *path = case_path(folder, series, number);
    bool good = case_write(path, &(struct fuzz_case){.events = &event, .event_count = 1}, error);
    free(path);
    event_free(&event);
    return good;
}

static bool write_plan(const char *folder, const struct series *series, uint64_t number,
                       struct error *error)
{
    struct buffer plan = {0};
    copy_plan_generate(series->seed, number, &plan);
    char *path = text_format("%s/seed%" PRIu64 "-%04" PRIu64 ".plan", folder, series->seed, number);
    bool good = file_write(path, plan.bytes, plan.size, error);
    free(path);
    buffer_free(&plan);
    return good;
}

static bool write_series(const char *folder, const struct series *series, struct error *error)
{
    bool good = file_make_folder(folder, error);
    for (uint64_t number = 1; good && number <= series->count; number++)
        good = (series->scenario ? write_case : write_plan)(folder, series, number, error);
    return good;
}

static int run(const struct arguments *arguments)
{
    const char *folder = option_text(arguments, "output");
    struct series series;
    struct error error;
    if (!read_series(arguments, &series, &error) || !write_series(folder, &series, &error))
        return error_report(&error);
    text_print(stdout, "%" PRIu64 " %s%s in %s\n", series.count, series.scenario ? "case" : "plan",
               series.count == 1 ? "" : "s", folder);
    return EXIT_CLEAN;
}

static void print_scenarios(FILE *stream)
{
    fprintf(stream, "\nScenarios:\n");
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
        fprintf(stream, "  %-16s %s\n", scenario->name, scenario->description);
    fprintf(stream, "  %-16s %s\n", COPY_PLANS, "no cases, but inputs of the dma target");
}

static void list_scenarios(struct path_list *names)
{
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
        path_list_add(names, "%s", scenario->name);
    path_list_add(names, COPY_PLANS);
}

static const struct command_option options[] = {
    OUTPUT_OPTION("where the cases go"),
    {.name = "count", .value = "N", .help = "how many, of one event each (default 10)"},
    {.name = "seed", .value = "S", .help = "the same seed gives the same cases (default 1)"},
    {.name = "occupancy",
     .value = "SHARE",
     .help = "of the barrel in hcal-saturated, 0 to 1 (default 0.9)"},
    {0},
};

const struct command gen_command = {
    .name = "gen",
    .operands = "SCENARIO",
    .summary = "Simulate cases",
    .example = "quench gen collisions -o corpus --count 20",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .print_more_help = print_scenarios,
    .list_operands = list_scenarios,
    .run = run,
};
