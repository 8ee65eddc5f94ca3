#include "triage/needs.h"

#include "core/text.h"
#include "triage/inputs.h"

#include <stdlib.h>
#include <string.h>

struct inquiry {
    struct runner *runner;
    const struct input *input;
    const char *signature;
    struct environment least; // that is known to show it
};

static bool replay(const struct inquiry *inquiry, const struct environment *environment,
                   bool *shows, struct error *error)
{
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

static bool try_with_less(struct inquiry *inquiry, const struct environment *less,
                          struct error *error)
{
    bool shows, done = replay(inquiry, less, &shows, error);
    if (shows)
        inquiry->least = *less;
    return done;
}

static bool pare_down(struct inquiry *inquiry, struct error *error)
{
    struct environment less;
    for (size_t i = inquiry->least.fault_count; i--;) {
        less = inquiry->least;
        environment_remove_fault(&less, i);
        if (!try_with_less(inquiry, &less, error))
            return false;
    }
    less = inquiry->least;
    less.capacity_shift = 0;
    return !inquiry->least.capacity_shift || try_with_less(inquiry, &less, error);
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

bool needs_find(struct needs *needs, const struct input *input, struct finding *finding,
                struct error *error)
{
    struct inquiry inquiry = {
        .runner = &needs->runner, .input = input, .signature = finding->signature};
    if (!read_environment(needs, input, finding, &inquiry.least, error))
        return false;
    if (!inquiry.least.fault_count && !inquiry.least.capacity_shift)
        return true;
    needs->plain = *needs->target;
    needs->plain.inject = NULL;
    needs->runner.target = &needs->plain;
    needs->runner.wants_notes = finding->severity == SEVERITY_NOTE;

    // To see a hang of the host once more would take its whole limit.
    bool repeats =
        finding->kind == KIND_HANG && finding->device && !strcmp(finding->device, "host");
    if ((!repeats && !replay(&inquiry, &inquiry.least, &repeats, error)) ||
        (repeats && !pare_down(&inquiry, error)))
        return false;
    if (repeats) {
        free(finding->needs);
        finding->needs = words_of(&inquiry.least);
    }
    return true;
}

void needs_close(struct needs *needs)
{
    runner_close(&needs->runner);
}
