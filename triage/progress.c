#include "triage/progress.h"

#include "core/file.h"
#include "core/memory.h"
#include "triage/document.h"

#include <inttypes.h>
#include <stdlib.h>

#define WORKER_FILE "worker.json"

bool progress_read(const char *worker_folder, struct progress *progress, struct error *error)
{
    json_t *json;
    bool done = document_read(worker_folder, WORKER_FILE, &json, error);
    *progress =
        (struct progress){.executions = json_get_count(json, "executions"),
                          .unchecked_for_races = json_get_count(json, "unchecked_for_races"),
                          .kernel_launches = json_get_count(json, "kernel_launches"),
                          .corpus = json_get_count(json, "corpus"),
                          .edges = json_get_count(json, "edges"),
                          .seconds = json_number_value(json_object_get(json, "seconds")),
                          .covered_at = json_number_value(json_object_get(json, "covered_at")),
                          .restarts = json_get_count(json, "restarts"),
                          .rate = json_number_value(json_object_get(json, "rate")),
                          .memory = json_get_count(json, "memory")};
    json_decref(json);
    return done;
}

json_t *progress_to_json(const struct progress *progress)
{
    return json_pack("{sI sI sI sI sI sf sf sI sf sI}", "executions",
                     (json_int_t)progress->executions, "unchecked_for_races",
                     (json_int_t)progress->unchecked_for_races, "kernel_launches",
                     (json_int_t)progress->kernel_launches, "corpus", (json_int_t)progress->corpus,
                     "edges", (json_int_t)progress->edges, "seconds", progress->seconds,
                     "covered_at", progress->covered_at, "restarts", (json_int_t)progress->restarts,
                     "rate", progress->rate, "memory", (json_int_t)progress->memory);
}

bool progress_read_afresh(const char *worker_folder, struct progress *progress, struct error *error)
{
    struct path_list cases = {0};
    char *corpus = path_join(worker_folder, CORPUS_FOLDER);
    bool done = progress_read(worker_folder, progress, error);
    if (file_list(corpus, &cases, &(struct error){0}))
        progress->corpus = cases.count;
    path_list_free(&cases);
    free(corpus);
    return done;
}

bool progress_write(const char *worker_folder, const struct progress *progress, struct error *error)
{
    return document_write(worker_folder, WORKER_FILE, progress_to_json(progress), error);
}

void progress_print_sampling(const struct progress *progress, FILE *stream)
{
    if (progress->unchecked_for_races)
        fprintf(stream,
                "races were looked for in %" PRIu64 " of %" PRIu64
                " executions; the other checks ran in all\n",
                progress->executions - progress->unchecked_for_races, progress->executions);
}

void progress_add(struct progress *total, const struct progress *part)
{
    total->executions += part->executions;
    total->unchecked_for_races += part->unchecked_for_races;
    total->kernel_launches += part->kernel_launches;
    total->corpus += part->corpus;
    total->edges = MAX(total->edges, part->edges);
    total->seconds = MAX(total->seconds, part->seconds);
    total->covered_at = MAX(total->covered_at, part->covered_at);
    total->restarts += part->restarts;
}
