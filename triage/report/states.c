#include "core/json.h"
#include "core/text.h"
#include "triage/gpu/confirm.h"
#include "triage/report/facts.h"
#include "triage/report/formats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define TITLE_WIDTH 80
#define INDENT "          "

static void print_remarks(const struct entry *entry, struct buffer *text)
{
    const json_t *record = json_object_get(entry->json, "record");
    const char *state = json_get_text(record, "state") ?: "";
    const char *result = entry_text(entry, "verification", "result");
    if (result)
        buffer_print(text, INDENT "%s: %s\n", result, entry_text(entry, "verification", "detail"));
    else if (strcmp(state, "fixed") == 0 && json_get_count(record, "added"))
        buffer_print(text, INDENT "what was added is older than the fix, of %s\n",
                     json_get_text(record, "since"));
    if (entry->finding.weak && (strcmp(state, "known") == 0 || strcmp(state, "ignored") == 0))
        buffer_print(text, INDENT "its signature is weak, so it still counts\n");
    for (const char *const *key = (const char *[]){"note", "link", NULL}; *key; key++)
        if (json_get_text(record, *key))
            buffer_print(text, INDENT "%s: %s\n", *key, json_get_text(record, *key));
    // A bucket that was read from a campaign has had its command printed.
    if (json_is_null(json_object_get(entry->json, "breakdown")) &&
        json_get_text(entry->json, "replay"))
        buffer_print(text, INDENT "replay: %s\n", json_get_text(entry->json, "replay"));
}

static void print_verification(const struct dossier *dossier, struct buffer *text)
{
    static const char *const results[][2] = {{"fixed", "fixed"},
                                             {"back", "back"},
                                             {"present", "still there"},
                                             {"unverified", "not verified"}};
    for (size_t kind = 0; kind < sizeof results / sizeof *results; kind++) {
        size_t count = 0;
        for (size_t i = 0; i < dossier->count; i++)
            count += !strcmp(entry_text(&dossier->entries[i], "verification", "result"),
                             results[kind][0]);
        buffer_print(text, "%s%zu %s", kind ? ", " : "\n", count, results[kind][1]);
    }
    buffer_print(text, ".\n");
}

void states_print(const struct dossier *dossier, struct buffer *text)
{
    if (!dossier->count)
        return;
    buffer_print(text, "%-8s  %-9s %9s %7s  %-10s  %-10s  %s\n", "id", "state", "in all", "added",
                 "first seen", "last seen", "fault");
    for (size_t i = 0; i < dossier->count; i++) {
        const struct entry *entry = &dossier->entries[i];
        const json_t *record = json_object_get(entry->json, "record");
        char *title = facts_title(entry);
        buffer_print(text, "%.8s  %-9s %9" PRIu64 " %7" PRIu64 "  %-10.10s  %-10.10s  %.*s\n",
                     entry->id, json_get_text(record, "state") ?: "",
                     json_get_count(record, "count"), json_get_count(record, "added"),
                     json_get_text(record, "first_seen") ?: "",
                     json_get_text(record, "last_seen") ?: "", TITLE_WIDTH, title);
        free(title);
        print_remarks(entry, text);
    }
    if (entry_text(dossier->entries, "verification", "result"))
        print_verification(dossier, text);
}

void states_print_marks(const struct dossier *dossier, struct buffer *text)
{
    size_t counts[MARK_COUNT] = {0};
    bool tried = false;
    struct buffer rows = {0};
    for (const struct entry *entry = dossier->entries; entry < dossier->entries + dossier->count;
         entry++) {
        const json_t *gpu = json_object_get(entry->json, "gpu");
        for (enum mark mark = 0; mark < MARK_COUNT; mark++)
            counts[mark] += strcmp(json_get_text(gpu, "mark") ?: "", mark_names[mark]) == 0;
        tried |= json_get_text(gpu, "detail") || json_is_object(json_object_get(gpu, "rehearsal"));
        char *title = facts_title(entry), *words = confirm_words(entry);
        buffer_print(&rows, "%.8s  %.*s\n" INDENT "%s\n", entry->id, TITLE_WIDTH, title, words);
        free(words);
        free(title);
    }
    if (tried)
        buffer_print(text, "\nOn a GPU: %zu confirmed, %zu not reproduced, %zu not tried.\n%s",
                     counts[MARK_CONFIRMED], counts[MARK_NOT_REPRODUCED], counts[MARK_NOT_TRIED],
                     buffer_text(&rows));
    buffer_free(&rows);
}
