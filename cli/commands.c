#include "cli/commands.h"

#include <string.h>

#define X(name) extern const struct command name##_command;
#include "cli/commands.def"
#undef X

const struct command *const commands[] = {
#define X(name) &name##_command,
#include "cli/commands.def"
#undef X
    NULL};

const char *const exit_status_meanings[] = {
    [EXIT_CLEAN] = "nothing found",
    [EXIT_FINDINGS] = "errors or warnings found",
    [EXIT_BAD_INPUT] = "bad usage or input",
    [EXIT_UNSUPPORTED] = "something is missing or unsupported",
};

const struct command *commands_find(const char *name, struct error *error)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp(name, (*command)->name) == 0)
            return *command;
    fail(error, "unknown command \"%s\"; `quench --help` lists them", name);
    return NULL;
}
