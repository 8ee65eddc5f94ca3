#include "cli/environment_options.h"

bool environment_from_arguments(const struct arguments *arguments, struct environment *environment,
                                struct error *error)
{
    unsigned fill = environment->fill, fusing = environment->fusing;
    bool good =
        option_number(arguments, "schedule", 0, UINT64_MAX, &environment->schedule_seed, error) &&
        option_choice(arguments, "fill", fill_names, FILL_COUNT, &fill, error) &&
        option_choice(arguments, "fusing", fusing_names, FUSING_COUNT, &fusing, error);
    if (option_given(arguments, "schedule"))
        environment->scheduler_version = environment->schedule_seed ? SCHEDULER_VERSION : 0;
    environment->fill = fill;
    environment->fusing = fusing;
    return good;
}
