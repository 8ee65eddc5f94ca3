// What a target runs: an encoded case, which holds its environment, or any bytes under one.
#pragma once

#include "core/buffer.h"
#include "core/environment.h"

#include <jansson.h>

// The environment of the file NAME is the JSON document NAME.environment; without it, the default.
#define ENVIRONMENT_ENDING ".environment"

struct input {
    struct buffer bytes;
    bool is_case;
    struct environment environment; // unless it is a case
};

// An array of their texts.
json_t *environment_faults_to_json(const struct environment *environment);

json_t *environment_to_json(const struct environment *environment);

// What only a later version knows is EXIT_UNSUPPORTED.
bool environment_from_json(const json_t *json, struct environment *environment,
                           struct error *error);

// Free its bytes.
struct input input_copy(const struct input *input);

// Reads a file as plain bytes, with its environment. Free the bytes whatever the result.
bool input_read(const char *path, struct input *input, struct error *error);

// Each also sees to the environment beside the file.
bool input_write(const char *path, const struct input *input, struct error *error);
bool input_remove(const char *path, struct error *error);
