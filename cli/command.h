// A subcommand of quench. Each lives in a file of its name, which defines NAME_command and is
// listed in commands.def. Parsing, --help, the manual page and the completions all come from this
// one description.
#pragma once

#include "core/file.h"
#include "core/text.h"

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

struct command_option {
    const char *name;  // without the dashes
    const char *value; // how --help calls its value; NULL for a flag
    const char *help;
    const char *const *choices; // what a shell offers in place of the names of files
    unsigned choice_count;
    char letter; // the short form, or 0
    bool required;
    bool repeatable; // read it with option_text_at
};

#define CHOICES(names, count) .choices = (names), .choice_count = (count)

// Every command has it.
extern const struct command_option help_option;

#define JSON_OPTION                                                                                \
    {                                                                                              \
        .name = "json", .value = "FILE", .help = "write the report as JSON; - for standard output" \
    }

#define OUTPUT_OPTION(purpose)                                                               \
    {                                                                                        \
        .name = "output", .value = "DIR", .help = (purpose), .letter = 'o', .required = true \
    }

#define COLLECTION_OPTION                                                                          \
    {                                                                                              \
        .name = "collection", .value = "LABEL", .help = "the raw collection to read in ROOT files" \
    }

#define ANY_NUMBER SIZE_MAX

struct arguments;

struct command {
    const char *name;
    const char *operands; // for the usage line: "TARGET FILE..."
    const char *summary;  // one line, with no full stop
    const char *details;  // more lines for --help, or NULL
    const char *example;  // a whole command line

    const struct command_option *options; // ends with a row of {0}
    size_t min_operands;
    size_t max_operands;
    bool takes_program; // what follows -- is a program and its arguments, not more operands

    // Adds to --help what only a table elsewhere knows; or NULL.
    void (*print_more_help)(FILE *stream);

    // Appends what a shell offers as the first operand, where `operands` does not tell; or NULL.
    void (*list_operands)(struct path_list *words);

    // Returns the exit status.
    int (*run)(const struct arguments *arguments);
};

struct arguments {
    const struct command *command;
    const char **values;            // one for each option; read them with the functions below
    struct repetition *repetitions; // the values after the first
    size_t repetition_count;
    const char **operands;
    size_t operand_count;
    const char *const *program; // ends with NULL; itself NULL if nothing follows --
    bool wants_help;
};

// `words` follow the command's name and end with NULL. Free the arguments whatever the result.
bool arguments_parse(const struct command *command, const char *const *words,
                     struct arguments *arguments, struct error *error);
void arguments_free(struct arguments *arguments);

// The value of the option `name`, or NULL if it was not given.
const char *option_text(const struct arguments *arguments, const char *name);

// The value that it was given at that turn, from 0; or NULL.
const char *option_text_at(const struct arguments *arguments, const char *name, size_t index);

bool option_given(const struct arguments *arguments, const char *name);

// Each leaves the result alone if the option was not given, so put the default there first.
bool option_number(const struct arguments *arguments, const char *name, uint64_t low, uint64_t high,
                   uint64_t *number, struct error *error);
bool option_real(const struct arguments *arguments, const char *name, double low, double high,
                 double *real, struct error *error);
bool option_choice(const struct arguments *arguments, const char *name, const char *const *choices,
                   unsigned count, unsigned *choice, struct error *error);

// "90", "90s", "5m", "1.5h", "2d" or "1h30m", as a positive number of seconds.
bool option_duration(const struct arguments *arguments, const char *name, double *seconds,
                     struct error *error);

// "500M", "1.5G" or "2GiB", in powers of 1024 from K to T, as a positive number of bytes.
bool option_size(const struct arguments *arguments, const char *name, uint64_t *bytes,
                 struct error *error);

// Appends the words of a command, which spaces part and quotes hold together. Nothing is expanded.
bool option_words(const struct arguments *arguments, const char *name, struct path_list *words,
                  struct error *error);

// False under `--json -`, when standard output holds the document and nothing else.
bool report_wants_text(const struct arguments *arguments);

// Writes `document` where --json says, if it was given, and takes the reference.
bool report_json(const struct arguments *arguments, json_t *document, struct error *error);

// Appends "quench NAME [OPTION...] ...".
void command_add_usage(const struct command *command, struct buffer *text);

void command_print_help(const struct command *command);
