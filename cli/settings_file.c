#include "cli/settings_file.h"

#include "core/line_file.h"
#include "core/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define FILE_LIMIT ((size_t)1 << 20)
#define OPERAND_KEY "target"

struct reader {
    struct settings_file *file;
    settings_check *check;
    size_t option_count;
    size_t *lines; // where each option stands, and then the operand; or 0
};

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = strchr(text, 0); end > text && isspace((unsigned char)end[-1]);)
        *--end = 0;
    return text;
}

// A # that opens a word outside quotes starts a comment.
static void cut_comment(char *line)
{
    char quote = 0;
    for (char *next = line; *next; next++) {
        bool opens_word = next == line || isspace((unsigned char)next[-1]) || next[-1] == '=';
        if (*next == quote) {
            quote = 0;
        } else if (!quote && opens_word && (*next == '"' || *next == '\'')) {
            quote = *next;
        } else if (!quote && opens_word && *next == '#') {
            *next = 0;
            return;
        }
    }
}

static char *unquote(char *value)
{
    char *last = strchr(value, 0) - 1;
    if ((*value != '"' && *value != '\'') || strchr(value + 1, *value) != last)
        return value;
    *last = 0;
    return value + 1;
}

static bool check_alone(const struct reader *reader, size_t index, const char *value,
                        struct error *error)
{
    struct arguments alone = {.command = reader->file->arguments.command,
                              .values = memory_allocate(reader->option_count, sizeof(char *))};
    alone.values[index] = value;
    bool good = reader->check(&alone, error);
    free(alone.values);
    return good;
}

static bool take_value(struct reader *reader, size_t index, const char *value, struct error *error)
{
    struct arguments *arguments = &reader->file->arguments;
    const struct command_option *option = &arguments->command->options[index];
    if (!option->name) {
        if (!arguments->operand_count && !arguments->program)
            arguments->operands[arguments->operand_count++] = value;
        return true;
    }
    if (!option->value && strcmp(value, "true") != 0 && strcmp(value, "false") != 0)
        return fail(error, "%s is true or false, not \"%s\"", option->name, value);
    if (!option->value)
        value = *value == 't' ? "" : NULL;
    if (!arguments->values[index])
        arguments->values[index] = value;
    return check_alone(reader, index, value, error);
}

static bool take_line(void *context, char *line, size_t number, struct error *error)
{
    struct reader *reader = context;
    cut_comment(line);
    char *value = line, *key = trim(strsep(&value, "="));
    if (!value)
        return !*key || fail(error, "expected NAME = VALUE, not \"%s\"", key);
    const struct command *command = reader->file->arguments.command;
    size_t index = 0;
    while (index < reader->option_count && strcmp(command->options[index].name, key) != 0)
        index++;
    if ((index == reader->option_count && strcmp(key, OPERAND_KEY) != 0) || !strcmp(key, "config"))
        return fail(error,
                    "unknown setting \"%s\"; use " OPERAND_KEY " or the name of an option "
                    "of `quench %s --help`, without the dashes before it",
                    key, command->name);
    if (reader->lines[index])
        return fail(error, "%s is set on line %zu already", key, reader->lines[index]);
    reader->lines[index] = number;
    struct path_list *texts = &reader->file->texts;
    path_list_add(texts, "%s", unquote(trim(value)));
    value = texts->paths[texts->count - 1];
    return *value ? take_value(reader, index, value, error) : fail(error, "%s needs a value", key);
}

bool settings_file_read(struct settings_file *file, const struct arguments *given,
                        settings_check *check, struct error *error)
{
    struct reader reader = {.file = file, .check = check};
    while (given->command->options[reader.option_count].name)
        reader.option_count++;
    *file = (struct settings_file){.arguments = *given};
    file->arguments.values = memory_copy(given->values, reader.option_count * sizeof(char *));
    file->arguments.operands = memory_allocate(given->operand_count + 1, sizeof(char *));
    for (size_t i = 0; i < given->operand_count; i++)
        file->arguments.operands[i] = given->operands[i];

    const char *path = option_text(given, "config");
    reader.lines = memory_allocate(reader.option_count + 1, sizeof *reader.lines);
    bool good = !path || line_file_read(path, FILE_LIMIT, take_line, &reader, error);
    free(reader.lines);
    return good;
}

void settings_file_free(struct settings_file *file)
{
    free(file->arguments.values);
    free(file->arguments.operands);
    path_list_free(&file->texts);
}
