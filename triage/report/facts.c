#include "triage/report/facts.h"

#include "core/details.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "core/units.h"
#include "triage/gpu/confirm.h"
#include "triage/guilty.h"
#include "triage/report/markup.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define VALUES_SHOWN 6

const char *facts_place(const struct entry *entry)
{
    return entry->finding.kernel ?: json_get_text(entry->json, "module") ?: "an unknown place";
}

const char *facts_gist(const struct entry *entry)
{
    const struct finding *finding = &entry->finding;
    return finding->assertion ?: finding->statement ?: finding->message ?: "";
}

char *facts_title(const struct entry *entry)
{
    const char *gist = facts_gist(entry);
    return text_format("%s in %s%s%.*s", finding_kind_names[entry->finding.kind],
                       facts_place(entry), *gist ? ": " : "", (int)strcspn(gist, "\n"), gist);
}

static char *join(const json_t *phrases)
{
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(phrases); i++)
        buffer_print(&text, "%s%s", i ? "; " : "",
                     json_string_value(json_array_get(phrases, i)) ?: "");
    return buffer_take_text(&text);
}

char *facts_dependence(const struct entry *entry)
{
    const json_t *explanation = json_object_get(entry->json, "explanation");
    const char *needs = entry->finding.needs, *varied = entry_text(entry, "proof", "varied");
    if (json_is_object(explanation))
        return join(json_object_get(explanation, "depends_on"));
    if (needs && *needs)
        return text_format("only with the injected %s", needs);
    return varied ? text_format("the %s", varied) : text_copy("");
}

// Takes the text over. An empty one is no fact.
static void add(json_t *facts, const char *label, char *text)
{
    if (text && *text)
        json_array_append_new(facts, json_pack("[so]", label, json_text(text)));
    free(text);
}

// Its last three parts, which are the same on any machine.
static const char *short_path(const char *path)
{
    const char *start = path + strlen(path);
    for (int slashes = 0; start > path && (start[-1] != '/' || ++slashes < 3);)
        start--;
    return start;
}

static char *word_time(const char *time)
{
    return time && strlen(time) > strlen("2024-05-12T10:00")
               ? text_format("%.10s %.5s UTC", time, time + strlen("2024-05-12T"))
               : NULL;
}

static char *word_access(const char *file, uint32_t line, bool has_thread, const uint32_t block[3],
                         const uint32_t thread[3])
{
    struct buffer text = {0};
    if (file)
        buffer_print(&text, line ? "%s:%u" : "%s", short_path(file), line);
    if (has_thread)
        buffer_print(&text, "%sblock (%u,%u,%u), thread (%u,%u,%u)", file ? "; " : "", block[0],
                     block[1], block[2], thread[0], thread[1], thread[2]);
    return buffer_take_text(&text);
}

// The values that the logs give for `key`, each with its count, the most frequent first.
static char *word_values(const json_t *logs, const char *key)
{
    json_t *counts = json_object();
    for (size_t i = 0; i < json_array_size(logs); i++) {
        const json_t *log = json_array_get(logs, i);
        uint64_t number = json_get_count(log, key);
        char *name = number ? text_format("%" PRIu64, number) : text_copy(json_get_text(log, key));
        if (name)
            json_object_set_new(counts, name,
                                json_integer((json_int_t)json_get_count(counts, name) + 1));
        free(name);
    }
    struct buffer text = {0};
    for (int shown = 0; shown < VALUES_SHOWN && json_object_size(counts); shown++) {
        const char *name, *best = NULL;
        json_t *count;
        json_object_foreach (counts, name, count)
            if (!best || json_get_count(counts, name) > json_get_count(counts, best))
                best = name;
        buffer_print(&text, "%s%s", shown ? ", " : "", best);
        if (json_get_count(counts, best) < json_array_size(logs))
            buffer_print(&text, " (%" PRIu64 ")", json_get_count(counts, best));
        json_object_del(counts, best);
    }
    if (json_object_size(counts))
        buffer_print(&text, " and %zu more", json_object_size(counts));
    json_decref(counts);
    return buffer_take_text(&text);
}

static void add_log_facts(json_t *facts, const struct entry *entry)
{
    const json_t *logs = json_object_get(entry->json, "sightings");
    add(facts, json_get_text(entry->json, "module") ? "Module" : "Surfaced in",
        word_values(logs, "module"));
    add(facts, "Run", word_values(logs, "run"));
    add(facts, "Release", word_values(logs, "release"));
    add(facts, "Host", word_values(logs, "host"));
    const char *clue = NULL;
    for (size_t i = 0; !clue && i < json_array_size(logs); i++)
        clue = json_get_text(json_array_get(logs, i), "clue");
    add(facts, "Clue", text_copy(clue));
    if (json_array_size(logs) && !json_is_true(json_object_get(entry->json, "located")))
        add(facts, "Unlocated", text_copy("these logs do not show where the fault is"));
}

static char *word_guilty(const json_t *all)
{
    const json_t *first = json_array_get(all, 0);
    if (!first)
        return NULL;
    struct buffer text = {0};
    buffer_print(&text, "%s of %s ", guilty_event_name(first).text,
                 path_name(json_get_text(first, "input") ?: ""));
    guilty_describe_need(first, &text);
    if (json_array_size(all) > 1)
        buffer_print(&text, "; and %zu more", json_array_size(all) - 1);
    return buffer_take_text(&text);
}

static void add_record_facts(json_t *facts, const struct entry *entry)
{
    const json_t *record = json_object_get(entry->json, "record");
    if (!record)
        return;
    char *since = word_time(json_get_text(record, "since"));
    add(facts, "State", text_format("%s since %s", json_get_text(record, "state"), since ?: "?"));
    free(since);
    add(facts, "Note", text_copy(json_get_text(record, "note")));
    add(facts, "Link", text_copy(json_get_text(record, "link")));
    add(facts, "First seen", word_time(json_get_text(record, "first_seen")));
    add(facts, "Last seen", word_time(json_get_text(record, "last_seen")));
    if (json_get_count(record, "count") != json_get_count(entry->json, "count"))
        add(facts, "Count in all", text_copy(number_text(json_get_count(record, "count")).text));
    const char *result = entry_text(entry, "verification", "result");
    if (result)
        add(facts, "Replayed",
            text_format("%s: %s", result, entry_text(entry, "verification", "detail")));
}

json_t *facts_list(const struct entry *entry)
{
    const struct finding *finding = &entry->finding;
    const char *engine = json_get_text(entry->json, "engine");
    json_t *facts = json_array();
    add(facts, "What", text_copy(finding->message));
    add(facts, "Where",
        word_access(finding->file, finding->line, finding->has_thread, finding->block,
                    finding->thread));
    add(facts, "And",
        word_access(finding->other_file, finding->other_line, finding->has_other_thread,
                    finding->other_block, finding->other_thread));
    add(facts, "Depends on", facts_dependence(entry));
    add(facts, "Minimal case",
        join(json_object_get(json_object_get(entry->json, "minimal"), "description")));
    if (json_is_false(json_object_get(entry->json, "reproduces")))
        add(facts, "Does not replay", text_copy(NO_INPUT_REPLAYS));
    add(facts, "Count", text_copy(number_text(json_get_count(entry->json, "count")).text));
    if (engine)
        add(facts, "Found",
            text_format(
                "by %s, after %s of fuzzing", engine,
                clock_text(json_number_value(json_object_get(entry->json, "found_after"))).text));
    if (finding->device)
        add(facts, "Seen on",
            text_copy(strcmp(finding->device, "host") == 0
                          ? finding->device
                          : venue_words(venue_named(finding->device))));
    add(facts, "On a GPU", confirm_words(entry));
    add(facts, "Guilty event", word_guilty(json_object_get(entry->json, "guilty")));
    add_log_facts(facts, entry);
    add_record_facts(facts, entry);
    add(facts, finding->weak ? "Weak signature" : "Signature", text_copy(finding->signature));
    return facts;
}

char *facts_evidence(const struct entry *entry)
{
    struct buffer indented = {0}, text = {0};
    struct proof proof;
    if (proof_from_json(json_object_get(entry->json, "proof"), &proof, &(struct error){0}))
        proof_describe(&proof, &indented);
    proof_free(&proof);
    struct explanation explanation =
        explanation_from_json(json_object_get(entry->json, "explanation"));
    explanation_describe(&explanation, &indented);
    explanation_free(&explanation);
    details_describe_waits(entry->finding.waits, &indented);
    details_describe_nan_origin(entry->finding.nan_origin, &indented);
    for (const char *line = buffer_text(&indented); *line;) {
        line += MIN(strspn(line, " "), 4);
        size_t length = strcspn(line, "\n");
        buffer_print(&text, "%s%.*s", text.size ? "\n" : "", (int)length, line);
        line += length + (line[length] != 0);
    }
    buffer_free(&indented);
    return buffer_take_text(&text);
}

json_t *facts_stack(const struct entry *entry)
{
    const struct finding *finding = &entry->finding;
    json_t *stack = json_array();
    json_array_extend(stack, json_object_get(entry->json, "stack"));
    if (json_array_size(stack) || !finding->kernel)
        return stack;
    json_array_append_new(stack, json_pack("{so so sI sb}", "function", json_text(finding->kernel),
                                           "file", json_text(finding->file), "line",
                                           (json_int_t)finding->line, "own", true));
    if (finding->entry && strcmp(finding->entry, finding->kernel) != 0)
        json_array_append_new(
            stack, json_pack("{so sb}", "function", json_text(finding->entry), "own", true));
    return stack;
}

char *facts_frame(const json_t *frame)
{
    const char *file = json_get_text(frame, "file"), *library = json_get_text(frame, "library");
    struct buffer text = {0};
    buffer_print(&text, "%s", json_get_text(frame, "function") ?: "?");
    if (file || library)
        buffer_print(&text, " %s %s", file ? "at" : "in", path_name(file ?: library));
    if (file && json_get_count(frame, "line"))
        buffer_print(&text, ":%" PRIu64, json_get_count(frame, "line"));
    return buffer_take_text(&text);
}

char *facts_summary(const struct dossier *dossier)
{
    size_t counts[SEVERITY_COUNT] = {0};
    for (size_t i = 0; i < dossier->count; i++)
        counts[dossier->entries[i].finding.severity]++;
    struct buffer text = {0};
    buffer_print(&text, "%zu bucket%s", COUNTED(dossier->count));
    for (size_t severity = 0, named = 0; severity < SEVERITY_COUNT; severity++)
        if (counts[severity])
            buffer_print(&text, "%s %zu %s%s", named++ ? "," : ":", counts[severity],
                         severity_names[severity], counts[severity] == 1 ? "" : "s");
    size_t unread = json_array_size(json_object_get(dossier->document, "passed_over"));
    if (unread)
        buffer_print(&text, "; %zu path%s could not be checked", COUNTED(unread));
    return buffer_take_text(&text);
}
