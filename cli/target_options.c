#include "cli/target_options.h"

bool target_from_arguments(const struct arguments *arguments, struct target *target,
                           struct error *error)
{
    *target = (struct target){0};
    if (option_given(arguments, "gpu"))
        return fail_unsupported(error, "--gpu is not supported yet: only the virtual GPU is");
    if (option_given(arguments, "frd"))
        return fail_unsupported(error, "--frd is not supported yet");
    if (arguments->program)
        return fail_unsupported(error, "-- PROGRAM @@ is not supported yet: name a bundled target");
    if (!arguments->operand_count)
        return fail(error, "%s: name a target", arguments->command->name);
    return target_choose(target, arguments->operands[0], option_text(arguments, "defects"),
                         option_text(arguments, "conditions"), error) &&
           option_duration(arguments, "timeout", &target->input_seconds, error);
}
