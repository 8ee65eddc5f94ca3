// The option --inject.
#pragma once

#include "cli/command.h"
#include "core/environment.h"

#define INJECT_OPTION                                                                 \
    {                                                                                 \
        .name = "inject", .value = "FAULT",                                           \
        .help = "such as fail:cudaMalloc@3, or @FILE; repeatable", .repeatable = true \
    }

// Adds each fault to the environment, and checks its names against the toolkit's calls. Unless
// `words` is NULL it gets them all as a string to free(), or NULL if the option was not given.
bool inject_from_arguments(const struct arguments *arguments, struct environment *environment,
                           char **words, struct error *error);
