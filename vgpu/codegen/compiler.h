// The C compiler that turns a translation into a shared library: clang, or $QUENCH_CLANG.
#pragma once

#include "core/buffer.h"
#include "core/process.h"

// The names, in the compiler's folder, of what it reads and what it makes.
#define COMPILER_SOURCE "kernel.c"
#define COMPILER_LIBRARY "kernel.so"

// Appends what tells one machine's compiled kernels from another's.
void compiler_describe(struct buffer *text);

// It writes nowhere but in `folder`, and the program that we are part of never learns of it.
bool compiler_start(const char *folder, const struct buffer *source, struct process *process,
                    struct error *error);

// Waits for its end. An error quotes what it said.
bool compiler_finish(const char *folder, struct process *process, struct error *error);
