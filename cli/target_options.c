#include "cli/target_options.h"

#include "core/text.h"

static bool choose(const struct arguments *arguments, struct target *target, struct error *error)
{
    const char *defects = option_text(arguments, "defects");
    const char *conditions = option_text(arguments, "conditions");
    if (arguments->program && (defects || conditions))
        return fail(error, "a plain program takes neither --defects nor --conditions");
    if (arguments->program)
        return target_choose_program(target, arguments->program, error);
    if (option_given(arguments, "frd"))
        return fail(error, "--frd is for a program: end the command with -- PROGRAM " INPUT_MARK);
    if (!arguments->operand_count)
        return fail(error, "%s: name a target, or a program after --", arguments->command->name);
    return target_choose(target, arguments->operands[0], defects, conditions, error);
}

static bool choose_job(const struct arguments *arguments, struct target *target,
                       struct error *error)
{
    const char *pattern = option_text(arguments, "progress");
    if (!option_given(arguments, "frd"))
        return !pattern || fail(error, "--progress goes with --frd");
    if (option_given(arguments, "serial"))
        return fail_unsupported(error, "--serial is not supported with --frd");
    target->progress = text_copy(pattern ? pattern : DEFAULT_PROGRESS);
    struct progress_counter counter;
    bool good =
        progress_open(&counter, target->progress, error) || fail_within(error, "--progress");
    progress_close(&counter);
    return good;
}

bool target_from_arguments(const struct arguments *arguments, struct target *target,
                           struct error *error)
{
    *target = (struct target){0};
    struct environment injected = {0};
    const char *serial = option_text(arguments, "serial");
    if (!choose(arguments, target, error) ||
        !placement_from_arguments(arguments, &target->placement, error))
        return false;
    if (target->placement.venue != VENUE_VIRTUAL)
        target->checks = 0;
    return choose_job(arguments, target, error) &&
           (!serial || target_choose_serial(target, serial, error)) &&
           inject_from_arguments(arguments, &injected, &target->inject, error) &&
           placement_admits(&target->placement, &injected, error) &&
           (!injected.capacity_shift || !arguments->program || fail(error, NO_CAPACITIES)) &&
           checks_from_arguments(arguments, &target->checks, error) &&
           option_duration(arguments, "timeout", &target->input_seconds, error);
}
