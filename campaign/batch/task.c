#include "campaign/batch/task.h"

#include "campaign/worker.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"
#include "triage/pulse.h"
#include "triage/store.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Holds a random word of the latest start. Any other start that is still alive then gives way.
#define CLAIM_FILE "claim"

// A pulse that stands still for so long is that of a start which was killed.
#define SILENT_SECONDS (3 * PULSE_SECONDS)

#define LOOK_SECONDS 0.2

// A shorter run might end before its engines have started.
#define LEAST_SECONDS 5

// Runs that end early though nobody has asked us to stop, as when the kernel wants memory back.
#define MOST_RUNS 4

struct task {
    const struct submission *submission;
    uint64_t index;
    char *member, *home, *claim_path;
    char *scratch; // on this node, for all temporary files
    char claim[17];
    struct pulse pulse;
    bool displaced;
};

static bool stake_claim(struct task *task, struct error *error)
{
    uint64_t lot;
    if (getentropy(&lot, sizeof lot) != 0)
        return fail_errno(error, "cannot draw a random number");
    snprintf(task->claim, sizeof task->claim, "%016" PRIx64, lot);
    return file_make_folder(task->home, error) &&
           file_write(task->claim_path, task->claim, strlen(task->claim), error);
}

// A file that cannot be read just now says nothing.
static bool must_stop(struct task *task)
{
    char *claim = file_read_tail(task->claim_path, sizeof task->claim);
    task->displaced |= *claim && strcmp(claim, task->claim) != 0;
    free(claim);
    return task->displaced || interrupt_pending();
}

static void wait_for_earlier_start(struct task *task)
{
    for (double changed = monotonic_seconds(); !must_stop(task); sleep(1)) {
        struct pulse pulse = pulse_read(task->home);
        if (pulse.at != task->pulse.at)
            changed = monotonic_seconds();
        task->pulse = pulse;
        if (pulse.state != TASK_RUNNING || pulse_has_faded(&pulse) ||
            monotonic_seconds() - changed > SILENT_SECONDS)
            return;
    }
}

static bool read_progress(const struct task *task, struct progress *progress, struct error *error)
{
    // On a node with no shared folder, the campaign's own file has yet to be made.
    struct store store = {
        .folder = task->submission->campaign, .member = task->member, .home = task->home};
    return store_read_progress(&store, progress, error);
}

static bool take_over(struct task *task, struct error *error)
{
    struct progress earlier;
    if (task->pulse.submission != task->submission->number) {
        if (!read_progress(task, &earlier, error))
            return false;
        task->pulse = (struct pulse){.submission = task->submission->number,
                                     .earlier_seconds = earlier.seconds,
                                     .earlier_executions = earlier.executions};
    }
    task->pulse.state = TASK_RUNNING;
    task->pulse.starts++;
    return pulse_write(task->home, &task->pulse, error);
}

// Appends the limits of the next run, unless the task has reached one.
static bool add_what_is_left(const struct task *task, struct path_list *words, bool *finished,
                             struct error *error)
{
    const struct submission *submission = task->submission;
    struct progress progress;
    if (!read_progress(task, &progress, error))
        return false;
    double seconds = submission->seconds - (progress.seconds - task->pulse.earlier_seconds);
    uint64_t used = progress.executions - MIN(task->pulse.earlier_executions, progress.executions);
    *finished = (submission->seconds > 0 && used && seconds < 1) ||
                (submission->executions && used >= submission->executions);
    if (submission->seconds > 0)
        path_list_add(words, "--time=%.3f", MIN(MAX(seconds, LEAST_SECONDS), submission->seconds));
    if (submission->executions)
        path_list_add(words, "--runs=%" PRIu64, submission->executions - used);
    return true;
}

static bool make_command(const struct task *task, const char *const *given, struct path_list *words,
                         bool *finished, struct error *error)
{
    const struct submission *submission = task->submission;
    char *program = installed_path("bin/quench", error);
    if (!program)
        return false;
    *APPEND(words->paths, words->count) = program;
    path_list_add(words, "fuzz");
    path_list_add(words, "--output=%s", submission->campaign);
    path_list_add(words, "--member=%s", task->member);
    // Tasks that simulate their seeds must not all simulate the same.
    path_list_add(words, "--seed=%" PRIu64,
                  submission->seed + (submission->number - 1) * MAX_TASKS + task->index);
    char *seeds = text_format("%s/" SUBMISSION_SEEDS "/%" PRIu64, submission->folder, task->index);
    struct path_list files = {0};
    if (file_list(seeds, &files, &(struct error){0}) && files.count)
        path_list_add(words, "--corpus=%s", seeds);
    path_list_free(&files);
    free(seeds);
    bool done = add_what_is_left(task, words, finished, error);
    while (*given)
        path_list_add(words, "%s", *given++);
    return done;
}

// A beat that cannot be written is no reason to stop: the campaign has its own answer to a full
// disk.
static void attend(struct task *task, struct process *process)
{
    bool told = false;
    for (double beaten = monotonic_seconds(); !process_wait(process, LOOK_SECONDS);) {
        bool is_due = monotonic_seconds() - beaten >= PULSE_SECONDS;
        if (is_due) {
            pulse_write(task->home, &task->pulse, &(struct error){0});
            beaten = monotonic_seconds();
        }
        if (!told && (told = is_due ? must_stop(task) : interrupt_pending()))
            process_signal(process, SIGTERM);
    }
}

static bool run_once(struct task *task, struct path_list *words, struct process *process,
                     struct error *error)
{
    const struct submission *submission = task->submission;
    struct path_list changes = {0};
    path_list_add(&changes, TASKS_VARIABLE "=%" PRIu64,
                  submission->transfer ? 0 : submission->tasks);
    path_list_add(&changes, SCRATCH_VARIABLE "=%s", task->scratch);
    path_list_add(&changes, "TMPDIR=%s", task->scratch);
    struct process_settings settings = {.arguments = path_list_words(words),
                                        .environment = path_list_words(&changes),
                                        .input = "/dev/null",
                                        .tidies_up = true};
    bool done = store_break_lock(task->home, error) && process_start(&settings, process, error);
    if (done)
        attend(task, process);
    path_list_free(&changes);
    return done;
}

// The member's own counts say whether it has finished: a run that is told to stop ends well, too.
static bool run_to_the_end(struct task *task, const char *const *given, struct error *error)
{
    bool done = (task->scratch = file_make_temporary_folder(error)), finished = false;
    for (unsigned run = 0; done && !finished; run++) {
        struct path_list words = {0};
        struct process process = {0};
        done = make_command(task, given, &words, &finished, error);
        bool goes_on = done && !finished && !must_stop(task);
        if (goes_on)
            done = (run < MOST_RUNS || fail_unsupported(error, "it keeps ending early")) &&
                   run_once(task, &words, &process, error);
        path_list_free(&words);
        if (!goes_on)
            break;
        if (done && !process.signal && process.status > EXIT_FINDINGS && !must_stop(task)) {
            done = fail(error, "it ended with status %d", process.status);
            error->status = process.status == EXIT_BAD_INPUT ? EXIT_BAD_INPUT : EXIT_UNSUPPORTED;
        }
    }
    task->pulse.state = !done ? TASK_FAILED : finished ? TASK_FINISHED : TASK_WAITING;
    return pulse_write(task->home, &task->pulse, done ? error : &(struct error){0}) && done;
}

static bool is_over(const struct task *task)
{
    uint64_t number = task->submission->number;
    return task->pulse.submission > number ||
           (task->pulse.submission == number && task->pulse.state == TASK_FINISHED);
}

static bool work(struct task *task, const char *const *words, struct error *error)
{
    task->pulse = pulse_read(task->home);
    if (!is_over(task)) {
        if (!stake_claim(task, error))
            return false;
        wait_for_earlier_start(task);
    }
    return is_over(task) || must_stop(task) ||
           (take_over(task, error) && run_to_the_end(task, words, error));
}

int task_run(const struct submission *submission, uint64_t index, const char *const *words)
{
    struct task task = {
        .submission = submission, .index = index, .member = submission_member(submission, index)};
    task.home = text_format("%s/" MEMBERS_FOLDER "/%s", submission->campaign, task.member);
    task.claim_path = path_join(task.home, CLAIM_FILE);
    struct error error;
    bool done = work(&task, words, &error) || fail_within(&error, "%s", task.member);
    bool stopped = done && !is_over(&task);
    if (done)
        text_print(stderr, "quench: %s %s\n", task.member,
                   !stopped         ? "has nothing left to do"
                   : task.displaced ? "was started again elsewhere, and gives way"
                                    : "was told to stop, and goes on when it is started again");
    if (task.scratch)
        file_remove(task.scratch, &(struct error){0});
    free(task.scratch);
    free(task.claim_path);
    free(task.home);
    free(task.member);
    if (stopped)
        interrupt_deliver();
    return done ? EXIT_CLEAN : error_report(&error);
}
