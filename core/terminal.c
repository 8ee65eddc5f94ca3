#include "core/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool line_stands;

// 0 if standard error is no terminal on which a line can be drawn again.
static int terminal_width(void)
{
    struct winsize size;
    const char *terminal = getenv("TERM");
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || (terminal && !strcmp(terminal, "dumb")))
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

bool terminal_is_live(void)
{
    return terminal_width() > 0;
}

void terminal_draw(const char *line)
{
    int width = terminal_width();
    if (width)
        fprintf(stderr, "\r%.*s\033[K", width - 1, line);
    else
        fprintf(stderr, "%s\n", line);
    line_stands = width > 0;
}

void terminal_clear(void)
{
    if (line_stands)
        fputs("\r\033[K", stderr);
    line_stands = false;
}
