#include "cli/target_options.h"

static bool choose(const struct arguments *arguments, struct target *target, struct error *error)
{
    const char *defects = option_text(arguments, "defects");
    const char *conditions = option_text(arguments, "conditions");
    if (arguments->program && (defects || conditions))
        return fail(error, "a plain program takes neither --defects nor --conditions");
    if (arguments->program)
        return target_choose_program(target, arguments->program, error);
    if (!arguments->operand_count)
        return fail(error, "%s: name a target, or a program after --", arguments->command->name);
    return target_choose(target, arguments->operands[0], defects, conditions, error);
}

bool target_from_arguments(const struct arguments *arguments, struct target *target,
                           struct error *error)
{
    *target = (struct target){0};
    if (option_given(arguments, "gpu"))
        return fail_unsupported(error, "--gpu is not supported yet: only the virtual GPU is");
    if (option_given(arguments, "frd"))
        return fail_unsupported(error, "--frd is not supported yet");
    struct environment injected = {0};
    const char *serial = option_text(arguments, "serial");
    return choose(arguments, target, error) &&
           (!serial || target_choose_serial(target, serial, error)) &&
           inject_from_arguments(arguments, &injected, &target->inject, error) &&
           (!injected.capacity_shift || !arguments->program || fail(error, NO_CAPACITIES)) &&
           checks_from_arguments(arguments, &target->checks, error) &&
           option_duration(arguments, "timeout", &target->input_seconds, error);
}
