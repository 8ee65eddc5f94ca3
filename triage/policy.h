// Which findings a command shows, and which of those make it fail.
#pragma once

#include "core/finding.h"

struct suppression {
    char *pattern;
    size_t line;
    uint64_t matches;
};

// {0} hides notes, suppresses nothing, and fails on warnings and errors.
struct policy {
    bool shows_notes;
    bool passes_warnings;

    char *path; // of the suppressions, or NULL
    struct suppression *suppressions;
    size_t suppression_count;
    uint64_t suppressed; // by policy_admit so far
};

// A signature on each line, in which * stands for any text and \* for a star. Lines that are empty
// or start with # are passed over. Free the policy whatever the result.
bool policy_read_suppressions(struct policy *policy, const char *path, struct error *error);

// Whether a finding is shown. The second also counts it if it is suppressed.
bool policy_shows(const struct policy *policy, const struct finding *finding);
bool policy_admit(struct policy *policy, const struct finding *finding);

// Whether a finding that is shown calls for EXIT_FINDINGS.
bool policy_fails(const struct policy *policy, const struct finding *finding);

// Each tells how many were suppressed, and which lines matched nothing. The first puts `prefix`
// before each line; the second adds the members `suppressed` and `unused_suppressions`.
void policy_print(const struct policy *policy, const char *prefix, FILE *stream);
void policy_add_json(const struct policy *policy, json_t *document);

void policy_free(struct policy *policy);
