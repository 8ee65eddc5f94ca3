#include "cli/commands.h"
#include "core/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static const char description[] =
    "Quench runs the code that nvcc made for your kernels on a virtual GPU, which checks\n"
    "assertions, bounds, races, unset memory, barriers, hangs and the order of streams. It fuzzes\n"
    "that code under libFuzzer and AFL++, injects faults into it, and sorts crashes and crash "
    "logs\n"
    "into one bucket for each fault. A pipeline that reconstructs raw detector data comes with "
    "it.\n"
    "\n"
    "Options may stand before or after operands. A program's output goes through untouched, and\n"
    "Quench's own messages go to standard error.\n";

static const char *const variables[][2] = {
    {"QUENCH_CACHE", "Where compiled kernels are kept. The default is quench in XDG_CACHE_HOME, or "
                     "else in ~/.cache."},
    {"QUENCH_CLANG", "The clang that compiles them."},
    {"TMPDIR", "Where temporary files go."},
};

// Whole lines, in which nothing means anything to roff. `gap` stands for an empty one.
static void print_text(const char *text, const char *gap)
{
    static const char *const escapes[] = {
        ['-'] = "\\-", ['\\'] = "\\e", ['\''] = "\\(aq", ['~'] = "\\(ti", ['^'] = "\\(ha"};
    text += strspn(text, "\n");
    for (const char *next = text; *next; next++) {
        bool starts_line = next == text || next[-1] == '\n';
        unsigned char byte = (unsigned char)*next;
        if (starts_line && byte == '\n')
            fputs(gap, stdout);
        else if (byte < COUNT_OF(escapes) && escapes[byte])
            fputs(escapes[byte], stdout);
        else
            printf("%s%c", starts_line && byte == '.' ? "\\&" : "", byte);
    }
    if (!text_ends_with(text, "\n"))
        putchar('\n');
}

static void print_prose(const char *text)
{
    print_text(text, ".PP\n");
}

static void print_item(const char *tag, const char *text)
{
    printf(".TP\n.B\n");
    print_prose(tag);
    print_prose(text);
}

static void print_ending(const struct command *command)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    assert(stream);
    if (command->print_more_help)
        command->print_more_help(stream);
    fprintf(stream, "\nExample:\n  %s\n", command->example);
    fclose(stream);
    printf(".PP\n.EX\n");
    print_text(text, ".sp\n");
    printf(".EE\n");
    free(text);
}

static void print_option(const struct command_option *option)
{
    struct buffer form = {0};
    if (option->letter)
        buffer_print(&form, "-%c, ", option->letter);
    buffer_print(&form, "--%s%s%s", option->name, option->value ? " " : "", option->value ?: "");
    print_item(buffer_text(&form), option->help);
    buffer_free(&form);
}

static void print_command(const struct command *command)
{
    struct buffer text = {0};
    printf(".SS %s\n.B\n", command->name);
    command_add_usage(command, &text);
    buffer_print(&text, "\n\n%s.\n%s", command->summary, command->details ?: "");
    print_prose(buffer_text(&text));
    for (const struct command_option *option = command->options; option->name; option++)
        print_option(option);
    buffer_free(&text);
    print_ending(command);
}

static int run(const struct arguments *arguments)
{
    (void)arguments;
    printf(".TH QUENCH 1 \"\" \"quench " QUENCH_VERSION "\"\n"
           ".nh\n.ad l\n"
           ".SH NAME\nquench \\- " QUENCH_SUMMARY "\n"
           ".SH SYNOPSIS\n.B quench\n" QUENCH_USAGE "\n.br\n"
           ".B quench\n[COMMAND]\n.B \\-\\-help\n.br\n"
           ".B quench \\-\\-version\n"
           ".SH DESCRIPTION\n");
    print_prose(description);
    printf(".SH COMMANDS\n");
    for (const struct command *const *command = commands; *command; command++)
        print_command(*command);
    printf(".SH EXIT STATUS\n");
    for (size_t i = 0; i < COUNT_OF(exit_status_meanings); i++)
        printf(".TP\n.B %zu\n%s\n", i, exit_status_meanings[i]);
    printf(".SH ENVIRONMENT\n");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        print_item(variables[i][0], variables[i][1]);
    printf(".SH SEE ALSO\nThe whole manual starts at\n.I share/doc/quench/README.md\n"
           "in the folder where Quench is installed.\n");
    return EXIT_CLEAN;
}

static const struct command_option options[] = {{0}};

const struct command manual_command = {
    .name = "manual",
    .operands = "",
    .summary = "Print the manual page, as roff",
    .example = "quench manual | man -l -",
    .options = options,
    .run = run,
};
