// The reports of a triage. docs/reports.md describes each.
#pragma once

#include "triage/dossier.h"

// Writes index.html and what it needs. It replaces an earlier report, and nothing else.
bool html_write(struct dossier *dossier, const char *folder, struct error *error);

// Whether this file is a page of such a report.
bool html_recognise(const char *path);

// Each appends a whole document.
void markdown_print(const struct dossier *dossier, struct buffer *text);
void junit_print(const struct dossier *dossier, struct buffer *text);

// For a terminal: what the database knows of each bucket. Print it with text_print.
void states_print(const struct dossier *dossier, struct buffer *text);

// Likewise, what a GPU made of each.
void states_print_marks(const struct dossier *dossier, struct buffer *text);
