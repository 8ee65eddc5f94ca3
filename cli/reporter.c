#include "cli/reporter.h"

#include "core/json.h"
#include "core/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SCHEDULES 1000000

bool reporter_open(struct reporter *reporter, const struct arguments *arguments, FILE *text,
                   const char *prefix, struct error *error)
{
    *reporter = (struct reporter){.arguments = arguments,
                                  .text = text,
                                  .prefix = prefix,
                                  .names_fusing = option_given(arguments, "fusing"),
                                  .findings = json_array(),
                                  .printed = json_object()};
    return policy_from_arguments(arguments, &reporter->policy, error) &&
           option_number(arguments, "schedules", 0, MAX_SCHEDULES, &reporter->schedules, error);
}

void reporter_close(struct reporter *reporter)
{
    policy_free(&reporter->policy);
    json_decref(reporter->findings);
    json_decref(reporter->printed);
    *reporter = (struct reporter){0};
}

static void add_kept_options(const struct arguments *arguments, struct buffer *command)
{
    static const char *const dropped[] = {"schedule", "schedules", "fill", "fusing",
                                          "explain",  "json",      "jobs", "output"};
    for (const struct command_option *option = arguments->command->options; option->name;
         option++) {
        const char *value = option_text(arguments, option->name);
        for (size_t i = 0; i < COUNT_OF(dropped); i++)
            value = strcmp(option->name, dropped[i]) == 0 ? NULL : value;
        if (value)
            buffer_print(command, " --%s", option->name);
        if (value && option->value)
            buffer_add_word(command, value);
    }
}

// The user's own command, for one input and in the environment of the observation.
static char *replay_command(const struct reporter *reporter, const struct observation *observation)
{
    const struct arguments *arguments = reporter->arguments;
    const struct finding *finding = &observation->finding;
    struct buffer command = {0};
    buffer_add_word(&command, program_invocation_name);
    buffer_add_word(&command, arguments->command->name);
    add_kept_options(arguments, &command);
    // With no warning to ask for it, no second run would be there to compare with.
    buffer_print(&command, "%s --schedule %" PRIu64 " --fill %s",
                 finding->kind == KIND_MISMATCH ? " --schedules 1" : "",
                 observation->environment.schedule_seed, fill_names[observation->environment.fill]);
    // An input may have a fusing of its own, and the oracle tries the others.
    if (observation->environment.fusing != FUSING_LEFT || reporter->names_fusing)
        buffer_print(&command, " --fusing %s", fusing_names[observation->environment.fusing]);
    if (!arguments->program)
        buffer_add_word(&command, arguments->operands[0]);
    if (finding->input) {
        char *path = text_format("%s%s", *finding->input == '-' ? "./" : "", finding->input);
        buffer_add_word(&command, path);
        free(path);
    }
    buffer_print(&command, "%s", arguments->program ? " --" : "");
    for (const char *const *word = arguments->program; word && *word; word++)
        buffer_add_word(&command, *word);
    return buffer_take_text(&command);
}

// A race may stand in every one of a thousand events.
static bool is_repeat(struct reporter *reporter, const struct finding *finding)
{
    if (finding->severity == SEVERITY_ERROR && !reporter->sums_up)
        return false;
    char *key = text_format("%s %s", severity_names[finding->severity], finding->signature);
    bool repeat = json_object_get(reporter->printed, key);
    json_object_set_new_nocheck(reporter->printed, key, json_true());
    free(key);
    reporter->repeats += repeat;
    return repeat;
}

static void print(const struct reporter *reporter, const struct observation *observation,
                  const char *replay)
{
    struct buffer text = {0};
    finding_describe(&observation->finding, &text);
    proof_describe(&observation->proof, &text);
    explanation_describe(&observation->explanation, &text);
    buffer_print(&text, "    signature %s\n", observation->finding.signature);
    if (replay)
        buffer_print(&text, "    replay: %s\n", replay);
    // Without a prefix, an empty line parts the findings.
    text_print(reporter->text, "%s%s%s", reporter->prefix, buffer_text(&text),
               *reporter->prefix ? "" : "\n");
    fflush(reporter->text);
    buffer_free(&text);
}

bool reporter_tell(struct reporter *reporter, const struct experiment *experiment)
{
    bool fails = false;
    for (size_t i = 0; i < experiment->observation_count; i++) {
        const struct observation *observation = &experiment->observations[i];
        if (!policy_admit(&reporter->policy, &observation->finding))
            continue;
        fails |= policy_fails(&reporter->policy, &observation->finding);
        char *replay = observation->varied ? replay_command(reporter, observation) : NULL;
        json_t *json = finding_to_json(&observation->finding);
        json_object_set_new(json, "proof", proof_to_json(&observation->proof));
        json_object_set_new(json, "explanation", explanation_to_json(&observation->explanation));
        json_object_set_new(json, "replay", json_text(replay));
        json_array_append_new(reporter->findings, json);
        if (reporter->text && !is_repeat(reporter, &observation->finding))
            print(reporter, observation, replay);
        free(replay);
    }
    reporter->trials += experiment->runs;
    reporter->erratic |= experiment->erratic;
    return fails;
}

void reporter_print_scope(const struct reporter *reporter, check_set checks)
{
    const char *prefix = reporter->prefix;
    FILE *text = reporter->text;
    if (reporter->repeats)
        fprintf(text, "%snot printed again: %" PRIu64 " more sighting%s in other inputs\n", prefix,
                COUNTED(reporter->repeats));
    if (reporter->trials || reporter->schedules)
        fprintf(text, "%sexperiments: %" PRIu64 " more run%s, in other environments\n", prefix,
                COUNTED(reporter->trials));
    if (reporter->erratic)
        fprintf(text,
                "%san experiment was given up: two runs in one environment ended differently\n",
                prefix);
    policy_print(&reporter->policy, prefix, text);
    if (reporter->placement.venue == VENUE_VIRTUAL)
        checks_print(checks, prefix, text);
    else
        chip_print_scope(&reporter->placement, prefix, text);
}

json_t *reporter_add_json(const struct reporter *reporter, check_set checks, json_t *document)
{
    json_object_update_new(document,
                           json_pack("{sO so sI sb}", "findings", reporter->findings, "checks",
                                     checks_to_json(checks), "trials", (json_int_t)reporter->trials,
                                     "erratic", reporter->erratic));
    json_object_set_new(document, "sanitizer", json_text(reporter->placement.sanitizer));
    policy_add_json(&reporter->policy, document);
    return chip_report(reporter->placement.venue, document);
}
