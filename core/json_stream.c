#include "core/json_stream.h"

#include "core/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(9))

bool json_stream_open(struct json_stream *stream, const char *path, const char *key,
                      struct error *error)
{
    *stream = (struct json_stream){.path = path, .file = stdout};
    if (strcmp(path, "-") != 0) {
        struct stat status;
        if (stat(path, &status) != 0 || S_ISREG(status.st_mode)) {
            stream->draft = path_of_draft(path);
            unlink(stream->draft);
        }
        stream->file = stream->draft ? fopen(stream->draft, "wxe") : fopen(path, "ae");
    }
    if (stream->file) {
        fprintf(stream->file, "{\n  \"%s\": [", key);
        return true;
    }
    fail_errno(error, "%s: cannot write", path);
    free(stream->draft);
    *stream = (struct json_stream){0};
    return false;
}

void json_stream_add(struct json_stream *stream, json_t *item)
{
    if (stream->file) {
        fputs(stream->count++ ? ",\n    " : "\n    ", stream->file);
        json_dumpf(item, stream->file, DUMP_FLAGS);
    }
    json_decref(item);
}

static bool finish(const struct json_stream *stream, json_t *rest)
{
    const char *key;
    json_t *value;
    fputs(stream->count ? "\n  ]" : "]", stream->file);
    json_object_foreach (rest, key, value) {
        fprintf(stream->file, ",\n  \"%s\": ", key);
        json_dumpf(value, stream->file, DUMP_FLAGS);
    }
    fputs("\n}\n", stream->file);
    bool done = fflush(stream->file) == 0 && !ferror(stream->file);
    if (stream->file != stdout)
        done = fclose(stream->file) == 0 && done;
    return done && (!stream->draft || rename(stream->draft, stream->path) == 0);
}

bool json_stream_close(struct json_stream *stream, json_t *rest, struct error *error)
{
    bool done = !stream->file || finish(stream, rest) ||
                fail_errno(error, "%s: cannot write", stream->path);
    if (!done && stream->draft)
        unlink(stream->draft);
    free(stream->draft);
    json_decref(rest);
    *stream = (struct json_stream){0};
    return done;
}
