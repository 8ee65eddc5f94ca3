// Takes off a line what terminals, browsers, editors and log collectors have put on it.
#pragma once

#include "triage/logs/match.h"

// Appends the line without colour codes, HTML entities, typographic quotes and control characters.
// Of a line in JSON, only the logged text is kept.
void plain_append(struct buffer *text, struct span line);
