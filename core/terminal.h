// One line at the foot of standard error that is drawn again and again, for progress.
#pragma once

#include <stdbool.h>

// Whether standard error is a terminal that can do so.
bool terminal_is_live(void);

// Replaces the line, cut to the terminal's width. Elsewhere it prints a plain line.
void terminal_draw(const char *line);

// Removes it, before something else is printed.
void terminal_clear(void);
