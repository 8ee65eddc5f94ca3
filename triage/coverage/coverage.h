// Which lines, kernels and assertions of the user's device code have run. docs/coverage.md says
// what that means, and describes the JSON.
#pragma once

#include "core/buffer.h"
#include "core/json.h"

#include <stdio.h>

// A coverage is an object of these objects. Inlined copies and instances of templates are summed.
//
//     modules     the key of each that was charted, to whether its counters could be kept
//     files       path, to an object of line number to count
//     kernels     each with `symbol`, `file`, `line` and `launches`; no file without -lineinfo
//     assertions  each with `file`, `line`, `assertion`, `tested` and `failed`
json_t *coverage_create(void);

// `file` is printable. The last two take the reference.
void coverage_add_line(json_t *coverage, const char *file, uint64_t line, uint64_t count);
void coverage_add_kernel(json_t *coverage, json_t *kernel);
void coverage_add_assertion(json_t *coverage, json_t *assertion);

void coverage_add(json_t *coverage, const json_t *other);

// Adds what a folder of core/chart.h holds. Its processes may still be running.
bool coverage_add_charts(json_t *coverage, const char *folder, struct error *error);

// The same as arrays in the order of the source: `files`, each with its `file` and `lines` of
// `line` and `count`; `kernels`; and `assertions`.
json_t *coverage_in_order(const json_t *coverage);

// Each fails as unsupported if there is no line. The path "-" is standard output.
bool coverage_check_lines(const json_t *coverage, struct error *error);
bool coverage_write_lcov(const json_t *coverage, const char *path, struct error *error);

// What reports show, and their JSON has as COVERAGE_MEMBER.
#define COVERAGE_MEMBER "device_coverage"
json_t *coverage_summarise(const json_t *coverage);

// Each appends whole lines. The first has the totals, and whatever they leave out.
void coverage_describe_briefly(const json_t *summary, const char *prefix, struct buffer *text);
void coverage_describe(const json_t *summary, struct buffer *text);

// Nothing for NULL.
void coverage_print_briefly(const json_t *summary, const char *prefix, FILE *stream);

// For a member of the summary's `files`: "12, 40-43", to free().
char *coverage_missed_text(const json_t *file);

// How many characters the paths of the summary's files have in common, up to a slash.
size_t coverage_root_length(const json_t *summary);

// Rounded down to a tenth, so that only all is 100.
double coverage_percent(const json_t *summary_or_file);

// The summary's lists of kernels and assertions, and the member that names each item. The table
// ends with {0}.
struct coverage_list {
    const char *key, *name, *title;
};
extern const struct coverage_list coverage_lists[];

// For an item of those: "fit.cu:12", to free().
char *coverage_place_text(const json_t *record);
