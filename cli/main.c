#include "cli/commands.h"
#include "core/memory.h"

#include <stdio.h>
#include <string.h>

static void print_overview(FILE *stream)
{
    fputs("Usage: quench " QUENCH_USAGE "\n\n" QUENCH_SUMMARY ".\n\nCommands:\n", stream);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(stream, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\n`quench COMMAND --help` gives the options and an example.\n"
          "`quench --version` gives the version.\n\nExit status:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(exit_status_meanings); i++)
        fprintf(stream, "  %zu  %s\n", i, exit_status_meanings[i]);
    fputs("\nExample:\n  quench gen collisions -o seeds\n"
          "  quench fuzz hcal --defects all --corpus seeds -o night --time 1m\n",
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
    struct error error;
    const struct command *command = commands_find(*words, &error);
    if (!command)
        return error_report(&error);
    return invoke(command, help ? (const char *[]){"--help", NULL} : words + 1);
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
