#include "campaign/pool.h"

#include "core/memory.h"
#include "core/text.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static enum case_source source_of(const char *worker_folder)
{
    const char *name = path_name(worker_folder);
    return strcmp(name, SEEDS_WORKER) == 0     ? CASE_GIVEN
           : strcmp(name, IMPORTS_WORKER) == 0 ? CASE_IMPORTED
                                               : CASE_FOUND;
}

static void enter(struct pool *pool, const char *path, enum case_source source)
{
    json_object_set_new_nocheck(pool->paths, path_name(path), json_string_nocheck(path));
    *APPEND(pool->cases, pool->count) = (struct pool_case){.serial = ++pool->arrivals,
                                                           .path = text_copy(path),
                                                           .size = file_size(path),
                                                           .source = source};
}

static bool read_worker(struct pool *pool, const char *folder, enum case_source source,
                        struct error *error)
{
    struct path_list files = {0};
    bool done = file_list_within(folder, CORPUS_FOLDER, &files, error);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.paths[i];
        size_t size = file_size(path);
        if (size && size <= FUZZ_INPUT_LIMIT && !file_is_folder(path) &&
            !json_object_get(pool->paths, path_name(path)))
            enter(pool, path, store_is_case_name(path_name(path)) ? source : CASE_GIVEN);
    }
    path_list_free(&files);
    return done;
}

bool pool_open(struct pool *pool, const struct store *store, struct error *error)
{
    *pool = (struct pool){.paths = json_object()};
    struct path_list workers = {0};
    bool done = store_list_workers(store, &workers, error);
    for (size_t i = 0; done && i < workers.count; i++) {
        const char *folder = workers.paths[i];
        done = read_worker(pool, folder,
                           store_owns(store, folder) ? source_of(folder) : CASE_FOREIGN, error);
    }
    path_list_free(&workers);
    return done;
}

void pool_close(struct pool *pool)
{
    for (size_t i = 0; i < pool->count; i++)
        free(pool->cases[i].path);
    free(pool->cases);
    json_decref(pool->paths);
    *pool = (struct pool){0};
}

bool pool_add(struct pool *pool, const char *worker_folder, const struct input *input,
              struct error *error)
{
    struct case_name name = store_case_name(input);
    if (json_object_get(pool->paths, name.text))
        return true;
    char *path = text_format("%s/" CORPUS_FOLDER "/%s", worker_folder, name.text);
    bool done = file_write(path, input->bytes.bytes, input->bytes.size, error);
    if (done)
        enter(pool, path, source_of(worker_folder));
    free(path);
    return done;
}

const struct pool_case *pool_next(const struct pool *pool, uint64_t *cursor)
{
    size_t low = 0, high = pool->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (pool->cases[middle].serial > *cursor)
            high = middle;
        else
            low = middle + 1;
    }
    if (low == pool->count)
        return NULL;
    *cursor = pool->cases[low].serial;
    return &pool->cases[low];
}

const struct pool_case *pool_find(const struct pool *pool, uint64_t serial)
{
    const struct pool_case *item = pool_next(pool, &(uint64_t){serial - 1});
    return item && item->serial == serial ? item : NULL;
}

bool pool_may_remove(const struct pool_case *item)
{
    return item->source == CASE_FOUND || item->source == CASE_IMPORTED;
}

static void forget(struct pool *pool, size_t index)
{
    struct pool_case *item = &pool->cases[index];
    json_object_del(pool->paths, path_name(item->path));
    free(item->path);
    memmove(item, item + 1, (--pool->count - index) * sizeof *item);
}

bool pool_remove(struct pool *pool, const struct pool_case *item, struct error *error)
{
    assert(pool_may_remove(item));
    bool done = file_remove(item->path, error);
    if (done)
        forget(pool, (size_t)(item - pool->cases));
    return done;
}

void pool_withdraw(struct pool *pool, const char *name)
{
    for (size_t i = 0; json_object_get(pool->paths, name) && i < pool->count; i++)
        if (strcmp(path_name(pool->cases[i].path), name) == 0)
            forget(pool, i);
}

bool pool_case_is_of(const struct pool_case *item, const char *worker_folder)
{
    return text_starts_with(item->path, worker_folder) && item->path[strlen(worker_folder)] == '/';
}

bool pool_case_copy(const struct pool_case *item, const char *copy, struct error *error)
{
    struct buffer bytes = {0};
    bool done = file_read(item->path, FUZZ_INPUT_LIMIT, &bytes, error)
                    ? file_write(copy, bytes.bytes, bytes.size, error)
                    : !file_exists(item->path);
    buffer_free(&bytes);
    return done;
}

bool pool_case_link(const struct pool_case *item, const char *copy, struct error *error)
{
    return link(item->path, copy) == 0 || pool_case_copy(item, copy, error);
}
