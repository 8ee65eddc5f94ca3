#include "campaign/display.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/terminal.h"
#include "core/text.h"
#include "core/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Plain lines grow rarer with time, so that a night's log stays short.
#define PLAIN_SECONDS_LEAST 10
#define PLAIN_SECONDS_MOST 600
#define PLAIN_SHARE 0.1

#define LOG_LIMIT ((size_t)256 << 10)

static char *log_path;

void display_keep_log(const char *path)
{
    free(log_path);
    log_path = text_copy(path);
}

bool display_bound_log(const char *path, struct error *error)
{
    if (file_size(path) <= LOG_LIMIT)
        return true;
    char *old = text_format("%s.old", path), *tail = file_read_tail(path, LOG_LIMIT);
    bool done = file_write(old, tail, strlen(tail), error) &&
                (truncate(path, 0) == 0 || fail_errno(error, "%s: cannot cut", path));
    free(tail);
    free(old);
    return done;
}

// A full disk shows soon enough elsewhere.
void display_log(const char *text)
{
    if (!log_path)
        return;
    json_t *date = json_now();
    char *printable = text_printable(text);
    char *line = text_format("%s %s\n", json_string_value(date), printable);
    struct error ignored;
    display_bound_log(log_path, &ignored);
    file_append(log_path, line, strlen(line), &ignored);
    free(line);
    free(printable);
    json_decref(date);
}

void display_clear(void)
{
    terminal_clear();
}

void display_line(const char *format, ...)
{
    struct buffer text = {0};
    va_list list;
    va_start(list, format);
    buffer_print_list(&text, format, list);
    va_end(list);
    display_clear();
    text_print(stderr, "%s\n", buffer_text(&text));
    display_log(buffer_text(&text));
    buffer_free(&text);
}

void display_progress(const struct progress *progress, size_t bucket_count, uint64_t disk_bytes)
{
    static double first, logged;
    if (first == 0)
        first = logged = progress->seconds;
    char *line =
        text_format("[%s] executions %" PRIu64 " (%.0f/s), corpus %" PRIu64 ", edges %" PRIu64
                    ", buckets %zu, disk %s",
                    clock_text(progress->seconds).text, progress->executions, progress->rate,
                    progress->corpus, progress->edges, bucket_count, size_text(disk_bytes).text);
    bool live = terminal_is_live();
    if (live)
        terminal_draw(line);

    double pause = MAX((progress->seconds - first) * PLAIN_SHARE, PLAIN_SECONDS_LEAST);
    if (progress->seconds - logged >= MIN(pause, PLAIN_SECONDS_MOST)) {
        logged = progress->seconds;
        if (!live)
            fprintf(stderr, "%s\n", line);
        display_log(line);
    }
    free(line);
}
