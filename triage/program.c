#include "triage/program.h"

#include "core/backlog.h"
#include "core/control.h"
#include "core/file.h"
#include "core/injection.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/signals.h"
#include "core/signature.h"
#include "core/text.h"
#include "triage/carried.h"
#include "triage/obstacles.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="
#define WATCH_SECONDS 0.05

// Ours comes first, so that the user's own can overrule it.
static void prepend(struct path_list *changes, const char *name, const char *ours)
{
    const char *theirs = getenv(name);
    bool both = theirs && *theirs;
    path_list_add(changes, "%s=%s%s%s", name, ours, both ? ":" : "", both ? theirs : "");
}

// The loader's lists cannot hold every character, so such a path goes through a link.
static char *loadable_path(const char *path, const char *scratch, const char *role,
                           struct error *error)
{
    if (!strpbrk(path, " :;$"))
        return text_copy(path);
    char *link = path_join(scratch, role);
    unlink(link);
    if (symlink(path, link) == 0)
        return link;
    fail_errno(error, "%s: cannot make a link", link);
    free(link);
    return NULL;
}

// The link stands for its folder, since a library may look for others from where it was loaded.
static char *loadable_library(const char *path, const char *scratch, const char *role,
                              struct error *error)
{
    char *own = text_format("%.*s", (int)(path_name(path) - path - 1), path);
    char *folder = loadable_path(own, scratch, role, error);
    char *library = folder ? path_join(folder, path_name(path)) : NULL;
    free(folder);
    free(own);
    return library;
}

// They are preloaded, since a program's RPATH would win over LD_LIBRARY_PATH. That in turn serves
// a program which opens libcuda.so, without the number.
static void load_virtual_gpu(const char *folder, struct path_list *changes)
{
    static const char *const sonames[] = {"libcudart.so.13", "libcudart.so.12", "libcuda.so.1",
                                          "libnvidia-ml.so.1"};
    struct buffer libraries = {0};
    for (size_t i = 0; i < COUNT_OF(sonames); i++)
        buffer_print(&libraries, "%s%s/%s", i ? ":" : "", folder, sonames[i]);
    prepend(changes, "LD_PRELOAD", buffer_text(&libraries));
    prepend(changes, "LD_LIBRARY_PATH", folder);
    prepend(changes, "ASAN_OPTIONS", "verify_asan_link_order=0");
    buffer_free(&libraries);
}

// A library that is preloaded answers to its soname, so no rpath can lead to the virtual GPU's.
static bool load_chip(const char *folder, const char *scratch, const struct chip *chip,
                      struct path_list *changes, struct error *error)
{
    char *runtime = chip ? loadable_library(chip->runtime, scratch, "runtime", error) : NULL;
    char *driver = runtime ? loadable_library(chip->driver, scratch, "driver", error) : NULL;
    bool done = driver;
    if (done) {
        char *libraries = text_format("%s/" INJECTOR_LIBRARY ":%s:%s", folder, runtime, driver);
        prepend(changes, "LD_PRELOAD", libraries);
        prepend(changes, "ASAN_OPTIONS", "verify_asan_link_order=0:" CHIP_ASAN_OPTIONS);
        free(libraries);
    }
    free(driver);
    free(runtime);
    return done;
}

bool program_environment(const char *scratch, const struct placement *placement, double seconds,
                         struct path_list *changes, struct error *error)
{
    char *installed = installed_path("lib/quench", error);
    char *folder = installed ? loadable_path(installed, scratch, "libraries", error) : NULL;
    bool done = folder && chip_pass_settings(placement, seconds, changes, error);
    if (done && placement->venue == VENUE_VIRTUAL)
        load_virtual_gpu(folder, changes);
    else if (done)
        done = load_chip(folder, scratch, chip_find(placement->venue, error), changes, error);
    free(folder);
    free(installed);
    return done;
}

// The list already names the folder in a form that it can hold.
void program_preload(struct path_list *changes, const char *name)
{
    for (char **change = changes->paths; change < changes->paths + changes->count; change++) {
        if (!text_starts_with(*change, PRELOAD))
            continue;
        const char *list = *change + strlen(PRELOAD);
        const char *slash = memrchr(list, '/', strcspn(list, ":"));
        char *longer = text_format(PRELOAD "%.*s/%s:%s", (int)(slash - list), list, name, list);
        free(*change);
        *change = longer;
    }
}

// They come first, since other refusals follow from them.
static void note_obstacles(struct journal *journal)
{
    size_t count = 0;
    for (void *file = json_object_iter(journal->files); file;
         file = json_object_iter_next(journal->files, file)) {
        char *obstacle = obstacle_in(json_object_iter_key(file));
        if (obstacle)
            json_array_insert_new(journal->unsupported, count++, json_text(obstacle));
        free(obstacle);
    }
}

// Queued work runs at exit, but not at _exit or a fatal signal. A chip would have run it.
static void note_backlog(struct journal *journal, int64_t launches)
{
    if (launches > 0)
        json_array_append_new(journal->unsupported,
                              json_sprintf("the program ended abruptly, and left %" PRId64
                                           " queued launch%s unchecked",
                                           launches, launches == 1 ? "" : "es"));
}

// It lends the findings.
static struct verdict verdict_of(const struct program_run *run)
{
    return (struct verdict){.findings = run->journal.findings,
                            .finding_count = run->journal.finding_count,
                            .status = run->status,
                            .disturbed = json_array_size(run->journal.fired)};
}

// After a fault or a refusal on the device, a crash or a wait without end is only the echo.
static void note_bad_end(struct program_run *run, int signal)
{
    struct journal *journal = &run->journal;
    bool bad_access = signal == SIGSEGV || signal == SIGBUS;
    bool crashed = bad_access || signal == SIGILL || signal == SIGFPE || signal == SIGABRT;
    struct verdict verdict = verdict_of(run);
    if (!(crashed || run->timed_out) || verdict_error(&verdict) ||
        json_array_size(journal->consequences) || json_array_size(journal->unsupported))
        return;
    struct finding finding = {0};
    finding.kind = run->timed_out ? KIND_HANG : bad_access ? KIND_SEGFAULT : KIND_OTHER;
    finding.message = run->timed_out
                          ? text_copy("the program did not end within its --timeout")
                          : text_format("the program was ended by %s", signal_name(signal));
    finding.device = text_copy("host");
    signature_assign(&finding);
    journal_add_finding(journal, finding);
}

// The time in which kernels are compiled does not count.
static bool ends_within(struct process *process, double seconds, const char *journal)
{
    for (double last = monotonic_seconds(); seconds > 0;) {
        if (process_wait(process, MIN(seconds, WATCH_SECONDS)))
            return true;
        double now = monotonic_seconds();
        seconds -= backlog_read(journal).compilations > 0 ? 0 : now - last;
        last = now;
    }
    return false;
}

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal)
{
    interrupted = signal;
}

// The program stays in our process group, where it can read the terminal. So its children are found
// by adopting them.
static void await(struct process *process, double seconds, const char *journal,
                  struct program_run *run)
{
    // Ctrl-C is for the program. What was found until then is still reported.
    interrupted = false;
    sighandler_t before = signal(SIGINT, note_interrupt);
    run->timed_out = seconds > 0 ? !ends_within(process, seconds, journal)
                                 : !process_wait(process, NO_TIME_LIMIT);
    if (run->timed_out) {
        process_stop(process, SIGKILL, 0);
        process_kill_adopted();
    }
    signal(SIGINT, before);
    run->status = process->status;
    run->interrupted = interrupted;
}

static void pass_environment(const struct environment *environment, struct path_list *changes)
{
    path_list_add(changes, SCHEDULE_VARIABLE "=%" PRIu64, environment->schedule_seed);
    path_list_add(changes, FILL_VARIABLE "=%s", fill_names[environment->fill]);
    path_list_add(changes, FUSING_VARIABLE "=%s", fusing_names[environment->fusing]);
}

// A program that has no use for the layer of faults runs without it.
static void pass_faults(const struct program_settings *settings, struct path_list *changes)
{
    const struct environment *environment = &settings->environment;
    char *words = environment_words(environment, (1U << environment->fault_count) - 1);
    path_list_add(changes, INJECT_VARIABLE "=%s", words ? words : "");
    path_list_add(changes, TRACE_VARIABLE "=%s", settings->traces_calls ? "1" : "");
    if (words || settings->traces_calls)
        program_preload(changes, INJECTOR_LIBRARY);
    free(words);
}

static bool run_in(const char *folder, const struct program_settings *settings,
                   struct program_run *run, struct error *error)
{
    char *journal = text_format("%s/journal", folder);
    struct path_list changes = {0};
    path_list_add(&changes, JOURNAL_VARIABLE "=%s", journal);
    pass_environment(&settings->environment, &changes);
    struct buffer checks = {0};
    checks_describe(settings->checks, &checks);
    path_list_add(&changes, CHECKS_VARIABLE "=%s", buffer_text(&checks));
    buffer_free(&checks);
    if (settings->devices)
        path_list_add(&changes, DEVICES_VARIABLE "=%" PRIu64, settings->devices);
    if (settings->step_budget)
        path_list_add(&changes, STEP_BUDGET_VARIABLE "=%" PRIu64, settings->step_budget);
    path_list_add(&changes, KERNELS_VARIABLE "=%s", settings->kernels ? settings->kernels : "");
    signal(SIGCHLD, SIG_DFL); // If our own parent ignores it, the status would be lost.
    if (settings->seconds > 0)
        process_adopt_orphans();
    struct process process;
    const char *streams = settings->quiet ? "/dev/null" : NULL;
    bool done =
        program_environment(folder, &settings->placement, settings->seconds, &changes, error) &&
        carried_environment(settings->arguments[0], &changes, error);
    pass_faults(settings, &changes);
    done = done &&
           process_start(
               &(struct process_settings){
                   settings->arguments, .environment = path_list_words(&changes), .input = streams,
                   .output = settings->output ?: streams, .errors = settings->errors ?: streams},
               &process, error);
    if (done) {
        await(&process, settings->seconds, journal, run);
        done = journal_read(journal, &run->journal, error);
        note_obstacles(&run->journal);
        note_bad_end(run, process.signal);
        if (!settings->may_leave_work && settings->placement.venue == VENUE_VIRTUAL)
            note_backlog(&run->journal, backlog_read(journal).launches);
        firings_add_program(&run->firings, &settings->environment, &run->journal);
    }
    path_list_free(&changes);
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
    bool done = run_in(folder, settings, run, error);
    struct error leftover;
    if (!file_remove(folder, &leftover))
        error_report(&leftover);
    free(folder);
    return done;
}

static bool run_again(void *context, const struct environment *environment, struct verdict *verdict,
                      struct error *error)
{
    struct program_settings settings = *(const struct program_settings *)context;
    settings.environment = *environment;
    settings.quiet = true;
    struct program_run run;
    bool done = program_run(&settings, &run, error);
    *verdict = verdict_of(&run);
    run.journal.findings = NULL;
    run.journal.finding_count = 0;
    const char *refused = json_string_value(json_array_get(run.journal.unsupported, 0));
    done = done && (!run.interrupted || fail_unsupported(error, "interrupted")) &&
           (!refused || verdict_error(verdict) || fail_unsupported(error, "%s", refused));
    if (!done)
        fail_within(error, "under schedule %" PRIu64 " and the fill %s", environment->schedule_seed,
                    fill_names[environment->fill]);
    journal_free(&run.journal);
    firings_free(&run.firings);
    return done;
}

void program_experiment(const struct program_settings *settings, struct program_run *first,
                        struct experiment *experiment)
{
    struct verdict verdict = verdict_of(first);
    struct error error;
    experiment->subject = (struct subject){run_again, (void *)settings};
    experiment_observe(experiment, &settings->environment, &verdict);
    // A program may do anything, so it is never run twice unasked.
    if (experiment->schedules && !first->interrupted && json_object_size(first->journal.kernels) &&
        !json_array_size(first->journal.unsupported) &&
        !experiment_run(experiment, &settings->environment, &verdict, &error))
        json_array_append_new(first->journal.unsupported, json_text(error.message));
}
