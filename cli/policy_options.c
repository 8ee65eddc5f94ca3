#include "cli/policy_options.h"

bool checks_from_arguments(const struct arguments *arguments, check_set *checks,
                           struct error *error)
{
    const char *list = option_text(arguments, "check");
    return !list || checks_parse(list, checks, error) || fail_within(error, "--check");
}

void checks_print_help(FILE *stream)
{
    struct buffer text = {0};
    checks_describe(USUAL_CHECKS, &text);
    size_t usual = text.size;
    checks_describe(~(check_set)USUAL_CHECKS, &text);
    fprintf(stream, "\nChecks:\n  all is %.*s\n", (int)usual, buffer_text(&text));
    if (text.size > usual)
        fprintf(stream, "  beside it, name any of %s\n", buffer_text(&text) + usual);
    buffer_free(&text);
}

bool policy_from_arguments(const struct arguments *arguments, struct policy *policy,
                           struct error *error)
{
    unsigned least = SEVERITY_WARNING;
    const char *path = option_text(arguments, "suppress");
    *policy = (struct policy){.shows_notes = option_given(arguments, "notes")};
    bool good = option_choice(arguments, "fail-on", severity_names, SEVERITY_NOTE, &least, error);
    policy->passes_warnings = least == SEVERITY_ERROR;
    return good && (!path || policy_read_suppressions(policy, path, error));
}
