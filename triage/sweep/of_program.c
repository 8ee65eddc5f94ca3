// A program is judged by its exit status, by what it prints, and by what it holds at exit.
#include "core/json.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"
#include "triage/host_crash.h"
#include "triage/sweep/expectation.h"
#include "triage/sweep/trials.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CLEAN_RUNS 3

// A word may stay the same three times by chance, so each wrong result asks for one more.
#define MOST_CLEAN_RUNS 10

#define OUTPUT_LIMIT ((size_t)64 << 20)

struct session {
    struct program_settings settings;
    struct expectation expectation;
    struct verdict clean;
};

struct attempt {
    struct program_run run;
    char *output, *errors;
};

static char *read_stream(const char *path)
{
    return file_read_tail(path, MIN(file_size(path), OUTPUT_LIMIT));
}

// Free the attempt whatever the result. Its findings go to the verdict.
static bool attempt_run(const struct program_settings *settings, struct attempt *attempt,
                        struct verdict *verdict, struct error *error)
{
    struct journal *journal = &attempt->run.journal;
    bool done = program_run(settings, &attempt->run, error) &&
                (!attempt->run.interrupted || fail_unsupported(error, "interrupted"));
    attempt->output = read_stream(settings->output);
    attempt->errors = read_stream(settings->errors);
    *verdict = (struct verdict){.findings = journal->findings,
                                .finding_count = journal->finding_count,
                                .status = attempt->run.status,
                                .disturbed = json_array_size(journal->fired)};
    journal->findings = NULL;
    journal->finding_count = 0;
    return done;
}

static void attempt_free(struct attempt *attempt)
{
    journal_free(&attempt->run.journal);
    firings_free(&attempt->run.firings);
    free(attempt->output);
    free(attempt->errors);
}

static const char *refusal_in(const struct attempt *attempt)
{
    return json_string_value(json_array_get(attempt->run.journal.unsupported, 0));
}

static bool run_clean_again(struct session *session, struct error *error)
{
    struct attempt attempt;
    struct verdict verdict;
    bool done = attempt_run(&session->settings, &attempt, &verdict, error) &&
                (verdict.status == session->clean.status ||
                 fail_unsupported(error, "with no fault, the program ends with status %d or %d",
                                  session->clean.status, verdict.status));
    expectation_learn(&session->expectation, attempt.output, attempt.errors);
    verdict_free(&verdict);
    attempt_free(&attempt);
    return done;
}

// The message of each such note opens with its count.
static uint64_t count_leaked(const struct verdict *verdict, const char *signature)
{
    uint64_t count = 0;
    for (size_t i = 0; i < verdict->finding_count; i++) {
        const struct finding *note = &verdict->findings[i];
        if (note->kind == KIND_LEAK && note->message && strcmp(note->signature, signature) == 0)
            count += strtoull(note->message, NULL, 10);
    }
    return count;
}

static const struct finding *new_leak(const struct verdict *verdict, const struct verdict *clean)
{
    for (size_t i = 0; i < verdict->finding_count; i++) {
        const char *signature = verdict->findings[i].signature;
        if (count_leaked(verdict, signature) > count_leaked(clean, signature))
            return &verdict->findings[i];
    }
    return NULL;
}

// The journal knows only the signal. A failed assertion or an exception has said more.
static void explain_crash(const struct attempt *attempt, struct verdict *verdict)
{
    struct finding *crash = (struct finding *)verdict_error(verdict), told;
    if (!crash || crash->kind != KIND_OTHER || !crash->weak)
        return;
    if (host_crash_read(attempt->errors, OVERRUN_NONE, &told) &&
        (told.assertion || told.kind == KIND_EXCEPTION)) {
        finding_free(crash);
        *crash = finding_copy(&told);
    }
    finding_free(&told);
}

// Of a program that has ended as if nothing had happened.
static bool judge_output(struct session *session, const struct attempt *attempt, bool is_sticky,
                         struct trial *trial, struct error *error)
{
    struct expectation *expectation = &session->expectation;
    bool complains = expectation_hears_complaint(expectation, attempt->output, attempt->errors);
    char *difference = complains ? NULL : expectation_difference(expectation, attempt->output);
    if (difference && expectation->runs < MOST_CLEAN_RUNS) {
        free(difference);
        if (!run_clean_again(session, error))
            return false;
        difference = expectation_difference(expectation, attempt->output);
    }
    // Nothing can be given back to a device that has failed for good.
    const struct finding *leak = is_sticky ? NULL : new_leak(&trial->verdict, &session->clean);
    if (difference)
        trial_judge(trial, SWEEP_WRONG, difference);
    else if (leak)
        trial_judge(trial, SWEEP_LEAK, finding_summary(leak));
    else if (complains)
        trial_judge(trial, SWEEP_HANDLED, text_copy("it prints a complaint"));
    else
        trial_judge(trial, SWEEP_MASKED, NULL);
    return true;
}

static bool try_fault(void *context, const struct fault *fault, struct trial *trial,
                      struct error *error)
{
    struct session *session = context;
    struct program_settings settings = session->settings;
    settings.environment.faults[0] = *fault;
    settings.environment.fault_count = 1;
    settings.may_leave_work = true;
    struct attempt attempt;
    bool done = attempt_run(&settings, &attempt, &trial->verdict, error);
    int status = trial->verdict.status;
    explain_crash(&attempt, &trial->verdict);
    if (done && !trial_ended_badly(trial)) {
        if (refusal_in(&attempt))
            trial_judge(trial, SWEEP_UNJUDGED, text_copy(refusal_in(&attempt)));
        else if (status && status != session->clean.status)
            trial_judge(trial, SWEEP_HANDLED, text_format("it exits with status %d", status));
        else
            done = judge_output(session, &attempt, fault->action == FAULT_STICKY, trial, error);
    }
    attempt_free(&attempt);
    return done;
}

static void remark_on_output(struct sweep *sweep, const struct session *session)
{
    const struct expectation *expectation = &session->expectation;
    if (session->clean.status)
        sweep_remark(sweep, json_sprintf("with no fault, the program exits with status %d",
                                         session->clean.status));
    if (!expectation->lines.count)
        sweep_remark(sweep, json_string("clean runs print no line in common, so a wrong result "
                                        "may count as masked"));
    else if (expectation->is_loose)
        sweep_remark(sweep, json_sprintf("clean runs differ in their lines; only the %zu that all "
                                         "of them print were compared",
                                         expectation->lines.count));
    else if (expectation->varying_words)
        sweep_remark(sweep, json_sprintf("not compared: %zu word%s in which clean runs differ",
                                         COUNTED(expectation->varying_words)));
}

static bool sweep_after(struct sweep *sweep, struct session *session, const struct attempt *first,
                        struct error *error)
{
    const json_t *trace = first->run.journal.calls;
    if (refusal_in(first))
        return fail_unsupported(error, "%s", refusal_in(first));
    if (!json_array_size(trace))
        return fail_unsupported(error, "the program made no CUDA call that could be seen. It may "
                                       "not have been built with -cudart shared");
    expectation_learn(&session->expectation, first->output, first->errors);
    double start = monotonic_seconds();
    while (session->expectation.runs < FIRST_CLEAN_RUNS)
        if (!run_clean_again(session, error))
            return false;
    if (session->settings.seconds == 0)
        session->settings.seconds =
            sweep_time_limit((monotonic_seconds() - start) / (FIRST_CLEAN_RUNS - 1));
    bool done = trials_run(
        sweep, &(struct sweep_subject){trace, &session->clean, NULL, try_fault, session}, error);
    remark_on_output(sweep, session);
    return done;
}

bool sweep_program(struct sweep *sweep, const struct program_settings *settings,
                   struct error *error)
{
    char *folder = file_make_temporary_folder(error);
    if (!folder)
        return false;
    char *output = path_join(folder, "output"), *errors = path_join(folder, "errors");
    struct session session = {.settings = *settings};
    session.settings.quiet = true;
    session.settings.output = output;
    session.settings.errors = errors;
    struct program_settings traced = session.settings;
    traced.traces_calls = true;
    struct attempt first;
    bool done = attempt_run(&traced, &first, &session.clean, error) &&
                (sweep_is_pointless(sweep, &session.clean, NULL) ||
                 sweep_after(sweep, &session, &first, error));
    attempt_free(&first);
    expectation_free(&session.expectation);
    verdict_free(&session.clean);
    struct error leftover;
    if (!file_remove(folder, &leftover))
        error_report(&leftover);
    free(errors);
    free(output);
    free(folder);
    return done;
}
