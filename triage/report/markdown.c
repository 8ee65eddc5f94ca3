// Text from outside stands only in code spans and fenced blocks. Escaping would not do: an issue
// tracker also acts on @names, #numbers and bare addresses, but not within code.
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "core/units.h"
#include "triage/report/facts.h"
#include "triage/report/formats.h"
#include "triage/report/markup.h"
#include "triage/source_lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FRAMES_SHOWN 12

// More backticks than the text has in a row, so that nothing in it can close them.
static void print_fence(struct buffer *page, const char *text, size_t least)
{
    size_t length = least;
    for (const char *run = text; (run = strchr(run, '`')); run += strspn(run, "`"))
        length = MAX(length, strspn(run, "`") + 1);
    memset(buffer_extend(page, length), '`', length);
}

static void print_span(struct buffer *page, const char *text)
{
    const char *margin = strchr(text, '`') || !*text ? " " : "";
    print_fence(page, text, 1);
    buffer_print(page, "%s", margin);
    for (const char *next = text; *next; next++)
        buffer_append(page, *next == '\n' ? " " : next, 1);
    buffer_print(page, "%s", margin);
    print_fence(page, text, 1);
}

static void print_block(struct buffer *page, const char *language, const char *text)
{
    if (!text || !*text)
        return;
    buffer_print(page, "\n");
    print_fence(page, text, 3);
    buffer_print(page, "%s\n%s%s", language, text, text_ends_with(text, "\n") ? "" : "\n");
    print_fence(page, text, 3);
    buffer_print(page, "\n");
}

static void print_excerpt(struct buffer *page, const json_t *excerpt)
{
    const json_t *lines = json_object_get(excerpt, "lines");
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(lines); i++)
        buffer_print(&text, "%c%5" PRIu64 "  %s\n", source_lines_is_marked(excerpt, i) ? '>' : ' ',
                     json_get_count(excerpt, "first") + i,
                     json_string_value(json_array_get(lines, i)) ?: "");
    print_block(page, "cuda", buffer_text(&text));
    buffer_free(&text);
}

static void print_stack(struct buffer *page, const struct entry *entry)
{
    json_t *stack = facts_stack(entry);
    struct buffer text = {0};
    size_t count = json_array_size(stack);
    for (size_t i = 0; count > 1 && i < MIN(count, FRAMES_SHOWN); i++) {
        char *frame = facts_frame(json_array_get(stack, i));
        buffer_print(&text, "#%zu %s\n", i, frame);
        free(frame);
    }
    if (count > FRAMES_SHOWN)
        buffer_print(&text, "and %zu more\n", count - FRAMES_SHOWN);
    print_block(page, "text", buffer_text(&text));
    buffer_free(&text);
    json_decref(stack);
}

static void print_entry(struct buffer *page, const struct entry *entry, size_t number)
{
    buffer_print(page, "\n### %zu. %s: %s in ", number, severity_names[entry->finding.severity],
                 finding_kind_names[entry->finding.kind]);
    print_span(page, facts_place(entry));
    buffer_print(page, "\n\n");
    json_t *facts = facts_list(entry);
    for (size_t i = 0; i < json_array_size(facts); i++) {
        const json_t *fact = json_array_get(facts, i);
        buffer_print(page, "- %s: ", json_string_value(json_array_get(fact, 0)));
        print_span(page, json_string_value(json_array_get(fact, 1)));
        buffer_print(page, "\n");
    }
    json_decref(facts);
    const json_t *excerpts = json_object_get(entry->json, "excerpts");
    for (size_t i = 0; i < json_array_size(excerpts); i++)
        print_excerpt(page, json_array_get(excerpts, i));
    print_stack(page, entry);
    char *evidence = facts_evidence(entry);
    print_block(page, "text", evidence);
    free(evidence);
    print_block(page, "sh", json_get_text(entry->json, "replay"));
}

// A list and not a table, in which a bar would end the cell even within code.
void markdown_print(const struct dossier *dossier, struct buffer *text)
{
    char *summary = facts_summary(dossier);
    buffer_print(text, "## Quench: %s\n%s", summary, dossier->count ? "\n" : "");
    free(summary);
    for (size_t i = 0; i < dossier->count; i++) {
        const struct entry *entry = &dossier->entries[i];
        char *title = facts_title(entry);
        buffer_print(text, "%zu. ", i + 1);
        print_span(text, title);
        buffer_print(text, " (%s)\n", number_text(json_get_count(entry->json, "count")).text);
        free(title);
    }
    for (size_t i = 0; i < dossier->count; i++)
        print_entry(text, &dossier->entries[i], i + 1);
}
