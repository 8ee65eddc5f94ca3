#include "triage/source_lines.h"

#include "core/file.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/source_files.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

#define LINES_BEFORE 9
#define LINES_AFTER 5
#define WIDTH_LIMIT 400

static struct path_list read_lines(const char *file)
{
    struct path_list lines = {0};
    struct buffer text = {0};
    if (source_file_read(file, &text))
        for (const char *next = buffer_text(&text); *next; next += *next == '\n') {
            path_list_add(&lines, "%.*s", (int)MIN(strcspn(next, "\r\n"), WIDTH_LIMIT), next);
            next += strcspn(next, "\n");
        }
    buffer_free(&text);
    return lines;
}

static bool holds(const struct path_list *lines, size_t number, const char *statement)
{
    if (number < 1 || number > lines->count)
        return false;
    const char *line = lines->paths[number - 1];
    return text_starts_with(line + strspn(line, " \t"), statement);
}

// 0 if there is none.
static size_t find_nearest(const struct path_list *lines, size_t line, const char *statement)
{
    line = MIN(line, lines->count);
    for (size_t distance = 0; distance <= lines->count; distance++) {
        if (holds(lines, line + distance, statement))
            return line + distance;
        if (distance < line && holds(lines, line - distance, statement))
            return line - distance;
    }
    return 0;
}

static bool covers(const json_t *excerpt, const char *file, size_t line)
{
    size_t first = json_get_count(excerpt, "first");
    return strcmp(json_get_text(excerpt, "file") ?: "", file) == 0 && line >= first &&
           line < first + json_array_size(json_object_get(excerpt, "lines"));
}

void source_lines_add(json_t *excerpts, const char *file, uint32_t line, const char *statement)
{
    if (!file || !line || !statement || !*statement)
        return;
    struct path_list lines = read_lines(file);
    size_t found = find_nearest(&lines, line, statement);
    json_t *excerpt = json_array_get(excerpts, json_array_size(excerpts) - 1);
    if (found && !covers(excerpt, file, found)) {
        size_t first = found > LINES_BEFORE ? found - LINES_BEFORE : 1;
        json_t *texts = json_array();
        for (size_t number = first; number <= MIN(found + LINES_AFTER, lines.count); number++)
            json_array_append_new(texts, json_text(lines.paths[number - 1]));
        excerpt = json_pack("{so sI so s[]}", "file", json_text(file), "first", (json_int_t)first,
                            "lines", texts, "marked");
        json_array_append_new(excerpts, excerpt);
    }
    if (found)
        json_array_append_new(json_object_get(excerpt, "marked"), json_integer((json_int_t)found));
    path_list_free(&lines);
}

bool source_lines_is_marked(const json_t *excerpt, size_t index)
{
    const json_t *marked = json_object_get(excerpt, "marked");
    for (size_t i = 0; i < json_array_size(marked); i++)
        if ((uint64_t)json_integer_value(json_array_get(marked, i)) ==
            json_get_count(excerpt, "first") + index)
            return true;
    return false;
}
