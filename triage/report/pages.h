// The parts of the HTML report. Each appends to a page.
#pragma once

#include "triage/dossier.h"
#include "triage/report/markup.h"

#define BUCKET_PAGES "buckets"
#define REPRODUCER_FILES "reproducers"

// What stands within <body>.
void index_page_print(struct buffer *page, const struct dossier *dossier);
void bucket_page_print(struct buffer *page, const struct dossier *dossier,
                       const struct entry *entry);

// A member of the document's `campaigns`.
void campaign_section_print(struct buffer *page, const struct dossier *dossier,
                            const json_t *campaign);
void lines_section_print(struct buffer *page, const json_t *campaign);

// Four cells of a table: a bar, and the three numbers.
void gauge_cells_print(struct buffer *page, double percent, uint64_t part, uint64_t whole);

// Figures of what a case lights up; nothing for any other input.
void picture_print(struct buffer *page, const struct reproducer *reproducer);
