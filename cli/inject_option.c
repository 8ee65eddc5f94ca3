#include "cli/inject_option.h"

#include "core/calls.h"
#include "core/line_file.h"

#include <stdlib.h>
#include <string.h>

#define FILE_LIMIT ((size_t)1 << 20)

struct injection {
    struct environment *environment;
    struct buffer words;
};

static bool add_words(struct injection *injection, const char *text, struct error *error)
{
    struct environment *environment = injection->environment;
    uint32_t known = environment->fault_count;
    bool good = environment_inject(environment, text, error);
    while (good && known < environment->fault_count)
        good = calls_check_fault(&environment->faults[known++], error);
    for (size_t length; (length = strcspn(text += strspn(text, WHITE_SPACE), WHITE_SPACE));
         text += length)
        buffer_print(&injection->words, "%s%.*s", injection->words.size ? " " : "", (int)length,
                     text);
    return good;
}

static bool add_line(void *injection, char *line, size_t number, struct error *error)
{
    (void)number;
    *strchrnul(line, '#') = 0;
    return add_words(injection, line, error);
}

static bool add_file(struct injection *injection, const char *path, struct error *error)
{
    size_t size_before = injection->words.size;
    return line_file_read(path, FILE_LIMIT, add_line, injection, error) &&
           (injection->words.size > size_before || fail(error, "%s: holds no fault", path));
}

bool inject_from_arguments(const struct arguments *arguments, struct environment *environment,
                           char **words, struct error *error)
{
    struct injection injection = {.environment = environment};
    bool good = true;
    const char *value;
    for (size_t i = 0; good && (value = option_text_at(arguments, "inject", i)); i++)
        good = *value == '@' ? add_file(&injection, value + 1, error)
                             : add_words(&injection, value, error);
    if (words)
        *words = injection.words.size ? buffer_take_text(&injection.words) : NULL;
    buffer_free(&injection.words);
    return good || fail_within(error, "--inject");
}
