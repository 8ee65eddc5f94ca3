// Runs a program as a user would, and keeps what it said.
#pragma once

#define QUENCH_PROGRAM BUILD_FOLDER "/bin/quench"

// The texts last until the test program ends.
struct outcome {
    int status; // the exit status, or 128 plus the signal
    const char *output;
    const char *errors;
};

// Both lists end with NULL; `environment` is as in core/process.h, or NULL. The test fails if the
// program cannot be started or takes ten minutes.
struct outcome run_program(const char *const *arguments, const char *const *environment);

#define RUN(...) run_program((const char *const[]){__VA_ARGS__, NULL}, NULL)
#define QUENCH(...) RUN((QUENCH_PROGRAM), __VA_ARGS__)

// Shows both texts if the status is another. Gives the outcome back.
#define assert_status(outcome, status) check_status(outcome, status, __FILE__, __LINE__)
struct outcome check_status(struct outcome outcome, int status, const char *file, int line);
