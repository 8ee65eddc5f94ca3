#include "cli/command.h"
#include "cli/prerequisites.h"
#include "core/json.h"

static void print_result(const struct prerequisite *prerequisite, bool met, const char *detail)
{
    const char *word = met ? "ok" : prerequisite_is_required(prerequisite) ? "MISSING" : "optional";
    text_print(stdout, "%-9s %-18s %s\n", word, prerequisite->name, detail);
    if (!met)
        text_print(stdout, "%28s for %s\n%28s to get it: %s\n", "", prerequisite->purpose, "",
                   prerequisite->remedy);
    fflush(stdout);
}

// False if Quench cannot do without what is missing.
static bool examine(const struct prerequisite *prerequisite, bool prints, json_t *results)
{
    struct buffer found = {0};
    struct error error;
    bool met = prerequisite_check(prerequisite, &found, &error);
    bool required = prerequisite_is_required(prerequisite);
    const char *detail = met ? buffer_text(&found) : error.message;
    if (prints)
        print_result(prerequisite, met, detail);
    json_array_append_new(results, json_pack("{ss sb sb so ss ss?}", "name", prerequisite->name,
                                             "ok", met, "required", required, "detail",
                                             json_text(detail), "purpose", prerequisite->purpose,
                                             "remedy", met ? NULL : prerequisite->remedy));
    buffer_free(&found);
    return met || !required;
}

static int run(const struct arguments *arguments)
{
    bool prints = report_wants_text(arguments);
    json_t *results = json_array();
    size_t missing = 0;
    for (const struct prerequisite *next = prerequisites; next->name; next++)
        missing += !examine(next, prints, results);
    if (prints && missing)
        printf("\nQuench lacks %zu thing%s that it needs.\n", COUNTED(missing));
    else if (prints)
        printf("\nQuench " QUENCH_VERSION " is ready.\n");
    struct error error;
    json_t *document =
        json_pack("{ss sb so}", "quench", QUENCH_VERSION, "ready", !missing, "checks", results);
    if (!report_json(arguments, document, &error))
        return error_report(&error);
    return missing ? EXIT_UNSUPPORTED : EXIT_CLEAN;
}

static const struct command_option options[] = {JSON_OPTION, {0}};

const struct command doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "Say what is installed, what is missing, and how to get it",
    .details = "It also runs a small kernel. The status is 3 if something is missing that is not\n"
               "optional. It changes nothing but the cache of kernels.",
    .example = "quench doctor",
    .options = options,
    .run = run,
};
