#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "core/units.h"
#include "triage/report/facts.h"
#include "triage/report/pages.h"
#include "triage/report/plot.h"

#include <inttypes.h>
#include <stdlib.h>

#define BUFFERS_SHOWN 12
#define SERIES_COLOURS 4
#define HEAD_ROOM 1.08 // above a chart's highest value

static struct plot over_time(struct buffer *page, const json_t *campaign, const char *title,
                             double highest)
{
    double seconds = json_number_value(json_object_get(campaign, "seconds"));
    return (struct plot){page, 470, 150,
                         .x = {"time of fuzzing", 0, MAX(seconds, 1), .is_clock = true},
                         .y = {title, 0, MAX(highest, 1) * HEAD_ROOM, .is_whole = true}};
}

static void print_coverage(struct buffer *page, const json_t *campaign)
{
    const json_t *workers = json_object_get(campaign, "coverage");
    if (!json_array_size(workers))
        return;
    struct plot plot =
        over_time(page, campaign, "edges", (double)json_get_count(campaign, "edges"));
    plot_begin(&plot, "Coverage, as each engine counts it");
    for (size_t i = 0; i < json_array_size(workers); i++) {
        const json_t *samples = json_object_get(json_array_get(workers, i), "samples");
        markup(page, "<path class=\"line series%zu\" d=\"M%.1f %.1f", i % SERIES_COLOURS,
               plot_x(&plot, 0), plot_y(&plot, 0));
        for (size_t j = 0; j < json_array_size(samples); j++) {
            const json_t *sample = json_array_get(samples, j);
            markup(page, "H%.1fV%.1f", plot_x(&plot, json_number_value(json_array_get(sample, 0))),
                   plot_y(&plot, json_number_value(json_array_get(sample, 2))));
        }
        markup(page, "\"/>\n");
    }
    plot_end(&plot);
    markup(page, "<p class=\"legend\">");
    for (size_t i = 0; i < json_array_size(workers); i++)
        markup(page, "<span><i class=\"series%zu\"></i>%s</span>", i % SERIES_COLOURS,
               json_get_text(json_array_get(workers, i), "worker"));
    markup(page, "</p></figure>\n");
}

static void print_discoveries(struct buffer *page, const struct dossier *dossier,
                              const json_t *campaign)
{
    const json_t *found = json_object_get(campaign, "found");
    size_t count = json_array_size(found);
    struct plot plot = over_time(page, campaign, "buckets", (double)count);
    struct buffer dots = {0};
    plot_begin(&plot, "Buckets found");
    markup(page, "<path class=\"line steps\" d=\"M%.1f %.1f", plot_x(&plot, 0), plot_y(&plot, 0));
    for (size_t i = 0; i < count; i++) {
        double after = json_number_value(json_object_get(json_array_get(found, i), "after"));
        double x = plot_x(&plot, MIN(after, plot.x.high)), y = plot_y(&plot, (double)i + 1);
        const struct entry *entry =
            dossier_find(dossier, json_get_text(json_array_get(found, i), "id"));
        markup(page, "H%.1fV%.1f", x, y);
        if (!entry)
            continue;
        char *title = facts_title(entry);
        markup(&dots,
               "<a href=\"" BUCKET_PAGES "/%s.html\"><circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" "
               "r=\"3.5\"><title>%s: %s</title></circle></a>\n",
               entry->id, severity_names[entry->finding.severity], x, y, clock_text(after).text,
               title);
        free(title);
    }
    markup(page, "H%.1f\"/>\n", plot_x(&plot, plot.x.high));
    buffer_print(page, "%s", buffer_text(&dots));
    buffer_free(&dots);
    plot_end(&plot);
    markup(page, "</figure>\n");
}

void gauge_cells_print(struct buffer *page, double percent, uint64_t part, uint64_t whole)
{
    markup(page,
           "<td class=\"gauge\"><svg width=\"100\" height=\"8\"><rect width=\"100\" "
           "height=\"8\"/><rect class=\"used\" width=\"%g\" height=\"8\"/></svg></td>"
           "<td class=\"number\">%g%%</td><td class=\"number\">%s</td><td class=\"number\">%s</td>",
           percent, percent, number_text(part).text, number_text(whole).text);
}

static void print_buffer(struct buffer *page, const json_t *record)
{
    uint64_t size = json_get_count(record, "size"), reached = json_get_count(record, "reached");
    uint64_t percent = reached * 100 / MAX(size, 1);
    markup(page, "<tr>");
    gauge_cells_print(page, (double)percent, reached, size);
    markup(page,
           "<td class=\"kind\">%s <span class=\"faint\">%s:%" PRIu64 "</span></td>"
           "<td class=\"fault\"><code>%s</code></td></tr>\n",
           json_get_text(record, "kernel") ?: "", path_name(json_get_text(record, "file") ?: ""),
           json_get_count(record, "line"), json_get_text(record, "statement") ?: "");
}

static void print_headroom(struct buffer *page, const json_t *records)
{
    if (!json_array_size(records))
        return;
    markup(page, "<h3>Buffers that came closest to full</h3><table class=\"headroom\"><thead><tr>"
                 "<th colspan=\"2\">Use</th><th class=\"number\">Bytes</th><th class=\"number\">Of"
                 "</th><th>Function</th><th>Access</th></tr></thead><tbody>\n");
    for (size_t i = 0; i < MIN(json_array_size(records), BUFFERS_SHOWN); i++)
        print_buffer(page, json_array_get(records, i));
    markup(page, "</tbody></table>\n");
}

void campaign_section_print(struct buffer *page, const struct dossier *dossier,
                            const json_t *campaign)
{
    static const char *const figures[][2] = {{"executions", "executions"},
                                             {"kernel_launches", "kernel launches"},
                                             {"edges", "edges"},
                                             {"corpus", "cases"}};
    struct buffer checks = {0};
    checks_describe(checks_from_json(json_object_get(campaign, "checks")), &checks);
    markup(page, "<section><h2>Campaign <span>%s</span></h2><p class=\"figures\">",
           json_get_text(campaign, "path"));
    markup(page, "<span><b>%s</b> for <b>%s</b></span>",
           path_name(json_get_text(campaign, "target") ?: ""),
           clock_text(json_number_value(json_object_get(campaign, "seconds"))).text);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        markup(page, "<span><b>%s</b> %s</span>",
               number_text(json_get_count(campaign, figures[i][0])).text, figures[i][1]);
    for (const char *const *key = (const char *[]){"defects", "inject", NULL}; *key; key++)
        if (json_get_text(campaign, *key))
            markup(page, "<span>%s: %s</span>", *key, json_get_text(campaign, *key));
    if (json_get_count(campaign, "unchecked_for_races"))
        markup(page, "<span><b>%s</b> checked for races</span>",
               number_text(json_get_count(campaign, "executions") -
                           json_get_count(campaign, "unchecked_for_races"))
                   .text);
    enum venue venue = venue_named(json_get_text(campaign, "device"));
    if (venue == VENUE_VIRTUAL)
        markup(page, "<span>checks: %s</span>", buffer_text(&checks));
    else
        markup(page, "<span>on %s</span>", venue_words(venue));
    markup(page, "</p>\n<div class=\"plots\">");
    buffer_free(&checks);
    print_coverage(page, campaign);
    print_discoveries(page, dossier, campaign);
    markup(page, "</div>\n");
    print_headroom(page, json_object_get(campaign, "headroom"));
    lines_section_print(page, campaign);
    markup(page, "</section>\n");
}
