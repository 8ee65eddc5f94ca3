#include "triage/coverage/coverage.h"
#include "triage/report/pages.h"

#include <stdlib.h>
#include <string.h>

static void print_files(struct buffer *page, const json_t *summary)
{
    const json_t *files = json_object_get(summary, "files"), *file;
    size_t root = coverage_root_length(summary), i;
    if (!json_array_size(files))
        return;
    markup(page, "<table class=\"headroom\"><thead><tr><th colspan=\"2\">Reached</th><th "
                 "class=\"number\">Lines</th><th class=\"number\">Of</th><th>File</th><th>Lines "
                 "never reached</th></tr></thead><tbody>\n");
    json_array_foreach (files, i, file) {
        char *missed = coverage_missed_text(file);
        markup(page, "<tr>");
        gauge_cells_print(page, coverage_percent(file), json_get_count(file, "lines_reached"),
                          json_get_count(file, "lines"));
        markup(page, "<td class=\"kind\" title=\"%s\">%s</td><td>%s</td></tr>\n",
               json_get_text(file, "file"), json_get_text(file, "file") + root, missed);
        free(missed);
    }
    markup(page, "</tbody></table>\n");
}

static void print_list(struct buffer *page, const struct coverage_list *list, const json_t *records)
{
    const json_t *record;
    size_t i;
    if (!json_array_size(records))
        return;
    markup(page, "<h3>%s</h3><table class=\"headroom\"><tbody>\n", list->title);
    json_array_foreach (records, i, record) {
        char *place = coverage_place_text(record);
        markup(page,
               "<tr><td class=\"kind\" title=\"%s\">%s</td>"
               "<td class=\"fault\"><code>%s</code></td></tr>\n",
               json_get_text(record, "file") ?: "", place, json_get_text(record, list->name));
        free(place);
    }
    markup(page, "</tbody></table>\n");
}

void lines_section_print(struct buffer *page, const json_t *campaign)
{
    const json_t *summary = json_object_get(campaign, COVERAGE_MEMBER);
    if (!json_is_object(summary))
        return;
    struct buffer headline = {0};
    coverage_describe_briefly(summary, "", &headline);
    markup(page, "<h3>Device coverage</h3>\n");
    for (char *rest = (char *)headline.bytes; *rest;)
        markup(page, "<p>%s</p>\n", strsep(&rest, "\n"));
    buffer_free(&headline);
    print_files(page, summary);
    for (const struct coverage_list *list = coverage_lists; list->key; list++)
        print_list(page, list, json_object_get(summary, list->key));
}
