// What a program prints when nothing goes wrong, as learnt from several clean runs.
#pragma once

#include "core/file.h"

// {0} has seen no run.
struct expectation {
    struct path_list lines; // of standard output, with a mark for each word that varies
    size_t runs;
    size_t varying_words;

    // The runs differed in the number or order of their lines. Only those that all of them had are
    // kept, and they may stand anywhere.
    bool is_loose;

    size_t complaints, error_lines; // the most that any run had
};

void expectation_learn(struct expectation *expectation, const char *output, const char *errors);

// How `output` departs from it, to free(); NULL if it does not.
char *expectation_difference(const struct expectation *expectation, const char *output);

// Whether a run has more lines on standard error than any clean one, or more words like "error"
// and "failed" on the two streams together.
bool expectation_hears_complaint(const struct expectation *expectation, const char *output,
                                 const char *errors);

void expectation_free(struct expectation *expectation);
