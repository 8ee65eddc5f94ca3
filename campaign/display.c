#include "campaign/display.h"

#include "core/memory.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LIVE_SECONDS 0.5
#define RATE_SECONDS 5

// Plain lines grow rarer with time, so that a night's log stays short.
#define PLAIN_SECONDS_LEAST 10
#define PLAIN_SECONDS_MOST 600
#define PLAIN_SHARE 0.1

static bool live_line_stands;

// 0 if standard error is no terminal on which a line can be drawn again.
static int terminal_width(void)
{
    struct winsize size;
    const char *terminal = getenv("TERM");
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || (terminal && !strcmp(terminal, "dumb")))
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

void display_clear(void)
{
    if (live_line_stands)
        fputs("\r\033[K", stderr);
    live_line_stands = false;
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
    buffer_free(&text);
}

void display_progress(const struct progress *progress, size_t bucket_count)
{
    static struct progress first, shown, sample, next_sample;
    if (first.seconds == 0)
        first = shown = sample = next_sample = *progress;

    int width = terminal_width();
    double pause = MAX((progress->seconds - first.seconds) * PLAIN_SHARE, PLAIN_SECONDS_LEAST);
    if (progress->seconds - shown.seconds < (width ? LIVE_SECONDS : MIN(pause, PLAIN_SECONDS_MOST)))
        return;
    if (progress->seconds - next_sample.seconds >= RATE_SECONDS) {
        sample = next_sample;
        next_sample = *progress;
    }
    shown = *progress;

    double rate =
        (double)(progress->executions - sample.executions) / (progress->seconds - sample.seconds);
    char *line = text_format("[%s] executions %" PRIu64 " (%.0f/s), corpus %" PRIu64
                             ", edges %" PRIu64 ", buckets %zu",
                             clock_text(progress->seconds).text, progress->executions, rate,
                             progress->corpus, progress->edges, bucket_count);
    if (width)
        fprintf(stderr, "\r%.*s\033[K", width - 1, line);
    else
        fprintf(stderr, "%s\n", line);
    live_line_stands = width > 0;
    free(line);
}
