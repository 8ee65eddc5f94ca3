#include "vgpu/codegen/compiler.h"

#include "core/file.h"
#include "core/text.h"

#include <stdlib.h>

#define LOG_NAME "log"
#define LOG_LIMIT 600

// In place of the C library, so that no symbol gets a version. A bundle has hundreds of kernels,
// and no room to pad each to whole pages.
#define STOCK_LINKING "-Wl,-z,noseparate-code"

static const char *compiler_name(void)
{
    const char *name = getenv("QUENCH_CLANG");
    return name && *name ? name : "clang";
}

enum aim compiler_own_level(void)
{
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
    return has_avx2 ? AIM_AVX2 : AIM_BASELINE;
}

static const char *processor_flag(enum aim aim)
{
    enum aim level = aim == AIM_HERE ? compiler_own_level() : aim;
    return level == AIM_AVX2 ? "-march=x86-64-v3" : "-mtune=generic";
}

void compiler_describe(enum aim aim, struct buffer *text)
{
    buffer_print(text, "%s %s %d ", compiler_name(), processor_flag(aim), aim);
}

bool compiler_start(const char *folder, const struct buffer *source, enum aim aim,
                    struct process *process, struct error *error)
{
    char *input = path_join(folder, COMPILER_SOURCE), *output = path_join(folder, COMPILER_LIBRARY);
    char *log = path_join(folder, LOG_NAME), *temporary = text_format("TMPDIR=%s", folder);
    const char *const arguments[] = {compiler_name(),
                                     "-std=gnu17",
                                     "-O2",
                                     processor_flag(aim),
                                     "-ffp-contract=off",
                                     "-fno-math-errno",
                                     "-fno-strict-aliasing",
                                     "-fno-vectorize",
                                     "-fno-slp-vectorize",
                                     "-fno-unroll-loops",
                                     "-ffreestanding",
                                     "-w",
                                     "-fPIC",
                                     "-shared",
                                     "-nostdlib",
                                     "-Wl,-Bsymbolic",
                                     "-o",
                                     output,
                                     input,
                                     aim == AIM_HERE ? "-l:libm.so.6" : STOCK_LINKING,
                                     aim == AIM_HERE ? "-l:libc.so.6" : NULL,
                                     NULL};
    struct process_settings settings = {.arguments = arguments,
                                        .environment =
                                            (const char *[]){"LD_PRELOAD", temporary, NULL},
                                        .input = "/dev/null",
                                        .output = log,
                                        .errors = log,
                                        .own_group = true,
                                        .unnoticed = true};
    bool started = file_write(input, source->bytes, source->size, error) &&
                   (process_start(&settings, process, error) ||
                    fail_within(error, "kernels are compiled with clang"));
    free(input);
    free(output);
    free(log);
    free(temporary);
    return started;
}

bool compiler_finish(const char *folder, struct process *process, struct error *error)
{
    process_wait(process, NO_TIME_LIMIT);
    if (process->status == 0)
        return true;
    char *path = path_join(folder, LOG_NAME), *log = file_read_tail(path, LOG_LIMIT);
    fail(error, "%s failed on its translation, with status %d: %s", compiler_name(),
         process->status, log);
    free(log);
    free(path);
    return false;
}
