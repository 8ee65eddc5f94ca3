#include "cli/command.h"

#include <stdio.h>
#include <string.h>

#define X(name) extern const struct command name##_command;
#include "cli/commands.def"
#undef X

static const struct command *const commands[] = {
#define X(name) &name##_command,
#include "cli/commands.def"
#undef X
    NULL};

static void print_overview(FILE *stream)
{
    fputs("Usage: quench COMMAND [OPTION...] [OPERAND...]\n\n"
          "Fuzz CUDA programs, with or without a GPU, and sort their crashes into faults.\n\n"
          "Commands:\n",
          stream);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(stream, "  %-8s %s\n", (*command)->name, (*command)->summary);
    fputs("\n`quench COMMAND --help` gives the options and an example.\n"
          "`quench --version` gives the version.\n\n"
          "Exit status: 0 nothing found; 1 errors or warnings found; 2 bad usage or input;\n"
          "3 something is missing or unsupported.\n",
          stream);
}

static int invoke(const struct command *command, const char *const *words)
{
    struct arguments arguments;
    struct error error;
    int status = EXIT_CLEAN;
    if (!arguments_parse(command, words, &arguments, &error)) {
        fail_within(&error, "%s", command->name);
        status = error_report(&error);
        fprintf(stderr, "Try `quench %s --help`.\n", command->name);
    } else if (arguments.wants_help) {
        command_print_help(command);
    } else {
        status = command->run(&arguments);
    }
    arguments_free(&arguments);
    return status;
}

static int dispatch(const char *const *words)
{
    if (!*words) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    if (strcmp(*words, "--version") == 0) {
        puts("quench " QUENCH_VERSION);
        return EXIT_CLEAN;
    }
    bool help = !strcmp(*words, "help") || !strcmp(*words, "--help") || !strcmp(*words, "-h");
    if (help && !*++words) {
        print_overview(stdout);
        return EXIT_CLEAN;
    }
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp(*words, (*command)->name) == 0)
            return invoke(*command, help ? (const char *[]){"--help", NULL} : words + 1);

    struct error error;
    fail(&error, "unknown command \"%s\"; `quench --help` lists them", *words);
    return error_report(&error);
}

int main(int count, char **words)
{
    int status = dispatch((const char *const *)words + (count > 0));
    // A report that a full disk swallowed must not pass for a clean one.
    if (fflush(stdout) != 0 || ferror(stdout)) {
        struct error error;
        fail(&error, "standard output: cannot write");
        return error_report(&error);
    }
    return status;
}
