// The totals of a coverage and what it misses, as JSON and in words.
#include "triage/coverage/coverage.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NAMES_SHOWN 5

static void set_count(json_t *object, const char *key, size_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static void add_files(json_t *summary, const json_t *ordered)
{
    json_t *files = json_array(), *file, *line;
    size_t total = 0, reached = 0, i, j;
    json_array_foreach (ordered, i, file) {
        json_t *lines = json_object_get(file, "lines"), *missed = json_array();
        json_array_foreach (lines, j, line)
            if (!json_get_count(line, "count"))
                json_array_append(missed, json_object_get(line, "line"));
        size_t count = json_array_size(lines), hit = count - json_array_size(missed);
        json_array_append_new(files,
                              json_pack("{sO sI sI so}", "file", json_object_get(file, "file"),
                                        "lines", (json_int_t)count, "lines_reached",
                                        (json_int_t)hit, "missed", missed));
        total += count;
        reached += hit;
    }
    set_count(summary, "lines", total);
    set_count(summary, "lines_reached", reached);
    json_object_set_new(summary, "files", files);
}

static json_t *with_names(json_t *kernel)
{
    json_t *named = json_copy(kernel);
    char *name = signature_function_name(json_get_text(kernel, "symbol"));
    char *declaration = signature_demangle(json_get_text(kernel, "symbol"));
    json_object_set_new(named, "kernel", json_text(name));
    json_object_set_new(named, "declaration", json_text(declaration));
    free(declaration);
    free(name);
    return named;
}

static void add_kernels(json_t *summary, const json_t *kernels)
{
    json_t *never = json_array(), *lineless = json_array(), *kernel;
    size_t i;
    json_array_foreach (kernels, i, kernel) {
        if (!json_get_count(kernel, "launches"))
            json_array_append_new(never, with_names(kernel));
        if (!json_get_text(kernel, "file"))
            json_array_append_new(lineless, with_names(kernel));
    }
    set_count(summary, "kernels", json_array_size(kernels));
    set_count(summary, "kernels_reached", json_array_size(kernels) - json_array_size(never));
    json_object_set_new(summary, "kernels_never_reached", never);
    json_object_set_new(summary, "kernels_without_lines", lineless);
}

static void add_assertions(json_t *summary, const json_t *assertions)
{
    json_t *never = json_array(), *failed = json_array(), *assertion;
    size_t count = json_array_size(assertions), i;
    json_array_foreach (assertions, i, assertion) {
        if (!json_get_count(assertion, "tested"))
            json_array_append(never, assertion);
        if (json_get_count(assertion, "failed"))
            json_array_append(failed, assertion);
    }
    set_count(summary, "assertions", count);
    set_count(summary, "assertions_reached", count - json_array_size(never));
    json_object_set_new(summary, "assertions_never_reached", never);
    json_object_set_new(summary, "assertions_failed", failed);
}

json_t *coverage_summarise(const json_t *coverage)
{
    json_t *ordered = coverage_in_order(coverage), *kept;
    const char *key;
    bool complete = true;
    json_object_foreach (json_object_get(coverage, "modules"), key, kept)
        complete &= json_is_true(kept);
    json_t *summary = json_pack("{sb}", "complete", complete);
    add_files(summary, json_object_get(ordered, "files"));
    add_kernels(summary, json_object_get(ordered, "kernels"));
    add_assertions(summary, json_object_get(ordered, "assertions"));
    json_decref(ordered);
    return summary;
}

double coverage_percent(const json_t *summary_or_file)
{
    uint64_t tenths = json_get_count(summary_or_file, "lines_reached") * 1000 /
                      MAX(json_get_count(summary_or_file, "lines"), 1);
    return (double)tenths / 10;
}

size_t coverage_root_length(const json_t *summary)
{
    const json_t *files = json_object_get(summary, "files");
    const char *first = json_get_text(json_array_get(files, 0), "file") ?: "";
    const char *last = json_get_text(json_array_get(files, json_array_size(files) - 1), "file");
    size_t length = 0;
    for (size_t i = 0; first[i] && first[i] == last[i]; i++)
        length = first[i] == '/' ? i + 1 : length;
    return length;
}

char *coverage_missed_text(const json_t *file)
{
    const json_t *missed = json_object_get(file, "missed");
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(missed);) {
        json_int_t first = json_integer_value(json_array_get(missed, i)), last = first;
        while (json_integer_value(json_array_get(missed, ++i)) - 1 == last)
            last++;
        buffer_print(&text, "%s%lld", text.size ? ", " : "", first);
        if (last > first)
            buffer_print(&text, "-%lld", last);
    }
    return buffer_take_text(&text);
}

static void describe_gaps(const json_t *summary, const char *prefix, struct buffer *text)
{
    const json_t *lineless = json_object_get(summary, "kernels_without_lines");
    size_t count = json_array_size(lineless);
    if (count)
        buffer_print(text, "%sno line information (add -lineinfo), so no lines are counted, in",
                     prefix);
    for (size_t i = 0; i < MIN(count, NAMES_SHOWN); i++)
        buffer_print(text, "%s %s", i ? "," : "",
                     json_get_text(json_array_get(lineless, i), "kernel"));
    if (count > NAMES_SHOWN)
        buffer_print(text, " and %zu more", count - NAMES_SHOWN);
    if (count)
        buffer_print(text, "\n");
    if (!json_is_true(json_object_get(summary, "complete")))
        buffer_print(text, "%ssome device code is left out: its counters could not be written\n",
                     prefix);
}

void coverage_describe_briefly(const json_t *summary, const char *prefix, struct buffer *text)
{
    uint64_t lines = json_get_count(summary, "lines");
    buffer_print(text, "%sdevice lines ", prefix);
    if (lines)
        buffer_print(text, "%.1f%% (%" PRIu64 " of %" PRIu64 ")", coverage_percent(summary),
                     json_get_count(summary, "lines_reached"), lines);
    else
        buffer_print(text, "unknown");
    buffer_print(text, ", kernels %" PRIu64 " of %" PRIu64,
                 json_get_count(summary, "kernels_reached"), json_get_count(summary, "kernels"));
    if (lines)
        buffer_print(text, ", assertions %" PRIu64 " of %" PRIu64,
                     json_get_count(summary, "assertions_reached"),
                     json_get_count(summary, "assertions"));
    buffer_print(text, "\n");
    describe_gaps(summary, prefix, text);
}

void coverage_print_briefly(const json_t *summary, const char *prefix, FILE *stream)
{
    struct buffer text = {0};
    if (summary)
        coverage_describe_briefly(summary, prefix, &text);
    text_print(stream, "%s", buffer_text(&text));
    buffer_free(&text);
}

static void describe_files(const json_t *summary, struct buffer *text)
{
    const json_t *files = json_object_get(summary, "files"), *file;
    size_t root = coverage_root_length(summary), i;
    if (json_array_size(files))
        buffer_print(text, "\nLines under %.*s, and those never reached:\n", (int)root,
                     json_get_text(json_array_get(files, 0), "file"));
    json_array_foreach (files, i, file) {
        char *missed = coverage_missed_text(file);
        buffer_print(text, "  %5.1f%% %5" PRIu64 " of %-5" PRIu64 " %s%s%s\n",
                     coverage_percent(file), json_get_count(file, "lines_reached"),
                     json_get_count(file, "lines"), json_get_text(file, "file") + root,
                     *missed ? ": " : "", missed);
        free(missed);
    }
}

const struct coverage_list coverage_lists[] = {
    {"kernels_never_reached", "declaration", "Kernels never launched"},
    {"assertions_never_reached", "assertion", "Assertions never tested"},
    {"assertions_failed", "assertion", "Assertions that failed"},
    {0},
};

char *coverage_place_text(const json_t *record)
{
    const char *file = json_get_text(record, "file");
    return file ? text_format("%s:%" PRIu64, path_name(file), json_get_count(record, "line"))
                : text_copy("no line");
}

void coverage_describe(const json_t *summary, struct buffer *text)
{
    coverage_describe_briefly(summary, "", text);
    describe_files(summary, text);
    for (const struct coverage_list *list = coverage_lists; list->key; list++) {
        const json_t *records = json_object_get(summary, list->key), *record;
        size_t i;
        if (json_array_size(records))
            buffer_print(text, "\n%s:\n", list->title);
        json_array_foreach (records, i, record) {
            char *place = coverage_place_text(record);
            buffer_print(text, "  %s: %s\n", place, json_get_text(record, list->name));
            free(place);
        }
    }
}
