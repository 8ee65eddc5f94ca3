#include "tests/support/program.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/process.h"
#include "tests/support/testing.h"

#include <stdio.h>

#define TIME_LIMIT 600

static char **texts;
static size_t text_count;

static const char *keep_content(const char *path)
{
    struct buffer content = {0};
    struct error error;
    assert_done(file_read(path, SIZE_MAX, &content, &error), &error);
    return *APPEND(texts, text_count) = buffer_take_text(&content);
}

struct outcome run_program(const char *const *arguments, const char *const *environment)
{
    struct process_settings settings = {.arguments = arguments,
                                        .environment = environment,
                                        .input = "/dev/null",
                                        .output = scratch_path(".output"),
                                        .errors = scratch_path(".errors"),
                                        .own_group = true};
    struct process process;
    struct error error;
    assert_done(process_run(&settings, TIME_LIMIT, &process, &error), &error);
    if (process.timed_out)
        fail_msg("%s did not end:\n%s", arguments[0], keep_content(settings.errors));
    return (struct outcome){process.status, keep_content(settings.output),
                            keep_content(settings.errors)};
}

struct outcome check_status(struct outcome outcome, int status, const char *file, int line)
{
    if (outcome.status != status) {
        fprintf(stderr, "%s%s", outcome.output, outcome.errors);
        print_error("the exit status is %d, not %d\n", outcome.status, status);
        _fail(file, line);
    }
    return outcome;
}
