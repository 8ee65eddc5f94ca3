#include "core/json.h"

#include "core/file.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DOCUMENT_LIMIT ((size_t)256 << 20)

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    char *clean = text_printable(text);
    json_t *json = json_string(clean);
    free(clean);
    return json;
}

json_t *json_unsigned(uint64_t number)
{
    return number <= INT64_MAX ? json_integer((json_int_t)number)
                               : json_sprintf("%" PRIu64, number);
}

const char *json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

uint64_t json_get_count(const json_t *object, const char *key)
{
    json_int_t value = json_integer_value(json_object_get(object, key));
    return value < 0 ? 0 : (uint64_t)value;
}

void json_append_to(json_t *object, const char *key, json_t *item)
{
    if (!json_object_get(object, key))
        json_object_set_new_nocheck(object, key, json_array());
    json_array_append(json_object_get(object, key), item);
}

json_t *json_now(void)
{
    char date[32];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &(struct tm){0}));
    return json_string(date);
}

bool json_write(const json_t *json, const char *path, struct error *error)
{
    char *dump = json_dumps(json, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    char *text = text_format("%s\n", dump);
    bool done;
    if (strcmp(path, "-") == 0)
        done = (fputs(text, stdout) >= 0 && fflush(stdout) == 0) ||
               fail_errno(error, "standard output: cannot write");
    else
        done = file_write(path, text, strlen(text), error);
    free(text);
    free(dump);
    return done;
}

json_t *json_read(const char *path, struct error *error)
{
    struct buffer content = {0};
    json_t *json = NULL;
    if (file_read(path, DOCUMENT_LIMIT, &content, error)) {
        json_error_t cause;
        json = json_loadb(buffer_text(&content), content.size, 0, &cause);
        if (!json)
            fail(error, "%s:%d:%d: %s", path, cause.line, cause.column, cause.text);
    }
    buffer_free(&content);
    return json;
}
