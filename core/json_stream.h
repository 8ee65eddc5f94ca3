// A JSON object whose first member is an array too long to hold in memory.
#pragma once

#include "core/error.h"

#include <jansson.h>
#include <stdio.h>

// {0} takes everything and writes nothing.
struct json_stream {
    const char *path;
    char *draft;
    FILE *file;
    size_t count;
};

// As with json_write, the file appears whole or not at all, and the path "-" is standard output.
bool json_stream_open(struct json_stream *stream, const char *path, const char *key,
                      struct error *error);

// Each takes the reference. `rest` has the object's other members.
void json_stream_add(struct json_stream *stream, json_t *item);
bool json_stream_close(struct json_stream *stream, json_t *rest, struct error *error);
