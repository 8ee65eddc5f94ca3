// Strings, and the one way in which text from an input may reach a terminal or a JSON document.
#pragma once

#include "core/error.h"

#include <stdint.h>
#include <stdio.h>

// The two arguments for a format such as "%zu file%s".
#define COUNTED(count) (count), (count) == 1 ? "" : "s"

// New strings, to free(). text_copy passes NULL through.
char *text_copy(const char *text);
char *text_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

// A copy in which each byte that is not printable UTF-8, a tab or a newline reads \xNN.
char *text_printable(const char *text);

// fprintf through text_printable, so that no input can send escape sequences to a terminal.
void text_print(FILE *stream, const char *format, ...) PRINTF_LIKE(2);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

// Whether it starts with http:// or https://, and has no space or control character.
bool text_is_web_address(const char *text);

// True if all of `text` is a decimal number that fits.
bool text_to_number(const char *text, uint64_t *number);
