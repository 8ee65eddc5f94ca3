#include "core/journal.h"

#include "core/environment.h"
#include "core/file.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

#define JOURNAL_LIMIT ((size_t)1 << 30)

bool journal_append(const char *record, json_t *fields)
{
    const char *path = getenv(JOURNAL_VARIABLE);
    bool written = false;
    if (path && *path) {
        json_object_set_new(fields, "record", json_string(record));
        char *dump = json_dumps(fields, JSON_COMPACT);
        char *line = text_format("%s\n", dump);
        struct error error;
        written = file_append(path, line, strlen(line), &error);
        free(line);
        free(dump);
        // Going on without the record could pass a faulty program as clean.
        if (!written) {
            error_report(&error);
            _Exit(EXIT_UNSUPPORTED);
        }
    }
    json_decref(fields);
    return written;
}

static double fullness(const json_t *headroom)
{
    return (double)json_get_count(headroom, "reached") / (double)json_get_count(headroom, "size");
}

static void add_headroom(json_t *list, json_t *record)
{
    size_t place = 0;
    while (place < json_array_size(list) &&
           fullness(json_array_get(list, place)) >= fullness(record))
        place++;
    json_object_del(record, "record");
    json_array_insert(list, place, record);
}

static void add_distinct(json_t *list, json_t *item)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), item))
            return;
    json_array_append(list, item);
}

// Two builds of one kernel count together, and have only what both have.
static void add_launches(struct journal *journal, const char *name, const json_t *record)
{
    static const char *const qualities[] = {"checked", "assertions", "line_information"};
    uint64_t count = json_get_count(record, "count");
    uint64_t total = json_get_count(journal->launches, name) + count;
    json_object_set_new(journal->launches, name, json_integer((json_int_t)total));

    const char *declaration = json_get_text(record, "declaration");
    declaration = declaration ? declaration : name;
    const json_t *before = json_object_get(journal->kernels, declaration);
    total = json_get_count(before, "launches") + count;
    json_t *kernel = json_pack("{sssssI}", "kernel", name, "declaration", declaration, "launches",
                               (json_int_t)total);
    for (size_t i = 0; i < COUNT_OF(qualities); i++)
        json_object_set_new(kernel, qualities[i],
                            json_boolean(json_is_true(json_object_get(record, qualities[i])) &&
                                         !json_is_false(json_object_get(before, qualities[i]))));
    json_object_set_new(journal->kernels, declaration, kernel);
}

void journal_add_finding(struct journal *journal, struct finding finding)
{
    struct environment fired = {0};
    struct error ignored;
    for (size_t i = 0; i < json_array_size(journal->fired); i++)
        environment_add_stored_fault(
            &fired, json_get_text(json_array_get(journal->fired, i), "fault"), &ignored);
    uint32_t all = (1U << fired.fault_count) - 1;
    free(finding.faults);
    finding.faults = environment_words(&fired, all);
    if (!environment_is_damaged(&fired, all)) {
        *APPEND(journal->findings, journal->finding_count) = finding;
        return;
    }
    char *outcome = finding_summary(&finding);
    if (finding.severity == SEVERITY_ERROR)
        json_array_append_new(journal->consequences,
                              json_pack("{so so sn}", "faults", json_text(finding.faults),
                                        "outcome", json_text(outcome), "input"));
    free(outcome);
    finding_free(&finding);
}

static void add_as_it_is(json_t *list, json_t *record)
{
    json_object_del(record, "record");
    json_array_append(list, record);
}

static bool add_record(struct journal *journal, json_t *json, struct error *error)
{
    const char *record = json_get_text(json, "record");
    const char *kernel = json_get_text(json, "kernel");
    if (!record)
        return fail(error, "not a journal record");
    if (strcmp(record, "finding") == 0) {
        struct finding finding;
        if (!finding_from_json(json, &finding, error))
            return false;
        journal_add_finding(journal, finding);
    } else if (strcmp(record, "call") == 0) {
        add_as_it_is(journal->calls, json);
    } else if (strcmp(record, "fired") == 0 && json_get_text(json, "fault")) {
        add_as_it_is(journal->fired, json);
    } else if (strcmp(record, "loaded") == 0) {
        if (json_get_count(json, "version") > JOURNAL_VERSION)
            return fail_unsupported(error, "written by a later version of Quench");
    } else if (strcmp(record, "launches") == 0 && kernel) {
        add_launches(journal, kernel, json);
    } else if (strcmp(record, "files") == 0) {
        const json_t *paths = json_object_get(json, "paths");
        for (size_t i = 0; i < json_array_size(paths); i++)
            json_object_set_new(journal->files, json_string_value(json_array_get(paths, i)),
                                json_true());
    } else if (strcmp(record, "headroom") == 0 && json_get_count(json, "size")) {
        add_headroom(journal->headroom, json);
    } else if (strcmp(record, "pooling") == 0 && json_get_text(json, "sign")) {
        add_distinct(journal->pooling, json_object_get(json, "sign"));
    } else if (strcmp(record, "unsupported") == 0 && json_get_text(json, "what")) {
        add_distinct(journal->unsupported, json_object_get(json, "what"));
    }
    return true;
}

bool journal_read(const char *path, struct journal *journal, struct error *error)
{
    *journal = (struct journal){.launches = json_object(),
                                .kernels = json_object(),
                                .files = json_object(),
                                .headroom = json_array(),
                                .pooling = json_array(),
                                .unsupported = json_array(),
                                .calls = json_array(),
                                .fired = json_array(),
                                .consequences = json_array()};
    struct buffer content = {0};
    bool good = !file_exists(path) || file_read(path, JOURNAL_LIMIT, &content, error);
    const char *line = buffer_text(&content), *limit = line + content.size, *end;
    for (size_t number = 1; good && (end = memchr(line, '\n', (size_t)(limit - line))); number++) {
        json_t *json = json_loadb(line, (size_t)(end - line), 0, NULL);
        good = add_record(journal, json, error) || fail_within(error, "%s:%zu", path, number);
        json_decref(json);
        line = end + 1;
    }
    buffer_free(&content);
    return good;
}

void journal_free(struct journal *journal)
{
    for (size_t i = 0; i < journal->finding_count; i++)
        finding_free(&journal->findings[i]);
    free(journal->findings);
    json_decref(journal->launches);
    json_decref(journal->kernels);
    json_decref(journal->files);
    json_decref(journal->headroom);
    json_decref(journal->pooling);
    json_decref(journal->unsupported);
    json_decref(journal->calls);
    json_decref(journal->fired);
    json_decref(journal->consequences);
    *journal = (struct journal){0};
}
