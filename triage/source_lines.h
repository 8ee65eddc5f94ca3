// The source around a statement, for a report.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

// Appends an excerpt: the `file`, the number of its `first` line, its `lines`, and the numbers of
// those that are `marked`. A statement inside the last excerpt is only marked there. If the file
// was edited, the statement is sought nearest to its old line; if it is gone, nothing is added.
void source_lines_add(json_t *excerpts, const char *file, uint32_t line, const char *statement);

// `index` counts from the excerpt's first line.
bool source_lines_is_marked(const json_t *excerpt, size_t index);
