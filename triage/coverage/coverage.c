#include "triage/coverage/coverage.h"

#include "core/memory.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

json_t *coverage_create(void)
{
    return json_pack("{s{} s{} s{} s{}}", "modules", "files", "kernels", "assertions");
}

static void add_count(json_t *object, const char *key, uint64_t count)
{
    uint64_t sum = MIN(json_get_count(object, key) + count, (uint64_t)INT64_MAX);
    json_object_set_new(object, key, json_integer((json_int_t)sum));
}

void coverage_add_line(json_t *coverage, const char *file, uint64_t line, uint64_t count)
{
    json_t *files = json_object_get(coverage, "files");
    if (!json_object_get(files, file))
        json_object_set_new(files, file, json_object());
    char number[24];
    snprintf(number, sizeof number, "%" PRIu64, line);
    add_count(json_object_get(files, file), number, count);
}

// Records are the same if they have one place and one `name`. The list of counts ends with NULL.
static void add_record(json_t *records, json_t *record, const char *name, const char *const *counts)
{
    char *key = text_format("%s:%" PRIu64 ":%s", json_get_text(record, "file") ?: "",
                            json_get_count(record, "line"), json_get_text(record, name) ?: "");
    json_t *known = json_object_get(records, key);
    for (; known && *counts; counts++)
        add_count(known, *counts, json_get_count(record, *counts));
    if (!known && json_get_text(record, name))
        json_object_set(records, key, record);
    json_decref(record);
    free(key);
}

void coverage_add_kernel(json_t *coverage, json_t *kernel)
{
    add_record(json_object_get(coverage, "kernels"), kernel, "symbol",
               (const char *[]){"launches", NULL});
}

void coverage_add_assertion(json_t *coverage, json_t *assertion)
{
    add_record(json_object_get(coverage, "assertions"), assertion, "assertion",
               (const char *[]){"tested", "failed", NULL});
}

void coverage_add(json_t *coverage, const json_t *other)
{
    json_t *modules = json_object_get(coverage, "modules"), *value, *count;
    const char *key, *line;
    json_object_foreach (json_object_get(other, "modules"), key, value)
        if (!json_is_true(json_object_get(modules, key)))
            json_object_set(modules, key, value);
    json_object_foreach (json_object_get(other, "files"), key, value)
        json_object_foreach (value, line, count)
            coverage_add_line(coverage, key, strtoull(line, NULL, 10), json_get_count(value, line));
    json_object_foreach (json_object_get(other, "kernels"), key, value)
        coverage_add_kernel(coverage, json_copy(value));
    json_object_foreach (json_object_get(other, "assertions"), key, value)
        coverage_add_assertion(coverage, json_copy(value));
}

struct keyed {
    const char *key;
    json_t *record;
};

static int compare_places(const void *left, const void *right)
{
    const struct keyed *a = left, *b = right;
    uint64_t first = json_get_count(a->record, "line"), second = json_get_count(b->record, "line");
    return strcmp(json_get_text(a->record, "file") ?: "", json_get_text(b->record, "file") ?: "")
               ?: (first > second) - (first < second) ?: strcmp(a->key, b->key);
}

static json_t *by_place(json_t *records)
{
    struct keyed *items = memory_allocate(json_object_size(records), sizeof *items), item;
    size_t count = 0;
    json_object_foreach (records, item.key, item.record)
        items[count++] = item;
    qsort(items, count, sizeof *items, compare_places);
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(array, items[i].record);
    free(items);
    return array;
}

static json_t *file_in_order(const char *path, json_t *counts)
{
    json_t *lines = json_object(), *count;
    const char *line;
    json_object_foreach (counts, line, count)
        json_object_set_new(lines, line,
                            json_pack("{sI sO}", "line", strtoll(line, NULL, 10), "count", count));
    json_t *file = json_pack("{ss so}", "file", path, "lines", by_place(lines));
    json_decref(lines);
    return file;
}

json_t *coverage_in_order(const json_t *coverage)
{
    json_t *files = json_object(), *counts;
    const char *path;
    json_object_foreach (json_object_get(coverage, "files"), path, counts)
        json_object_set_new(files, path, file_in_order(path, counts));
    json_t *ordered = json_pack("{so so so}", "files", by_place(files), "kernels",
                                by_place(json_object_get(coverage, "kernels")), "assertions",
                                by_place(json_object_get(coverage, "assertions")));
    json_decref(files);
    return ordered;
}
