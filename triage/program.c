#include "triage/program.h"

#include "core/control.h"
#include "core/file.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/signature.h"
#include "core/text.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The stand-in is preloaded, since a program's RPATH would win over LD_LIBRARY_PATH. LD_PRELOAD
// cannot hold a blank or a colon, so such a path goes through a link.
static char *stand_in_path(const char *folder, struct error *error)
{
    char *path = installed_path("lib/quench/" STAND_IN_NAME, error);
    if (!path || !strpbrk(path, " :"))
        return path;
    char *link = text_format("%s/" STAND_IN_NAME, folder);
    if (symlink(path, link) != 0) {
        fail_errno(error, "%s: cannot make a link", link);
        free(link);
        link = NULL;
    }
    free(path);
    return link;
}

// Ours comes first, so that the user's own can overrule it.
static char *prepended(const char *name, const char *ours)
{
    const char *theirs = getenv(name);
    return text_format("%s=%s%s%s", name, ours, theirs ? ":" : "", theirs ? theirs : "");
}

// After a fault or a refusal on the device, a crash is only the echo.
static void note_crash(struct journal *journal, int signal)
{
    bool crashed = signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
                   signal == SIGABRT;
    if (!crashed || journal->finding_count || json_array_size(journal->unsupported))
        return;
    struct finding *finding = APPEND(journal->findings, journal->finding_count);
    finding->kind = signal == SIGSEGV || signal == SIGBUS ? KIND_SEGFAULT : KIND_OTHER;
    finding->message = text_format("the program was ended by SIG%s", sigabbrev_np(signal));
    finding->device = text_copy("host");
    signature_assign(finding);
}

static bool run_in(const char *folder, const char *stand_in,
                   const struct program_settings *settings, struct program_run *run,
                   struct error *error)
{
    char *journal = text_format("%s/journal", folder);
    char *environment[] = {
        prepended("LD_PRELOAD", stand_in),
        prepended("ASAN_OPTIONS", "verify_asan_link_order=0"),
        text_format(JOURNAL_VARIABLE "=%s", journal),
        text_format(SCHEDULE_VARIABLE "=%" PRIu64, settings->schedule_seed),
        settings->step_budget ? text_format(STEP_BUDGET_VARIABLE "=%" PRIu64, settings->step_budget)
                              : NULL,
        NULL,
    };
    struct process process;
    bool done =
        process_start(&(struct process_settings){settings->arguments,
                                                 .environment = (const char *const *)environment},
                      &process, error);
    if (done) {
        // Ctrl-C is for the program. What was found until then is still reported.
        sighandler_t before = signal(SIGINT, SIG_IGN);
        process_wait(&process, NO_TIME_LIMIT);
        signal(SIGINT, before);
        run->status = process.status;
        done = journal_read(journal, &run->journal, error);
        note_crash(&run->journal, process.signal);
    }
    for (size_t i = 0; i < COUNT_OF(environment); i++)
        free(environment[i]);
    free(journal);
    return done;
}

bool program_run(const struct program_settings *settings, struct program_run *run,
                 struct error *error)
{
    *run = (struct program_run){0};
    char *folder = file_make_temporary_folder(error);
    if (!folder)
        return false;
    char *stand_in = stand_in_path(folder, error);
    bool done = stand_in && run_in(folder, stand_in, settings, run, error);
    struct error leftover;
    if (!file_remove(folder, &leftover))
        error_report(&leftover);
    free(stand_in);
    free(folder);
    return done;
}
