#include "tests/support/documents.h"

#include "core/file.h"
#include "core/text.h"

#include <string.h>

static json_t *kept;

static json_t *keep(json_t *json)
{
    if (!kept)
        kept = json_array();
    json_array_append_new(kept, json);
    return json;
}

const char *scratch_place(const char *name)
{
    struct error error;
    const char *path = scratch_path(name);
    assert_done(file_make_folder(kept_format("%.*s", (int)(path_name(path) - path), path), &error),
                &error);
    return path;
}

const char *text_file(const char *name, const char *text)
{
    struct error error;
    const char *path = scratch_place(name);
    assert_done(file_write(path, text, strlen(text), &error), &error);
    return path;
}

const char *kept_format(const char *format, ...)
{
    char text[4096];
    va_list list;
    va_start(list, format);
    assert_in_range(vsnprintf(text, sizeof text, format, list), 0, sizeof text - 1);
    va_end(list);
    return json_string_value(keep(json_string(text)));
}

const json_t *printed_json(struct outcome outcome, int status)
{
    json_t *json = json_loads(assert_status(outcome, status).output, 0, NULL);
    if (!json)
        fail_msg("not JSON: %s", outcome.output);
    return keep(json);
}

const json_t *only_item(const json_t *document, const char *key)
{
    const json_t *array = json_object_get(document, key);
    if (json_array_size(array) != 1)
        fail_msg("not one item in \"%s\": %s", key, json_dumps(document, JSON_INDENT(1)));
    return json_array_get(array, 0);
}

const json_t *item_at(const json_t *document, const char *key, size_t index)
{
    const json_t *item = json_array_get(json_object_get(document, key), index);
    assert_non_null(item);
    return item;
}

size_t item_count(const json_t *document, const char *key)
{
    return json_array_size(json_object_get(document, key));
}

void assert_member(const json_t *object, const char *key, const char *text)
{
    const char *value = json_get_text(object, key);
    assert_string_equal(value ? value : "(null)", text ? text : "(null)");
}

const json_t *find_item(const json_t *document, const char *key, const char *member,
                        const char *text)
{
    size_t length = strlen(text) + 1;
    if (text_ends_with(text, "..."))
        length -= sizeof "...";
    for (size_t i = 0; i < item_count(document, key); i++)
        if (strncmp(json_get_text(item_at(document, key, i), member) ?: "", text, length) == 0)
            return item_at(document, key, i);
    return NULL;
}

const json_t *signed_item(const json_t *document, const char *key, const char *signature)
{
    const json_t *item = find_item(document, key, "signature", signature);
    if (!item)
        fail_msg("no %s in %s", signature, json_dumps(document, JSON_INDENT(1)));
    return item;
}
