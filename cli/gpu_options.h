// --gpu, and the options that go with it.
#pragma once

#include "cli/command.h"
#include "core/environment.h"
#include "triage/gpu/sanitizer.h"

// clang-format off
#define WATCHDOG_OPTION                                                                            \
    {.name = "watchdog", .value = "TIME", .help = "with --gpu: a longer launch hangs (default 10s)"}

#define GPU_OPTIONS                                                                                \
    {.name = "gpu", .help = "run on NVIDIA's runtime and a real GPU"},                             \
    WATCHDOG_OPTION

#define SANITIZER_OPTION                                                                           \
    {.name = "sanitizer", .value = "TOOL",                                                         \
     .help = "with --gpu: memcheck, racecheck, initcheck or synccheck",                            \
     CHOICES(sanitizer_tools, SANITIZER_TOOL_COUNT)}
// clang-format on

// Also refuses the options that only the virtual GPU can serve. It does not look for a GPU.
bool placement_from_arguments(const struct arguments *arguments, struct placement *placement,
                              struct error *error);

// The same for what --inject has given.
bool placement_admits(const struct placement *placement, const struct environment *injected,
                      struct error *error);

// Fails as unsupported if this machine lacks what the placement needs.
bool placement_check(const struct placement *placement, struct error *error);
