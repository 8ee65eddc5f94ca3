#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "core/units.h"
#include "triage/guilty.h"
#include "triage/report/facts.h"
#include "triage/report/pages.h"
#include "triage/source_lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ROWS_SHOWN 200

static void print_heading(struct buffer *page, const struct dossier *dossier,
                          const struct entry *entry)
{
    const char *severity = severity_names[entry->finding.severity];
    const char *state = entry_text(entry, "record", "state");
    size_t index = (size_t)(entry - dossier->entries);
    markup(page,
           "<header><b>Quench</b><a href=\"../index.html\">all buckets</a><code>%s</code><nav>",
           entry->id);
    if (index > 0)
        markup(page, "<a href=\"%s.html\">previous</a>", entry[-1].id);
    markup(page, "<span>%zu of %zu</span>", index + 1, dossier->count);
    if (index + 1 < dossier->count)
        markup(page, "<a href=\"%s.html\">next</a>", entry[1].id);
    markup(page, "</nav></header>\n<main><h1>%s in %s <span class=\"severity %s\">%s</span>",
           finding_kind_names[entry->finding.kind], facts_place(entry), severity, severity);
    if (state)
        markup(page, " <span class=\"state %s\">%s</span>", state, state);
    markup(page, "</h1>\n<p class=\"gist\"><code>%s</code></p>\n", facts_gist(entry));
}

static void print_facts(struct buffer *page, const struct entry *entry)
{
    json_t *facts = facts_list(entry);
    markup(page, "<section><h2>Facts</h2><dl>\n");
    for (size_t i = 0; i < json_array_size(facts); i++) {
        const char *label = json_string_value(json_array_get(json_array_get(facts, i), 0));
        const char *text = json_string_value(json_array_get(json_array_get(facts, i), 1));
        if (strcmp(label, "Link") == 0 && text_is_web_address(text))
            markup(page, "<dt>%s</dt><dd><a href=\"%s\" rel=\"noreferrer\">%s</a></dd>\n", label,
                   text, text);
        else
            markup(page, "<dt>%s</dt><dd>%s</dd>\n", label, text);
    }
    markup(page, "</dl></section>\n");
    json_decref(facts);
}

static void print_source(struct buffer *page, const struct entry *entry)
{
    const json_t *excerpts = json_object_get(entry->json, "excerpts");
    for (size_t i = 0; i < json_array_size(excerpts); i++) {
        const json_t *excerpt = json_array_get(excerpts, i);
        const json_t *lines = json_object_get(excerpt, "lines");
        markup(page, "<section><h2>Source <span>%s</span></h2><pre class=\"source\">",
               path_name(json_get_text(excerpt, "file") ?: ""));
        for (size_t line = 0; line < json_array_size(lines); line++)
            markup(page, "<span class=\"%s\" data-line=\"%" PRIu64 "\">%s\n</span>",
                   source_lines_is_marked(excerpt, line) ? "marked" : "",
                   json_get_count(excerpt, "first") + line,
                   json_string_value(json_array_get(lines, line)) ?: "");
        markup(page, "</pre></section>\n");
    }
}

static void print_stack(struct buffer *page, const struct entry *entry)
{
    json_t *stack = facts_stack(entry);
    if (json_array_size(stack)) {
        markup(page, "<section><h2>Stack</h2><ol class=\"stack\" start=\"0\">\n");
        for (size_t i = 0; i < json_array_size(stack); i++) {
            const json_t *frame = json_array_get(stack, i);
            char *text = facts_frame(frame);
            markup(page, "<li class=\"%s\" title=\"%s\">%s</li>\n",
                   json_is_true(json_object_get(frame, "own")) ? "" : "faint",
                   json_get_text(frame, "file") ?: "", text);
            free(text);
        }
        markup(page, "</ol></section>\n");
    }
    json_decref(stack);
}

static void print_evidence(struct buffer *page, const struct entry *entry)
{
    char *evidence = facts_evidence(entry);
    if (*evidence)
        markup(page,
               "<section><h2>What it depends on</h2><pre class=\"prose\">%s</pre></section>\n",
               evidence);
    free(evidence);
}

static void print_replay(struct buffer *page, const struct entry *entry)
{
    const char *command = json_get_text(entry->json, "replay");
    if (!command)
        return;
    markup(page, "<section><h2>Replay");
    if (entry->reproducer_count)
        markup(page,
               " <span><a href=\"../" REPRODUCER_FILES "/%s\" download>the reproducer</a>, %s "
               "bytes</span>",
               entry_reproducer_name(entry).text,
               number_text(entry->reproducers->input.bytes.size).text);
    markup(page, "</h2><pre class=\"command\">%s</pre></section>\n", command);
}

static void print_related(struct buffer *page, const struct dossier *dossier,
                          const struct entry *entry)
{
    const json_t *links = json_object_get(entry->json, "related");
    size_t shown = 0;
    for (size_t i = 0; i < json_array_size(links); i++) {
        const json_t *link = json_array_get(links, i);
        const struct entry *other = dossier_find(dossier, json_get_text(link, "id"));
        if (!other)
            continue;
        if (!shown++)
            markup(page, "<section><h2>Related</h2><ul>\n");
        char *title = facts_title(other);
        markup(page, "<li><a href=\"%s.html\">%s</a> <span class=\"faint\">%s</span></li>\n",
               other->id, title, json_get_text(link, "reason") ?: "");
        free(title);
    }
    if (shown)
        markup(page, "</ul></section>\n");
}

static void print_log(struct buffer *page, const json_t *log)
{
    markup(page, "<tr><td><code>%s:%" PRIu64 "</code></td><td>", json_get_text(log, "source") ?: "",
           json_get_count(log, "line"));
    if (json_get_count(log, "run"))
        markup(page, "%" PRIu64, json_get_count(log, "run"));
    if (json_get_count(log, "event"))
        markup(page, ":%" PRIu64 ":%" PRIu64, json_get_count(log, "lumi"),
               json_get_count(log, "event"));
    for (const char *const *key = (const char *[]){"module", "release", "host", "time", NULL}; *key;
         key++)
        markup(page, "</td><td>%s", json_get_text(log, *key) ?: "");
    markup(page, "</td></tr>\n");
}

static void print_guilty(struct buffer *page, const json_t *guilty)
{
    struct buffer need = {0};
    guilty_describe_need(guilty, &need);
    markup(page, "<tr><td><code>%s</code></td><td>%s</td><td>%s</td><td><code>%s</code>",
           json_get_text(guilty, "input") ?: "", guilty_event_name(guilty).text, buffer_text(&need),
           json_get_text(guilty, "log") ?: "");
    if (guilty_is_disputed(guilty))
        markup(page, " <b>tells of another fault:</b> %s", json_get_text(guilty, "log_signature"));
    markup(page, "</td></tr>\n");
    buffer_free(&need);
}

static void print_table(struct buffer *page, const char *title, const char *const *columns,
                        const json_t *rows, void (*print_row)(struct buffer *, const json_t *))
{
    size_t count = json_array_size(rows);
    if (!count)
        return;
    markup(page, "<section><h2>%s <span>", title);
    if (count > ROWS_SHOWN)
        markup(page, "the first %d of ", ROWS_SHOWN);
    markup(page, "%zu</span></h2><table><thead><tr>", count);
    for (; *columns; columns++)
        markup(page, "<th>%s</th>", *columns);
    markup(page, "</tr></thead><tbody>\n");
    for (size_t i = 0; i < MIN(count, ROWS_SHOWN); i++)
        print_row(page, json_array_get(rows, i));
    markup(page, "</tbody></table></section>\n");
}

void bucket_page_print(struct buffer *page, const struct dossier *dossier,
                       const struct entry *entry)
{
    print_heading(page, dossier, entry);
    markup(page, "<div class=\"columns\"><div>\n");
    print_source(page, entry);
    print_stack(page, entry);
    print_evidence(page, entry);
    markup(page, "</div><div>\n");
    print_facts(page, entry);
    print_related(page, dossier, entry);
    markup(page, "</div></div>\n");
    print_replay(page, entry);
    if (entry->reproducer_count)
        picture_print(page, entry->reproducers);
    print_table(page, "Guilty events", (const char *[]){"File", "Event", "Replay", "Log", NULL},
                json_object_get(entry->json, "guilty"), print_guilty);
    print_table(page, "Logs",
                (const char *[]){"Log", "Event", "Module", "Release", "Host", "Time", NULL},
                json_object_get(entry->json, "sightings"), print_log);
    markup(page, "</main>\n");
}
