#include "cli/command.h"

#include "core/buffer.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct repetition {
    const char *name, *value;
};

const struct command_option help_option = {.name = "help", .help = "show this help", .letter = 'h'};

static size_t count_options(const struct command *command)
{
    size_t count = 0;
    while (command->options[count].name)
        count++;
    return count;
}

static const struct command_option *find_option(const struct command *command, const char *name,
                                                size_t length)
{
    for (const struct command_option *option = command->options; option->name; option++)
        if (strlen(option->name) == length && strncmp(option->name, name, length) == 0)
            return option;
    return NULL;
}

// The option that `word` names, and the value joined to it as in --name=value or -ovalue.
static const struct command_option *match_option(const struct command *command, const char *word,
                                                 const char **joined)
{
    if (word[1] == '-') {
        const char *end = strchrnul(word, '=');
        *joined = *end ? end + 1 : NULL;
        return find_option(command, word + 2, (size_t)(end - word - 2));
    }
    *joined = word[2] ? word + 2 : NULL;
    for (const struct command_option *option = command->options; option->name; option++)
        if (option->letter == word[1])
            return option;
    return NULL;
}

// Takes the option at **next, and moves on to its value if that is a word of its own.
static bool take_option(struct arguments *arguments, const char *const **next, struct error *error)
{
    const char *word = **next, *value;
    const struct command_option *option = match_option(arguments->command, word, &value);
    if (!option)
        return fail(error, "unknown option %s", word);
    if (!option->value && value)
        return fail(error, "--%s takes no value", option->name);
    if (option->value && !value && (*next)[1] && !text_starts_with((*next)[1], "--"))
        value = *++*next;
    if (option->value && (!value || !*value))
        return fail(error, "--%s needs a value (%s)", option->name, option->value);

    const char **slot = &arguments->values[option - arguments->command->options];
    if (*slot && !option->repeatable)
        return fail(error, "--%s is given twice", option->name);
    if (*slot)
        *APPEND(arguments->repetitions, arguments->repetition_count) =
            (struct repetition){option->name, value};
    else
        *slot = value ? value : "";
    return true;
}

static bool check_complete(const struct arguments *arguments, struct error *error)
{
    const struct command *command = arguments->command;
    if (arguments->operand_count < command->min_operands)
        return fail(error, "expected %s", command->operands);
    if (arguments->operand_count > command->max_operands)
        return fail(error, "unexpected operand \"%s\"%s",
                    arguments->operands[command->max_operands],
                    command->takes_program ? "; a program follows --" : "");
    for (const struct command_option *option = command->options; option->name; option++)
        if (option->required && !option_given(arguments, option->name))
            return fail(error, "--%s %s is required", option->name, option->value);
    return true;
}

bool arguments_parse(const struct command *command, const char *const *words,
                     struct arguments *arguments, struct error *error)
{
    *arguments = (struct arguments){
        .command = command, .values = memory_allocate(count_options(command), sizeof(char *))};
    bool options_ended = false;
    for (const char *const *next = words; *next; next++) {
        const char *word = *next;
        if (options_ended || word[0] != '-' || !word[1]) {
            *APPEND(arguments->operands, arguments->operand_count) = word;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            arguments->wants_help = true;
            return true;
        } else if (strcmp(word, "--") != 0) {
            if (!take_option(arguments, &next, error))
                return false;
        } else if (command->takes_program) {
            arguments->program = next[1] ? next + 1 : NULL;
            break;
        } else {
            options_ended = true;
        }
    }
    return check_complete(arguments, error);
}

void arguments_free(struct arguments *arguments)
{
    free(arguments->values);
    free(arguments->repetitions);
    free(arguments->operands);
    *arguments = (struct arguments){0};
}

const char *option_text(const struct arguments *arguments, const char *name)
{
    const struct command_option *option = find_option(arguments->command, name, strlen(name));
    assert(option);
    return arguments->values[option - arguments->command->options];
}

const char *option_text_at(const struct arguments *arguments, const char *name, size_t index)
{
    if (!index)
        return option_text(arguments, name);
    for (size_t i = 0; i < arguments->repetition_count; i++)
        if (strcmp(arguments->repetitions[i].name, name) == 0 && --index == 0)
            return arguments->repetitions[i].value;
    return NULL;
}

bool option_given(const struct arguments *arguments, const char *name)
{
    return option_text(arguments, name) != NULL;
}

bool option_number(const struct arguments *arguments, const char *name, uint64_t low, uint64_t high,
                   uint64_t *number, struct error *error)
{
    const char *text = option_text(arguments, name);
    if (!text || (text_to_number(text, number) && *number >= low && *number <= high))
        return true;
    return fail(error, "--%s: \"%s\" is not a whole number from %" PRIu64 " to %" PRIu64, name,
                text, low, high);
}

// Reads digits with an optional point, but none of strtod's signs, exponents and infinities.
static bool take_decimal(const char **text, double *value)
{
    size_t length = strspn(*text, "0123456789.");
    char *end;
    *value = strtod(*text, &end);
    *text += length;
    return length && end == *text;
}

bool option_real(const struct arguments *arguments, const char *name, double low, double high,
                 double *real, struct error *error)
{
    const char *text = option_text(arguments, name), *rest = text;
    if (!text || (take_decimal(&rest, real) && !*rest && *real >= low && *real <= high))
        return true;
    return fail(error, "--%s: \"%s\" is not a number from %g to %g", name, text, low, high);
}

bool option_choice(const struct arguments *arguments, const char *name, const char *const *choices,
                   unsigned count, unsigned *choice, struct error *error)
{
    const char *text = option_text(arguments, name);
    if (!text)
        return true;
    for (unsigned i = 0; i < count; i++) {
        if (strcmp(text, choices[i]) == 0) {
            *choice = i;
            return true;
        }
    }
    struct buffer list = {0};
    for (unsigned i = 0; i < count; i++)
        buffer_print(&list, "%s%s", i ? ", " : "", choices[i]);
    fail(error, "--%s: \"%s\" is not one of %s", name, text, buffer_text(&list));
    buffer_free(&list);
    return false;
}

static bool parse_duration(const char *text, double *seconds)
{
    static const char units[] = "smhd";
    static const double unit_seconds[] = {1, 60, 3600, 86400}, longest = 3650 * 86400.0;
    *seconds = 0;
    for (const char *next = text; *next;) {
        bool first = next == text;
        double count;
        if (!take_decimal(&next, &count))
            return false;
        // Only a number that stands alone may lack its unit: "1h30" could mean two things.
        const char *unit = *next ? strchr(units, *next++) : first ? units : NULL;
        if (!unit)
            return false;
        *seconds += count * unit_seconds[unit - units];
    }
    return *seconds > 0 && *seconds <= longest;
}

bool option_duration(const struct arguments *arguments, const char *name, double *seconds,
                     struct error *error)
{
    const char *text = option_text(arguments, name);
    return !text || parse_duration(text, seconds) ||
           fail(error, "--%s: \"%s\" is not a duration such as 90s, 5m or 1h30m", name, text);
}

bool option_size(const struct arguments *arguments, const char *name, uint64_t *bytes,
                 struct error *error)
{
    static const char units[] = "KMGT";
    const char *text = option_text(arguments, name), *rest = text;
    if (!text)
        return true;
    double count;
    const char *unit = take_decimal(&rest, &count) && *rest
                           ? strchr(units, toupper((unsigned char)*rest++))
                           : NULL;
    count = unit ? ldexp(count, 10 * (int)(unit - units + 1)) : 0;
    if (count < 1 || count > 0x1p60 ||
        (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0))
        return fail(error, "--%s: \"%s\" is not a size such as 500M or 2G", name, text);
    *bytes = (uint64_t)count;
    return true;
}

bool option_words(const struct arguments *arguments, const char *name, struct path_list *words,
                  struct error *error)
{
    const char *next = option_text(arguments, name);
    char quote = 0;
    while (next && *(next += strspn(next, " \t"))) {
        struct buffer word = {0};
        for (; *next && (quote || !strchr(" \t", *next)); next++) {
            if (*next == quote)
                quote = 0;
            else if (!quote && (*next == '"' || *next == '\''))
                quote = *next;
            else
                buffer_append(&word, next, 1);
        }
        path_list_add(words, "%s", buffer_text(&word));
        buffer_free(&word);
    }
    return !quote || fail(error, "--%s: a quote is not closed", name);
}

bool report_wants_text(const struct arguments *arguments)
{
    const char *path = option_text(arguments, "json");
    return !path || strcmp(path, "-") != 0;
}

bool report_json(const struct arguments *arguments, json_t *document, struct error *error)
{
    const char *path = option_text(arguments, "json");
    bool done = !path || json_write(document, path, error);
    json_decref(document);
    return done;
}

static void print_option(const struct command_option *option)
{
    char letter[] = {'-', option->letter, ',', 0};
    char *form = text_format("--%s %s", option->name, option->value ? option->value : "");
    printf("  %3s %-20s %s\n", option->letter ? letter : "", form, option->help);
    free(form);
}

void command_add_usage(const struct command *command, struct buffer *text)
{
    buffer_print(text, "quench %s%s", command->name, command->options->name ? " [OPTION...]" : "");
    for (const struct command_option *option = command->options; option->name; option++) {
        if (option->required && option->letter)
            buffer_print(text, " -%c %s", option->letter, option->value);
        else if (option->required)
            buffer_print(text, " --%s %s", option->name, option->value);
    }
    buffer_print(text, "%s%s", *command->operands ? " " : "", command->operands);
}

void command_print_help(const struct command *command)
{
    struct buffer usage = {0};
    command_add_usage(command, &usage);
    printf("Usage: %s\n\n%s.\n", buffer_text(&usage), command->summary);
    buffer_free(&usage);
    if (command->details)
        printf("%s%s", command->details, text_ends_with(command->details, "\n") ? "" : "\n");
    printf("\nOptions:\n");
    for (const struct command_option *option = command->options; option->name; option++)
        print_option(option);
    print_option(&help_option);
    if (command->print_more_help)
        command->print_more_help(stdout);
    printf("\nExample:\n  %s\n", command->example);
}
