// Options from a file, for a command that has SETTINGS_OPTION. Each line is `NAME = VALUE`, with
// the name of a long option, or `target` for the operand.
#pragma once

#include "cli/command.h"
#include "core/file.h"

#define SETTINGS_OPTION                                                                            \
    {                                                                                              \
        .name = "config", .value = "FILE", .help = "take options from here, as lines NAME = VALUE" \
    }

// Says whether the values in the arguments are good.
typedef bool settings_check(const struct arguments *arguments, struct error *error);

struct settings_file {
    struct arguments arguments; // those of the command line, and what the file adds to them
    struct path_list texts;
};

// `check` sees each line alone, so that an error can name it. Free the file whatever the result,
// and before `given`.
bool settings_file_read(struct settings_file *file, const struct arguments *given,
                        settings_check *check, struct error *error);
void settings_file_free(struct settings_file *file);
