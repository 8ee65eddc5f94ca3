#include "triage/needs.h"

#include "core/text.h"
#include "triage/inputs.h"

#include <stdlib.h>
#include <string.h>

struct inquiry {
    struct runner *runner;
    const struct input *input;
    const char *signature;
};

static bool replay(void *context, const struct environment *environment, bool *shows,
                   struct error *error)
{
    const struct inquiry *inquiry = context;
    struct input varied;
    struct verdict verdict = {0};
    bool done = input_vary(inquiry->input, environment, &varied, error) &&
                runner_run(inquiry->runner, &varied, &verdict, error);
    *shows = false;
    for (size_t i = 0; i < verdict.finding_count; i++)
        *shows |= strcmp(verdict.findings[i].signature, inquiry->signature) == 0;
    verdict_free(&verdict);
    buffer_free(&varied.bytes);
    return done;
}

// A fault that had not fired by then played no part.
static bool read_environment(const struct needs *needs, const struct input *input,
                             const struct finding *finding, struct environment *environment,
                             struct error *error)
{
    if (!input_environment(input, environment, error) ||
        (needs->target->inject && !environment_inject(environment, needs->target->inject, error)))
        return false;
    environment->fault_count = 0;
    char *words = text_copy(finding->faults), *rest = words;
    bool good = true;
    while (good && rest)
        good = environment_add_stored_fault(environment, strsep(&rest, " "), error);
    free(words);
    return good;
}

static char *words_of(const struct environment *environment)
{
    char *faults = environment_words(environment, (1U << environment->fault_count) - 1);
    struct buffer words = {0};
    buffer_print(&words, "%s%s", faults ? faults : "",
                 faults && environment->capacity_shift ? " " : "");
    if (environment->capacity_shift)
        environment_print_capacity(environment->capacity_shift, &words);
    free(faults);
    return buffer_take_text(&words);
}

bool needs_pare_down(needs_test *test, void *context, struct environment least, char **words,
                     struct error *error)
{
    bool shows = false;
    for (size_t i = least.fault_count; i--;) {
        struct environment less = least;
        environment_remove_fault(&less, i);
        if (!test(context, &less, &shows, error))
            return false;
        if (shows)
            least = less;
    }
    struct environment roomy = least;
    roomy.capacity_shift = 0;
    if (least.capacity_shift && !test(context, &roomy, &shows, error))
        return false;
    free(*words);
    *words = words_of(shows ? &roomy : &least);
    return true;
}

bool needs_find(struct needs *needs, const struct input *input, struct finding *finding,
                struct error *error)
{
    struct inquiry inquiry = {
        .runner = &needs->runner, .input = input, .signature = finding->signature};
    struct environment least;
    if (!read_environment(needs, input, finding, &least, error))
        return false;
    if (!least.fault_count && !least.capacity_shift)
        return true;
    needs->plain = *needs->target;
    needs->plain.inject = NULL;
    needs->runner.target = &needs->plain;
    needs->runner.wants_notes = finding->severity == SEVERITY_NOTE;

    bool repeats = finding_is_host_hang(finding);
    return (repeats || replay(&inquiry, &least, &repeats, error)) &&
           (!repeats || needs_pare_down(replay, &inquiry, least, &finding->needs, error));
}

void needs_close(struct needs *needs)
{
    runner_close(&needs->runner);
}
