#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "core/units.h"
#include "triage/report/facts.h"
#include "triage/report/pages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PATHS_SHOWN 200

// The earliest or the latest time that is known of a bucket, or "".
static const char *time_seen(const struct entry *entry, const char *key)
{
    if (json_object_get(entry->json, "record"))
        return entry_text(entry, "record", key) ?: "";
    const json_t *logs = json_object_get(entry->json, "sightings");
    size_t shares = json_array_size(entry->shares);
    const char *best = "";
    for (size_t i = 0; i < shares + json_array_size(logs); i++) {
        const char *time = i < shares ? json_get_text(json_array_get(entry->shares, i), key)
                                      : json_get_text(json_array_get(logs, i - shares), "time");
        bool has_year = time && strspn(time, "0123456789") == 4;
        if (has_year && (!*best || (strcmp(time, best) < 0) == (strcmp(key, "first_seen") == 0)))
            best = time;
    }
    return best;
}

static void print_time(struct buffer *page, const char *time)
{
    char *shown = text_format("%.16s", time), *mark = strchr(shown, 'T');
    if (mark)
        *mark = ' ';
    markup(page, "<td class=\"time\" title=\"%s\">%s</td>", time, shown);
    free(shown);
}

// The filter also searches what only the bucket's own page shows.
static void print_search_text(struct buffer *page, const struct entry *entry)
{
    json_t *facts = facts_list(entry);
    markup(page, " data-text=\"%s %s", entry->id, entry->finding.entry ?: "");
    for (size_t i = 0; i < json_array_size(facts); i++)
        markup(page, " %s", json_string_value(json_array_get(json_array_get(facts, i), 1)));
    markup(page, "\"");
    json_decref(facts);
}

static void print_row(struct buffer *page, const struct entry *entry, size_t number)
{
    const struct finding *finding = &entry->finding;
    const char *severity = severity_names[finding->severity];
    const char *state = entry_text(entry, "record", "state");
    const char *mark = entry_text(entry, "gpu", "mark") ?: "not-tried";
    char *dependence = facts_dependence(entry);
    uint64_t count = json_get_count(entry->json, "count");
    markup(page, "<tr data-severity=\"%s\" data-kind=\"%s\" data-state=\"%s\"", severity,
           finding_kind_names[finding->kind], state ?: "");
    print_search_text(page, entry);
    markup(page, "><td class=\"number faint\" data-key=\"%zu\">%zu</td>", number, number);
    markup(page, "<td data-key=\"%d\"><span class=\"severity %s\">%s</span></td>",
           (int)finding->severity, severity, severity);
    markup(page, "<td class=\"kind\">%s</td>", finding_kind_names[finding->kind]);
    markup(page, "<td class=\"fault\"><a href=\"" BUCKET_PAGES "/%s.html\">%s</a>", entry->id,
           facts_place(entry));
    if (finding->file && finding->line)
        markup(page, " <span class=\"faint\">%s:%u</span>", path_name(finding->file),
               finding->line);
    if (strcmp(mark, "not-tried") != 0)
        markup(page, " <span class=\"faint\">%s on a GPU</span>",
               strcmp(mark, "confirmed") == 0 ? mark : "not reproduced");
    markup(page, "<code>%s</code></td><td class=\"depends\">%s</td>", facts_gist(entry),
           dependence);
    markup(page, "<td class=\"number\" data-key=\"%" PRIu64 "\">%s</td>", count,
           number_text(count).text);
    if (state)
        markup(page, "<td><span class=\"state %s\" title=\"%s\">%s</span>%s</td>", state,
               entry_text(entry, "record", "note") ?: "", state,
               strcmp(entry_text(entry, "verification", "result") ?: "", "unverified") == 0
                   ? " not verified"
                   : "");
    print_time(page, time_seen(entry, "first_seen"));
    print_time(page, time_seen(entry, "last_seen"));
    markup(page, "</tr>\n");
    free(dependence);
}

static void print_list(struct buffer *page, const struct dossier *dossier)
{
    static const char *const columns[] = {"#",     "Severity",   "Kind",
                                          "Fault", "Depends on", "Count",
                                          "State", "First seen", "Last seen"};
    bool has_states = entry_text(dossier->entries, "record", "state");
    markup(page, "<div class=\"filters\" hidden><input type=\"search\" id=\"search\" "
                 "aria-label=\"Filter\" placeholder=\"Filter by function, file, run, host ...\">");
    for (const char *const *name = (const char *[]){"severity", "kind", "state", NULL}; *name;
         name++)
        if (has_states || strcmp(*name, "state") != 0)
            markup(
                page,
                "<select id=\"%s\" aria-label=\"%s\"><option value=\"\">any %s</option></select>",
                *name, *name, *name);
    markup(page, "<output id=\"shown\"></output></div>\n<table id=\"buckets\"><thead><tr>");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (has_states || strcmp(columns[i], "State") != 0)
            markup(page, "<th class=\"%s\"><button>%s</button></th>",
                   !i || strcmp(columns[i], "Count") == 0 ? "number" : "", columns[i]);
    markup(page, "</tr></thead><tbody>\n");
    for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
        for (size_t i = 0; i < dossier->count; i++)
            if (dossier->entries[i].finding.severity == severity)
                print_row(page, &dossier->entries[i], i + 1);
    markup(page, "</tbody></table>\n");
}

static void print_coincidences(struct buffer *page, const json_t *groups)
{
    if (!json_array_size(groups))
        return;
    markup(page, "<section><h2>Crashes that share a node and a moment</h2><ul>\n");
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        markup(page, "<li><code>%s</code> at %s: %zu crashes</li>\n",
               json_get_text(group, "host") ?: "", json_get_text(group, "time") ?: "",
               json_array_size(json_object_get(group, "sources")));
    }
    markup(page, "</ul></section>\n");
}

static void print_paths(struct buffer *page, const json_t *paths, const char *heading)
{
    size_t count = json_array_size(paths);
    if (!count)
        return;
    markup(page, "<details><summary>%s (%zu)</summary><pre>", heading, count);
    for (size_t i = 0; i < MIN(count, PATHS_SHOWN); i++)
        markup(page, "%s\n", json_string_value(json_array_get(paths, i)));
    if (count > PATHS_SHOWN)
        markup(page, "and %zu more\n", count - PATHS_SHOWN);
    markup(page, "</pre></details>\n");
}

void index_page_print(struct buffer *page, const struct dossier *dossier)
{
    const json_t *document = dossier->document, *campaigns = json_object_get(document, "campaigns");
    char *summary = facts_summary(dossier);
    markup(page, "<header><b>Quench</b><span>triage report</span></header>\n<main><h1>%s</h1>\n",
           summary);
    free(summary);
    if (dossier->policy->suppressed)
        markup(page, "<p class=\"faint\">Suppressed: %" PRIu64 " more.</p>\n",
               dossier->policy->suppressed);
    if (dossier->count)
        print_list(page, dossier);
    print_coincidences(page, json_object_get(document, "coincidences"));
    for (size_t i = 0; i < json_array_size(campaigns); i++)
        campaign_section_print(page, dossier, json_array_get(campaigns, i));
    print_paths(page, json_object_get(document, "passed_over"), "Not checked; may hide a crash");
    print_paths(page, json_object_get(document, "unmatched"), "With no crash in them");
    markup(page, "</main>\n");
}
