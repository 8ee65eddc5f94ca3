#include "triage/replay.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/terminal.h"
#include "core/text.h"
#include "corpus/walk.h"
#include "triage/jobs/foresight.h"
#include "triage/replay_session.h"
#include "triage/replays.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define PROGRESS_SECONDS 10

struct agenda {
    struct replay *replay;
    const struct target *target;
    struct path_list files;
    struct replay_task *tasks;
    size_t task_count;
    json_t *processes; // the number of each one's task
    bool named;        // the path that is being listed is a file

    pthread_mutex_t lock; // for what follows, and for the replay's results
    bool *finished;       // for each task
    size_t begun, told;   // tasks
    size_t files_told, findings_told;
    double shown_at;
    enum exit_status file_status;
    bool saw_data;
    struct error failure; // the first, if it has a status
};

// Converted copies may lie beside the originals, so the folder and the ending count too.
static char *process_of(const char *path)
{
    struct origin origin = origin_of(path, 0);
    const char *name = path_name(path), *ending = strcasestr(name, "_pid");
    return origin.process_id
               ? text_format("%.*s %" PRIu32 " %s %" PRIu32 " %s", (int)(name - path), path,
                             origin.run, origin.host, origin.process_id, strchr(ending, '.') ?: "")
               : NULL;
}

static bool list_file(void *context, const char *path)
{
    struct agenda *agenda = context;
    char *process = agenda->replay->takes_bytes ? NULL : process_of(path);
    const json_t *known = process ? json_object_get(agenda->processes, process) : NULL;
    if (process && !known)
        json_object_set_new_nocheck(agenda->processes, process, json_unsigned(agenda->task_count));
    free(process);
    struct replay_task *task = known ? &agenda->tasks[json_integer_value(known)]
                                     : APPEND(agenda->tasks, agenda->task_count);
    task->first_file = known ? task->first_file : agenda->files.count;
    path_list_add(&agenda->files, "%s", path);
    *APPEND(task->files, task->file_count) = (struct listed_file){
        .path = agenda->files.paths[agenda->files.count - 1], .named = agenda->named};
    return false;
}

static bool list_tasks(struct agenda *agenda, const char *const *paths, size_t path_count,
                       struct error *error)
{
    struct walk walk = {.begin = list_file, .context = agenda, .excluded = agenda->replay->folder};
    bool done = true;
    for (size_t i = 0; done && i < path_count; i++) {
        agenda->named = !file_is_folder(paths[i]);
        done = walk_path(&walk, paths[i], error);
    }
    agenda->finished = memory_allocate(agenda->task_count, sizeof *agenda->finished);
    return done;
}

static void tell_yield(struct agenda *agenda, const struct yield *yield)
{
    struct replay *replay = agenda->replay;
    const struct experiment *experiment = &yield->experiment;
    if (experiment->observation_count)
        terminal_clear();
    if (replay->tell(replay->context, experiment, yield->guilty))
        replay->status = EXIT_FINDINGS;
    for (size_t i = 0; i < experiment->observation_count; i++) {
        json_t *guilty = json_array_get(yield->guilty, i);
        if (json_is_object(guilty)) {
            json_object_set_new(guilty, "finding", json_unsigned(agenda->findings_told));
            json_array_append(replay->guilty, guilty);
        }
        agenda->findings_told += policy_shows(replay->policy, &experiment->observations[i].finding);
    }
}

// A side file has the same stem.
static bool is_of_error_stream(const struct listed_file *file)
{
    return origin_of(file->path, 0).process_id &&
           (file->events || origin_has_ending(file->path, ".raw") ||
            origin_has_ending(file->path, ".root"));
}

static void list_silent(struct replay *replay, const struct replay_task *task)
{
    const char *other = NULL;
    for (size_t i = task->file_count; i--;)
        other = task->files[i].failed ? task->files[i].path : other;
    for (const struct listed_file *file = task->files; file < task->files + task->file_count;
         file++) {
        if (file->failed || !is_of_error_stream(file))
            continue;
        json_t *input = json_text(file->path);
        bool damaged = false;
        for (size_t i = 0; i < json_array_size(task->unreadable); i++)
            damaged |=
                json_equal(json_object_get(json_array_get(task->unreadable, i), "input"), input);
        json_array_append_new(replay->silent,
                              json_pack("{so so sb sb so}", "input", input, "events",
                                        json_unsigned(file->events), "damaged", damaged, "checked",
                                        file->events && task->launches, "guilty_file",
                                        json_text(other)));
    }
}

static void tell_task(struct agenda *agenda, struct replay_task *task, bool whole)
{
    struct replay *replay = agenda->replay;
    for (size_t i = 0; i < task->yield_count; i++)
        tell_yield(agenda, &task->yields[i]);
    if (whole && !replay->takes_bytes)
        list_silent(replay, task);
    for (size_t i = 0; i < task->file_count; i++)
        replay->events += task->files[i].events;
    replay->launches += task->launches;
    json_array_extend(replay->unreadable, task->unreadable);
    notices_extend(replay->notices, task->notices);
    firings_join(&replay->firings, &task->firings);
    agenda->files_told += task->file_count;
    agenda->saw_data |= task->saw_data;
    agenda->file_status = MAX(agenda->file_status, task->status);
    replay_task_free(task);
}

static void show_progress(struct agenda *agenda)
{
    double now = monotonic_seconds();
    if (!terminal_is_live() && now < agenda->shown_at + PROGRESS_SECONDS)
        return;
    agenda->shown_at = now;
    char *line = text_format("quench: %zu of %zu files replayed, %zu finding%s", agenda->files_told,
                             agenda->files.count, COUNTED(agenda->findings_told));
    terminal_draw(line);
    free(line);
}

// A framework job runs the cases from this task's on in one start. `next` is the first file that
// `session` has not foreseen.
static bool look_ahead(const struct agenda *agenda, struct replay_session *session, size_t turn,
                       size_t *next, struct error *error)
{
    const struct replay_task *task = &agenda->tasks[turn];
    if (task->first_file < *next)
        return true;
    struct foreseen_files files = {(const char *const *)agenda->files.paths + task->first_file,
                                   agenda->files.count - task->first_file,
                                   .context = agenda->replay->context,
                                   .adjust = agenda->replay->adjust};
    bool done = foresee_files(&session->runner, &files, error);
    *next = task->first_file + files.count;
    return done;
}

static void work(struct agenda *agenda, struct replay_session *session)
{
    size_t foreseen = 0;
    pthread_mutex_lock(&agenda->lock);
    while (!agenda->failure.status && agenda->begun < agenda->task_count) {
        size_t turn = agenda->begun++;
        struct error error;
        pthread_mutex_unlock(&agenda->lock);
        bool done = look_ahead(agenda, session, turn, &foreseen, &error) &&
                    replay_session_run(session, &agenda->tasks[turn], &error);
        pthread_mutex_lock(&agenda->lock);
        agenda->finished[turn] = done;
        if (!done && !agenda->failure.status)
            agenda->failure = error;
        while (agenda->told < agenda->task_count && agenda->finished[agenda->told])
            tell_task(agenda, &agenda->tasks[agenda->told++], true);
        show_progress(agenda);
    }
    pthread_mutex_unlock(&agenda->lock);
}

static void *work_beside(void *context)
{
    struct agenda *agenda = context;
    struct replay_session session;
    replay_session_open(&session, agenda->replay, agenda->target);
    work(agenda, &session);
    replay_session_close(&session);
    return NULL;
}

// A thread that cannot be had leaves its share to the others.
static bool run_tasks(struct agenda *agenda, struct replay_session *first, struct error *error)
{
    size_t jobs = MIN(agenda->replay->jobs, agenda->task_count), started = 0;
    pthread_t *threads = memory_allocate(jobs, sizeof *threads);
    agenda->shown_at = monotonic_seconds();
    for (size_t i = 1; i < jobs; i++)
        started += pthread_create(&threads[started], NULL, work_beside, agenda) == 0;
    work(agenda, first);
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);
    for (; agenda->told < agenda->task_count; agenda->told++)
        tell_task(agenda, &agenda->tasks[agenda->told], agenda->finished[agenda->told]);
    terminal_clear();
    if (agenda->failure.status)
        *error = agenda->failure;
    return !agenda->failure.status;
}

static bool make_folder(const struct replay *replay, struct error *error)
{
    char *path = replay->folder ? path_join(replay->folder, REPLAY_REPRODUCERS) : NULL;
    bool done = !path || file_make_folder(path, error);
    free(path);
    return done;
}

static bool check_work_done(const struct agenda *agenda, const char *path, struct error *error)
{
    const struct replay *replay = agenda->replay;
    if (!replay->events)
        return fail(error, "%s: there is no %s to replay", path,
                    replay->takes_bytes ? "file" : "event");
    if (replay->launches || firings_any(&replay->firings))
        return true;
    if (!target_is_bundled(agenda->target))
        return target_fail_unchecked(agenda->target, error);
    // A bundled target rightly launches nothing for an event with no data.
    return !agenda->saw_data ||
           fail_unsupported(error, "no kernel was checked: these events hold no FED that %s reads",
                            agenda->target->name);
}

bool replay_run(struct replay *replay, const struct target *target, const char *const *paths,
                size_t path_count, struct error *error)
{
    replay->unreadable = json_array();
    replay->notices = notices_new();
    replay->guilty = json_array();
    replay->silent = json_array();
    struct agenda agenda = {.replay = replay,
                            .target = target,
                            .processes = json_object(),
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    struct replay_session first;
    replay_session_open(&first, replay, target);
    bool done = make_folder(replay, error) && runner_start(&first.runner, error);
    replay->takes_bytes = !first.runner.detectors;
    done =
        done && list_tasks(&agenda, paths, path_count, error) && run_tasks(&agenda, &first, error);
    replay_session_close(&first);
    if (replay->status != EXIT_FINDINGS || agenda.file_status != EXIT_BAD_INPUT)
        replay->status = MAX(replay->status, agenda.file_status);
    for (size_t i = 0; i < agenda.task_count; i++)
        replay_task_free(&agenda.tasks[i]);
    free(agenda.tasks);
    free(agenda.finished);
    json_decref(agenda.processes);
    path_list_free(&agenda.files);
    return done && (replay->status || check_work_done(&agenda, paths[0], error));
}

void replay_free(struct replay *replay)
{
    json_decref(replay->unreadable);
    json_decref(replay->notices);
    json_decref(replay->guilty);
    json_decref(replay->silent);
    firings_free(&replay->firings);
}
