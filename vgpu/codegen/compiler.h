// The C compiler that turns a translation into a shared library: clang, or $QUENCH_CLANG.
#pragma once

#include "core/buffer.h"
#include "core/process.h"

// The names, in the compiler's folder, of what it reads and what it makes.
#define COMPILER_SOURCE "kernel.c"
#define COMPILER_LIBRARY "kernel.so"

// The machines that are to run it: this one; or any, with a C library of any age, whose processor
// has at least this level. Levels are named, not -march=native, so that like machines can share.
enum aim { AIM_HERE, AIM_BASELINE, AIM_AVX2 };

enum aim compiler_own_level(void);

// Appends what tells one machine's compiled kernels from another's.
void compiler_describe(enum aim aim, struct buffer *text);

// It writes nowhere but in `folder`, and the program that we are part of never learns of it.
bool compiler_start(const char *folder, const struct buffer *source, enum aim aim,
                    struct process *process, struct error *error);

// Waits for its end. An error quotes what it said.
bool compiler_finish(const char *folder, struct process *process, struct error *error);
