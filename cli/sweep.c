#include "triage/sweep/sweep.h"
#include "cli/environment_options.h"
#include "cli/target_options.h"
#include "core/control.h"
#include "core/interrupt.h"
#include "core/json.h"
#include "core/memory.h"

#include <inttypes.h>
#include <string.h>

// For each outcome at a site: how often, and the first fault that led to it.
static void print_outcome(const json_t *site, enum sweep_outcome outcome)
{
    const json_t *trials = json_object_get(site, "trials"), *first = NULL;
    size_t count = 0;
    for (size_t i = json_array_size(trials); i--;) {
        const json_t *trial = json_array_get(trials, i);
        if (strcmp(json_get_text(trial, "outcome"), sweep_outcome_names[outcome]) == 0) {
            first = trial;
            count++;
        }
    }
    if (first)
        text_print(stderr, "    %-12s %2zu  --inject %s\n", sweep_outcome_names[outcome], count,
                   json_get_text(first, "inject"));
    if (first && outcome != SWEEP_HANDLED && json_get_text(first, "detail"))
        text_print(stderr, "%21s%s\n", "", json_get_text(first, "detail"));
}

static void print_site(const json_t *site)
{
    uint64_t calls = json_get_count(site, "calls"), left = json_get_count(site, "calls_left_out");
    static const char *last_input = "";
    const char *input = json_get_text(site, "input") ?: "";
    if (strcmp(input, last_input) != 0)
        text_print(stderr, "quench: sweeping %s\n", input);
    last_input = input;
    text_print(stderr, "%s", json_get_text(site, "site"));
    if (left)
        fprintf(stderr, "; %" PRIu64 " of its %" PRIu64 " calls", calls - left, calls);
    fputc('\n', stderr);
    for (enum sweep_outcome outcome = 0; outcome < SWEEP_OUTCOME_COUNT; outcome++)
        print_outcome(site, outcome);
}

static void print_summary(const struct sweep *sweep)
{
    uint64_t runs = 0;
    struct buffer counts = {0};
    for (enum sweep_outcome outcome = 0; outcome < SWEEP_OUTCOME_COUNT; outcome++) {
        runs += sweep->outcomes[outcome];
        if (sweep->outcomes[outcome])
            buffer_print(&counts, "%s %" PRIu64 " %s", counts.size ? "," : ":",
                         sweep->outcomes[outcome], sweep_outcome_names[outcome]);
    }
    fprintf(stderr, "quench: %" PRIu64 " call%s at %zu site%s, %" PRIu64 " run%s%s\n",
            COUNTED(sweep->calls), COUNTED(json_array_size(sweep->sites)), COUNTED(runs),
            buffer_text(&counts));
    buffer_free(&counts);
    if (sweep->calls_left_out)
        fprintf(stderr, "quench: left out: %" PRIu64 " call%s in loops; see --per-site\n",
                COUNTED(sweep->calls_left_out));
    if (sweep->runs_left_out)
        fprintf(stderr, "quench: left out: %" PRIu64 " run%s like those that had hung\n",
                COUNTED(sweep->runs_left_out));
    for (size_t i = 0; i < json_array_size(sweep->remarks); i++)
        text_print(stderr, "quench: %s\n", json_string_value(json_array_get(sweep->remarks, i)));
}

// Those that the policy shows. It sets `fails` if one calls for EXIT_FINDINGS.
static json_t *tell_findings(const struct sweep *sweep, struct policy *policy, bool *fails)
{
    json_t *shown = json_array();
    for (size_t i = 0; i < sweep->finding_count; i++) {
        const struct finding *finding = &sweep->findings[i];
        if (!policy_admit(policy, finding))
            continue;
        *fails |= policy_fails(policy, finding);
        json_array_append_new(shown, finding_to_json(finding));
        struct buffer text = {0};
        finding_describe(finding, &text);
        text_print(stderr, "quench: %s    signature %s\n", buffer_text(&text), finding->signature);
        buffer_free(&text);
    }
    return shown;
}

static json_t *printed_json(const struct sweep *sweep, json_t *findings, bool complete)
{
    json_t *outcomes = json_object();
    for (enum sweep_outcome outcome = 0; outcome < SWEEP_OUTCOME_COUNT; outcome++)
        json_object_set_new(outcomes, sweep_outcome_names[outcome],
                            json_integer((json_int_t)sweep->outcomes[outcome]));
    return json_pack("{so so sO sI sI sI sO sb}", "findings", findings, "outcomes", outcomes,
                     "sites", sweep->sites, "calls", (json_int_t)sweep->calls, "calls_left_out",
                     (json_int_t)sweep->calls_left_out, "runs_left_out",
                     (json_int_t)sweep->runs_left_out, "remarks", sweep->remarks, "complete",
                     complete);
}

// What was seen before a `stop` is reported all the same.
static int report(const struct arguments *arguments, const struct sweep *sweep,
                  struct policy *policy, const struct error *stop)
{
    bool fails = false;
    json_t *document = printed_json(sweep, tell_findings(sweep, policy, &fails), !stop);
    print_summary(sweep);
    policy_print(policy, "quench: ", stderr);
    if (sweep->placement.venue != VENUE_VIRTUAL)
        chip_print_scope(&sweep->placement, "quench: ", stderr);
    policy_add_json(policy, chip_report(sweep->placement.venue, document));
    int status = stop                              ? error_report(stop)
                 : sweep->outcomes[SWEEP_UNJUDGED] ? EXIT_UNSUPPORTED
                                                   : EXIT_CLEAN;
    struct error error;
    if (!report_json(arguments, document, &error))
        return error_report(&error);
    return fails ? EXIT_FINDINGS : status;
}

static bool adjust(void *arguments, struct environment *environment, struct error *error)
{
    return environment_from_arguments(arguments, environment, error);
}

static bool sweep_named_target(const struct arguments *arguments, struct sweep *sweep,
                               const struct program_settings *settings, struct error *error)
{
    struct target target;
    if (settings->devices)
        return fail(error, "--devices is for a program; a target says how many it needs");
    if (arguments->operand_count < 2)
        return fail(error, "sweep: name a program after --, or a target and its inputs");
    bool done = target_choose(&target, arguments->operands[0], option_text(arguments, "defects"),
                              option_text(arguments, "conditions"), error);
    target.placement = settings->placement;
    target.checks = settings->checks;
    target.input_seconds = settings->seconds;
    interrupt_catch();
    done = done && sweep_target(sweep, &target, adjust, (void *)arguments, arguments->operands + 1,
                                arguments->operand_count - 1, error);
    target_free(&target);
    return done;
}

static bool sweep_subject(const struct arguments *arguments, struct sweep *sweep,
                          struct error *error)
{
    struct program_settings settings = {.arguments = arguments->program, .checks = USUAL_CHECKS};
    settings.placement = sweep->placement;
    if (!report_wants_text(arguments))
        return fail(error, "--json: name a file");
    if (!option_number(arguments, "per-site", 1, UINT64_MAX, &sweep->calls_per_site, error) ||
        !option_number(arguments, "devices", 1, MAX_DEVICES, &settings.devices, error) ||
        !option_duration(arguments, "timeout", &settings.seconds, error) ||
        !checks_from_arguments(arguments, &settings.checks, error) ||
        !environment_from_arguments(arguments, &settings.environment, error))
        return false;
    settings.checks |= CHECK_BIT(CHECK_LEAK);
    if (!arguments->program)
        return sweep_named_target(arguments, sweep, &settings, error);
    if (arguments->operand_count || option_given(arguments, "defects") ||
        option_given(arguments, "conditions"))
        return fail(error, "a program takes no target, inputs, --defects or --conditions");
    return sweep_program(sweep, &settings, error);
}

static bool has_swept(const struct sweep *sweep, struct error *error)
{
    if (json_array_size(sweep->sites) || sweep->finding_count)
        return true;
    return sweep->only ? fail(error, "--inject: a sweep of this has no such fault")
                       : fail_unsupported(error, "no CUDA call was made that could fail");
}

static int run(const struct arguments *arguments)
{
    struct fault only;
    const char *inject = option_text(arguments, "inject");
    struct sweep sweep = {.calls_per_site = DEFAULT_CALLS_PER_SITE,
                          .only = inject ? &only : NULL,
                          .tell = print_site,
                          .sites = json_array(),
                          .remarks = json_array()};
    struct policy policy = {0};
    struct error error;
    bool done = policy_from_arguments(arguments, &policy, &error) &&
                (!inject || fault_parse(inject, &only, &error)) &&
                placement_from_arguments(arguments, &sweep.placement, &error) &&
                placement_check(&sweep.placement, &error) &&
                sweep_subject(arguments, &sweep, &error) && has_swept(&sweep, &error);
    int status = json_array_size(sweep.sites) || sweep.finding_count
                     ? report(arguments, &sweep, &policy, done ? NULL : &error)
                     : error_report(&error);
    policy_free(&policy);
    sweep_free(&sweep);
    return status;
}

static const struct command_option options[] = {
    {.name = "per-site", .value = "N", .help = "how many calls of one site are failed (3)"},
    {.name = "inject", .value = "FAULT", .help = "repeat only this one of the sweep's runs"},
    {.name = "timeout", .value = "TIME", .help = "a run hangs after this (5s and 10 clean runs)"},
    CHECK_OPTION,
    POLICY_OPTIONS,
    ENVIRONMENT_OPTIONS,
    {.name = "devices", .value = "N", .help = "how many virtual GPUs a program sees (1)"},
    {.name = "defects", .value = "LIST", .help = "switch these on in a target; or all"},
    {.name = "conditions", .value = "DIR", .help = "a target's cabling and electronics maps"},
    GPU_OPTIONS,
    {.name = "json", .value = "FILE", .help = "write the report as JSON"},
    {0},
};

const struct command sweep_command = {
    .name = "sweep",
    .operands = "-- PROGRAM... | TARGET FILE...",
    .summary = "Fail each CUDA call in turn, and sort what comes of it",
    .details = "Each call fails once, from then on, and with a sticky error. A crash, a hang, a\n"
               "leak and a wrong result with no error are findings. A program is run many times,\n"
               "with no input, and its output is compared and not shown.\n",
    .example = "quench sweep -- ./saxpy 1000",
    .options = options,
    .max_operands = ANY_NUMBER,
    .takes_program = true,
    .print_more_help = checks_print_help,
    .run = run,
};
