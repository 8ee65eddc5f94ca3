#include "campaign/status.h"

#include "campaign/disk.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "core/units.h"
#include "triage/coverage/stored.h"
#include "triage/links.h"
#include "triage/runs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// With more, the table would bury the buckets. The JSON has them all.
#define WORKER_ROWS 32

// What a killed worker last said of its rate and memory no longer holds.
static bool add_worker(struct status *status, const char *folder, bool running, struct error *error)
{
    struct progress progress;
    if (!progress_read_afresh(folder, &progress, error))
        return false;
    if (!running) {
        progress.rate = 0;
        progress.memory = 0;
    }
    status->progress.rate += progress.rate;
    status->progress.memory += progress.memory;
    json_t *json = json_pack("{so}", "name", store_worker_title(&status->store, folder));
    json_object_update_new(json, progress_to_json(&progress));
    json_array_append_new(status->workers, json);
    return true;
}

static bool read_workers(struct status *status, struct error *error)
{
    struct path_list homes = {0};
    bool done = store_list_homes(&status->store, &homes, error);
    for (size_t home = 0; done && home < homes.count; home++) {
        struct path_list folders = {0};
        bool running = store_home_is_running(homes.paths[home]);
        status->running |= running;
        done = file_list_within(homes.paths[home], WORKERS_FOLDER, &folders, error);
        for (size_t i = 0; done && i < folders.count; i++)
            done = add_worker(status, folders.paths[i], running, error);
        path_list_free(&folders);
    }
    path_list_free(&homes);
    return done;
}

bool status_read(struct status *status, const char *folder, const char *member,
                 struct policy *policy, struct error *error)
{
    *status = (struct status){.workers = json_array()};
    if (!store_open_member(&status->store, folder, member, error))
        return false;
    if (!member)
        status->tasks = submission_count_tasks(folder);
    status->running = status->tasks.by_state[TASK_RUNNING];
    status->disk = disk_measure(status->store.home);
    bool done = store_read_progress(&status->store, &status->progress, error) &&
                read_workers(status, error) &&
                runs_find_refusal(&status->store, &status->refusal, error) &&
                store_read_buckets(&status->store, &status->buckets, error) &&
                coverage_summarise_store(&status->store, &status->lines, error);
    status->fails = bucket_list_sift(&status->buckets, policy);
    links_find(&status->buckets);
    return done;
}

void status_free(struct status *status)
{
    bucket_list_free(&status->buckets);
    json_decref(status->lines);
    json_decref(status->workers);
    free(status->refusal);
    store_close(&status->store);
}

json_t *status_to_json(const struct status *status)
{
    json_t *json = json_pack("{sb sI}", "running", status->running, "buckets",
                             (json_int_t)status->buckets.count);
    json_object_update_new(json, progress_to_json(&status->progress));
    json_object_set_new(json, "tasks", task_counts_to_json(&status->tasks));
    json_object_update_new(json, target_to_json(&status->store.target));
    json_object_set_new(json, "device",
                        json_string(venue_names[status->store.target.placement.venue]));
    if (target_is_job(&status->store.target))
        json_object_set_new(json, "engine", json_string(JOB_ENGINE));
    json_object_set(json, COVERAGE_MEMBER, status->lines ?: json_null());
    json_object_update_new(json,
                           json_pack("{sI so sO}", "disk", (json_int_t)status->disk, "refusal",
                                     json_text(status->refusal), "workers", status->workers));
    return json;
}

static double real_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void print_workers(const struct status *status, FILE *stream)
{
    int width = (int)strlen("worker");
    size_t count = json_array_size(status->workers), rows = MIN(count, WORKER_ROWS);
    for (size_t i = 0; i < rows; i++)
        width = MAX(width, (int)strlen(json_get_text(json_array_get(status->workers, i), "name")));
    fprintf(stream, "%-*s  executions    rate  corpus   edges  new edge  restarts    memory\n",
            width, "worker");
    for (size_t i = 0; i < rows; i++) {
        const json_t *worker = json_array_get(status->workers, i);
        uint64_t edges = json_get_count(worker, "edges"), memory = json_get_count(worker, "memory");
        fprintf(stream,
                "%-*s %11" PRIu64 " %5.0f/s %7" PRIu64 " %7" PRIu64 " %9s %9" PRIu64 " %9s\n",
                width, json_get_text(worker, "name"), json_get_count(worker, "executions"),
                real_of(worker, "rate"), json_get_count(worker, "corpus"), edges,
                edges ? clock_text(real_of(worker, "covered_at")).text : "-",
                json_get_count(worker, "restarts"), memory ? size_text(memory).text : "-");
    }
    if (rows < count)
        fprintf(stream, "and %zu more, which --json gives\n", count - rows);
    fputc('\n', stream);
}

void status_print(const struct status *status, FILE *stream)
{
    const struct target *target = &status->store.target;
    const struct progress *progress = &status->progress;
    text_print(stream, "%s: target %s, defects %s, %s %s\n", status->store.folder, target->name,
               target->defects ? target->defects : "none",
               status->running ? "running for" : "stopped after",
               clock_text(progress->seconds).text);
    task_counts_print(&status->tasks, stream);
    if (target_is_job(target))
        fputs("engine " JOB_ENGINE ": Quench's own for framework jobs, guided by the device alone; "
              "an execution is an event\n",
              stream);
    if (target->placement.venue == VENUE_VIRTUAL)
        checks_print(target->checks, "", stream);
    else
        chip_print_scope(&target->placement, "", stream);
    progress_print_sampling(progress, stream);
    fprintf(stream,
            "executions %" PRIu64 ", kernel launches %" PRIu64 ", corpus %" PRIu64
            ", edges %" PRIu64 ", buckets %zu\n",
            progress->executions, progress->kernel_launches, progress->corpus, progress->edges,
            status->buckets.count);
    coverage_print_briefly(status->lines, "", stream);
    if (status->running)
        fprintf(stream, "%.0f executions a second, ", progress->rate);
    if (progress->covered_at > 0)
        fprintf(stream, "last new coverage at %s, ", clock_text(progress->covered_at).text);
    fprintf(stream, "disk %s\n", size_text(status->disk).text);
    if (status->refusal)
        text_print(stream, "ended by a refusal: %s\n", status->refusal);
    fputc('\n', stream);
    print_workers(status, stream);
    bucket_list_print(&status->buckets, stream);
}
