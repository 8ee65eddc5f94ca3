#include "cli/gpu_options.h"

#include "core/memory.h"
#include "triage/gpu/sanitizer.h"

#include <stdlib.h>
#include <string.h>

static bool is_given(const struct arguments *arguments, const char *name)
{
    for (const struct command_option *option = arguments->command->options; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option_given(arguments, name);
    return false;
}

bool placement_from_arguments(const struct arguments *arguments, struct placement *placement,
                              struct error *error)
{
    static const char *const virtual_only[] = {
        "check",   "schedule", "schedules", "fill",   "fusing",  "step-budget", "devices",
        "kernels", "coverage", "oracle",    "serial", "explain", "frd",         "thorough"};
    static const char *const gpu_only[] = {"watchdog", "sanitizer"};
    *placement = (struct placement){0};
    if (!option_given(arguments, "gpu")) {
        for (size_t i = 0; i < COUNT_OF(gpu_only); i++)
            if (is_given(arguments, gpu_only[i]))
                return fail(error, "--%s needs --gpu", gpu_only[i]);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(virtual_only); i++)
        if (is_given(arguments, virtual_only[i]))
            return fail_unsupported(error, "--%s is not supported with --gpu", virtual_only[i]);
    placement->venue = chip_venue_wanted();
    if (is_given(arguments, "sanitizer")) {
        unsigned tool;
        if (!option_choice(arguments, "sanitizer", sanitizer_tools, SANITIZER_TOOL_COUNT, &tool,
                           error))
            return false;
        placement->sanitizer = sanitizer_tools[tool];
    }
    return option_duration(arguments, "watchdog", &placement->watchdog, error);
}

bool placement_admits(const struct placement *placement, const struct environment *injected,
                      struct error *error)
{
    if (placement->venue == VENUE_VIRTUAL)
        return true;
    bool good = injected->fill == FILL_ZERO ||
                fail_unsupported(error, "--inject: a fill needs the virtual GPU");
    for (uint32_t i = 0; good && i < injected->fault_count; i++) {
        char *text = fault_text(&injected->faults[i]);
        good = fault_level(&injected->faults[i]) == LEVEL_CALL ||
               fail_unsupported(error, "--inject: the fault %s needs the virtual GPU", text);
        free(text);
    }
    return good;
}

bool placement_check(const struct placement *placement, struct error *error)
{
    return placement->venue == VENUE_VIRTUAL || (chip_find(placement->venue, error) &&
                                                 (!placement->sanitizer || sanitizer_check(error)));
}
