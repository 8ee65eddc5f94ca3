// From a chart and its counters to lines: how often each instruction ran, which of those runs had
// any bearing on the program, and what that says of each line.
#include "triage/coverage/coverage.h"

#include "core/chart.h"
#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

struct line_counts {
    uint64_t by_evidence[EVIDENCE_FIRM + 1];
    bool has_code, has_firm;
};

struct reckoning {
    struct chart chart;
    const int64_t *launches, *gates;
    uint64_t *began; // for each step
    bool *needed;    // for each register: something that matters has read it
    struct line_counts *lines;
    json_t *paths; // by their offsets in the text
};

static int64_t gate(const struct reckoning *reckoning, size_t step, size_t which)
{
    return reckoning->gates[step * CHART_GATES + which];
}

// A launch's stops are counted just before its edges, so a live counter may be ahead of the rest.
static uint64_t changed_by(uint64_t count, int64_t change)
{
    return change < 0 && -(uint64_t)change > count ? 0 : count + (uint64_t)change;
}

// Each step is taken once all that lead to it have been. The uncounted edges form no cycle.
static void follow_flow(struct reckoning *reckoning)
{
    const struct chart *chart = &reckoning->chart;
    uint32_t *waiting = memory_allocate(chart->count.steps, sizeof *waiting);
    for (uint32_t i = 0; i < chart->count.steps; i++)
        if (chart->steps[i].next != CHART_NONE)
            waiting[chart->steps[i].next]++;
    for (uint32_t first = 0; first < chart->count.steps; first++)
        for (uint32_t i = first, next; i != CHART_NONE && !waiting[i]; i = next) {
            uint64_t *began = reckoning->began;
            began[i] = changed_by(began[i], gate(reckoning, i, CHART_BEFORE));
            waiting[i] = CHART_NONE;
            if ((next = chart->steps[i].next) != CHART_NONE) {
                began[next] += changed_by(began[i], gate(reckoning, i, CHART_AFTER));
                waiting[next]--;
            }
        }
    free(waiting);
}

static uint64_t passes(const struct reckoning *reckoning, uint32_t index)
{
    return MIN(changed_by(0, gate(reckoning, index, CHART_GUARD)), reckoning->began[index]);
}

// Whether it would be missed if it were not there. One at which a thread failed would be.
static bool matters(const struct reckoning *reckoning, uint32_t index)
{
    const struct chart_step *step = &reckoning->chart.steps[index];
    const uint32_t *written = reckoning->chart.registers + step->first_register;
    bool found = step->evidence != EVIDENCE_VALUE || gate(reckoning, index, CHART_AFTER) < 0;
    for (uint32_t i = 0; i < step->written; i++)
        found |= written[i] != CHART_NONE && reckoning->needed[written[i]];
    return found && reckoning->began[index];
}

static uint64_t runs(const struct reckoning *reckoning, uint32_t index)
{
    const struct chart_step *step = &reckoning->chart.steps[index];
    return step->condition == CHART_NONE || step->selects ? reckoning->began[index]
                                                          : passes(reckoning, index);
}

// True if that is news.
static bool need(struct reckoning *reckoning, uint32_t index)
{
    return index != CHART_NONE && !reckoning->needed[index] && (reckoning->needed[index] = true);
}

static bool need_operands(struct reckoning *reckoning, uint32_t index)
{
    const struct chart_step *step = &reckoning->chart.steps[index];
    const uint32_t *read = reckoning->chart.registers + step->first_register + step->written;
    uint64_t first = passes(reckoning, index), second = reckoning->began[index] - first;
    bool news = need(reckoning, step->condition);
    for (uint32_t i = 0; i < step->read; i++)
        if (!step->selects ? runs(reckoning, index) : i ? second : first)
            news |= need(reckoning, read[i]);
    return news;
}

static void find_needed_registers(struct reckoning *reckoning)
{
    for (bool news = true; news;) {
        news = false;
        for (uint32_t i = reckoning->chart.count.steps; i-- > 0;)
            if (matters(reckoning, i))
                news |= need_operands(reckoning, i);
    }
}

// A line ran as often as its busiest instruction. The line of an inlined call goes by the first of
// the callee's instructions that ran, since the busiest may be in a loop.
static void count_lines(struct reckoning *reckoning)
{
    const struct chart *chart = &reckoning->chart;
    for (uint32_t i = 0; i < chart->count.steps; i++) {
        const struct chart_step *step = &chart->steps[i];
        uint64_t count = matters(reckoning, i) ? runs(reckoning, i) : 0;
        for (uint32_t at = step->line; at != CHART_NONE; at = chart->lines[at].caller) {
            struct line_counts *line = &reckoning->lines[at];
            uint64_t *most = &line->by_evidence[MIN(step->evidence, EVIDENCE_FIRM)];
            if (at == step->line || !*most)
                *most = MAX(*most, count);
            line->has_code = true;
            line->has_firm |= step->evidence == EVIDENCE_FIRM;
        }
    }
}

static uint64_t count_of(const struct line_counts *line)
{
    return MAX(line->by_evidence[line->has_firm ? EVIDENCE_FIRM : EVIDENCE_VALUE],
               line->by_evidence[EVIDENCE_JUMP]);
}

static json_t *path_of(struct reckoning *reckoning, const struct chart_line *line)
{
    const char *key = (const char *)&line->file;
    if (!json_object_getn(reckoning->paths, key, sizeof line->file))
        json_object_setn_new_nocheck(reckoning->paths, key, sizeof line->file,
                                     json_text(reckoning->chart.text + line->file));
    return json_object_getn(reckoning->paths, key, sizeof line->file);
}

static json_t *with_place(struct reckoning *reckoning, uint32_t index, json_t *record)
{
    const struct chart_line *line = index == CHART_NONE ? NULL : &reckoning->chart.lines[index];
    json_object_set(record, "file", line ? path_of(reckoning, line) : json_null());
    json_object_set_new(record, "line", line ? json_integer(line->number) : json_null());
    return record;
}

// The copies that unrolling makes of an assertion share their line, whose count is added once.
static void add_assertions(json_t *coverage, struct reckoning *reckoning)
{
    const struct chart *chart = &reckoning->chart;
    for (uint32_t i = 0; i < chart->count.assertions; i++) {
        const struct chart_assertion *assertion = &chart->assertions[i];
        const char *text = chart->text + assertion->text;
        bool is_copy = false;
        for (const struct chart_assertion *other = chart->assertions; other < assertion; other++)
            is_copy |= other->line == assertion->line && !strcmp(chart->text + other->text, text);
        uint64_t failed = runs(reckoning, assertion->step);
        uint64_t tested = is_copy ? 0 : count_of(&reckoning->lines[assertion->line]);
        coverage_add_assertion(
            coverage,
            with_place(reckoning, assertion->line,
                       json_pack("{so sI sI}", "assertion", json_text(text), "tested",
                                 (json_int_t)MAX(tested, failed), "failed", (json_int_t)failed)));
    }
}

static void add_reckoning(json_t *coverage, struct reckoning *reckoning)
{
    const struct chart *chart = &reckoning->chart;
    for (uint32_t i = 0; i < chart->count.lines; i++)
        if (reckoning->lines[i].has_code)
            coverage_add_line(coverage, json_string_value(path_of(reckoning, &chart->lines[i])),
                              chart->lines[i].number, count_of(&reckoning->lines[i]));
    for (uint32_t i = 0; i < chart->count.functions; i++) {
        const struct chart_function *function = &chart->functions[i];
        bool of_toolkit = function->has_lines && function->line == CHART_NONE;
        if (function->is_kernel && !of_toolkit)
            coverage_add_kernel(
                coverage,
                with_place(reckoning, function->line,
                           json_pack("{so sI}", "symbol", json_text(chart->text + function->name),
                                     "launches", (json_int_t)reckoning->launches[i])));
    }
    add_assertions(coverage, reckoning);
}

static void reckon(json_t *coverage, const struct chart *chart, const void *counters)
{
    struct reckoning reckoning = {
        .chart = *chart,
        .launches = counters,
        .gates = (const int64_t *)counters + chart->count.functions,
        .began = memory_allocate(chart->count.steps, sizeof *reckoning.began),
        .needed = memory_allocate(chart->count.register_limit, sizeof *reckoning.needed),
        .lines = memory_allocate(chart->count.lines, sizeof *reckoning.lines),
        .paths = json_object()};
    follow_flow(&reckoning);
    find_needed_registers(&reckoning);
    count_lines(&reckoning);
    add_reckoning(coverage, &reckoning);
    free(reckoning.began);
    free(reckoning.needed);
    free(reckoning.lines);
    json_decref(reckoning.paths);
}

static bool add_chart(json_t *coverage, const char *folder, const char *key, struct error *error)
{
    char *path = text_format("%s/%s" CHART_ENDING, folder, key);
    char *counts = text_format("%s/%s" CHART_COUNTS_ENDING, folder, key);
    struct chart chart;
    struct buffer counters = {0};
    bool done = chart_read(path, &chart, error) &&
                file_read(counts, chart_counts_size(&chart), &counters, error) &&
                (counters.size == chart_counts_size(&chart) ||
                 fail(error, "%s: the counters are cut off", counts));
    if (done)
        reckon(coverage, &chart, counters.bytes);
    chart_free(&chart);
    buffer_free(&counters);
    free(counts);
    free(path);
    return done;
}

// KEY.failed comes after KEY.chart, so it has the last word.
bool coverage_add_charts(json_t *coverage, const char *folder, struct error *error)
{
    struct path_list files = {0};
    bool done = file_list(folder, &files, error);
    for (size_t i = 0; done && i < files.count; i++) {
        const char *name = path_name(files.paths[i]);
        char *key = text_format("%.*s", (int)strcspn(name, "."), name);
        bool is_chart = text_ends_with(name, CHART_ENDING);
        if (is_chart || text_ends_with(name, CHART_FAILED_ENDING))
            json_object_set(json_object_get(coverage, "modules"), key, json_boolean(is_chart));
        done = !is_chart || add_chart(coverage, folder, key, error);
        free(key);
    }
    path_list_free(&files);
    return done;
}
