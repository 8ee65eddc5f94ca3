// A failure on its way to the user. A function that can fail returns false (or NULL) and fills
// the caller's struct error; only a command prints it. Our own bugs assert instead.
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

// The exit statuses of every command and target.
enum exit_status {
    EXIT_CLEAN = 0,
    EXIT_FINDINGS = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_UNSUPPORTED = 3,
};

struct error {
    enum exit_status status;
    char message[1024];
};

// Each sets the message and returns false, so that a caller can write `return fail(...)`.
bool fail(struct error *error, const char *format, ...) PRINTF_LIKE(2);
bool fail_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
bool fail_unsupported(struct error *error, const char *format, ...) PRINTF_LIKE(2);

// Puts "place: " before the message that a callee left. Returns false.
bool fail_within(struct error *error, const char *format, ...) PRINTF_LIKE(2);

// Prints "quench: message" to standard error and returns the status to exit with.
int error_report(const struct error *error);
