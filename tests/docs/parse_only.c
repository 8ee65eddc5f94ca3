// Takes a command line as quench does, with the same tables and the same parser, and runs nothing.
#include "cli/commands.h"

int main(int count, char **words)
{
    struct error error;
    struct arguments arguments = {0};
    const struct command *command = commands_find(count > 1 ? words[1] : "", &error);
    bool parsed =
        command && arguments_parse(command, (const char *const *)words + 2, &arguments, &error);
    arguments_free(&arguments);
    return parsed ? EXIT_CLEAN : error_report(&error);
}
