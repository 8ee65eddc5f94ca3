// Compiles the regular expression of a pattern, and finds it in text.
#pragma once

#include "triage/logs/patterns.h"

// A part of someone else's text. `start` is NULL for none.
struct span {
    const char *start;
    const char *end;
};

struct match {
    const struct pattern *pattern;
    struct span whole;
    struct span fields[FIELD_COUNT];
};

// NULL on failure.
struct expression *expression_compile(const char *source, enum role role, struct error *error);
void expression_free(struct expression *expression);

// The first match in `text` that starts at `from` or later.
bool match_pattern(const struct pattern *pattern, struct span text, const char *from,
                   struct match *match);

// The same for the first pattern of a role that matches at all.
bool match_role(const struct patterns *patterns, enum role role, struct span text, const char *from,
                struct match *match);
bool match_text(const struct patterns *patterns, enum role role, const char *text,
                struct match *match);

// How many searches of this thread were given up at PCRE2's limits, and so found nothing.
uint64_t match_failures(void);

struct span span_of(const char *text);

// A trimmed copy on one line, to free(); NULL if nothing is left.
char *span_copy(struct span span);

// The decimal number that it starts with; 0 if there is none, or it has more than 18 digits.
uint64_t span_number(struct span span);
