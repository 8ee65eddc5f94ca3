#include "triage/defects.h"
#include "cli/command.h"
#include "core/json.h"

static void print_defect(const json_t *defect, bool with_targets)
{
    const char *restores = json_get_text(defect, "restores");
    const char *thread = json_get_text(defect, "thread");
    text_print(stdout, "%s (%s)", json_get_text(defect, "name"), json_get_text(defect, "basis"));
    const json_t *targets = json_object_get(defect, "targets");
    for (size_t i = 0; with_targets && i < json_array_size(targets); i++)
        text_print(stdout, "%s%s", i ? ", " : " in ",
                   json_string_value(json_array_get(targets, i)));
    putchar('\n');
    if (restores)
        text_print(stdout, "    %s\n", restores);
    if (thread)
        text_print(stdout, "    %s\n", thread);
}

static bool ask(const char *name, json_t *defects, struct error *error)
{
    struct target target;
    bool done =
        target_choose(&target, name, NULL, NULL, error) && defects_ask(&target, defects, error);
    target_free(&target);
    return done;
}

static bool ask_bundled(json_t *defects, struct error *error)
{
    struct path_list names = {0};
    bool done = target_list_bundled(&names, error);
    for (size_t i = 0; done && i < names.count; i++)
        done = ask(names.paths[i], defects, error);
    path_list_free(&names);
    return done;
}

static int run(const struct arguments *arguments)
{
    struct error error;
    const char *name = arguments->operand_count ? arguments->operands[0] : NULL;
    json_t *defects = json_array();
    bool done = (name ? ask(name, defects, &error) : ask_bundled(defects, &error)) &&
                report_json(arguments, json_pack("{sO}", "defects", defects), &error);
    if (done && report_wants_text(arguments)) {
        for (size_t i = 0; i < json_array_size(defects); i++)
            print_defect(json_array_get(defects, i), !name);
        if (!json_array_size(defects))
            puts("The target lists no defects.");
    }
    json_decref(defects);
    return done ? EXIT_CLEAN : error_report(&error);
}

static const struct command_option options[] = {JSON_OPTION, {0}};

const struct command defects_command = {
    .name = "defects",
    .operands = "[TARGET]",
    .summary = "List the real incidents that --defects can put back into a target",
    .details =
        "Without TARGET, those of every bundled one. A defect is modelled if the incident's\n"
        "cause or trigger is not known, and otherwise established.\n",
    .example = "quench defects hcal",
    .options = options,
    .max_operands = 1,
    .run = run,
};
