#include "triage/reproducers.h"

#include "core/json.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define CASE_ENDING ".case"
#define BYTES_ENDING ".input"

// Of the record: a name, and an object with names as its keys.
#define SHOWN_MEMBER "replayed"
#define FAILED_MEMBER "failed_replays"

struct case_name store_case_name(const struct input *input)
{
    struct case_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%s",
             XXH3_64bits(input->bytes.bytes, input->bytes.size),
             input->is_case ? CASE_ENDING : BYTES_ENDING);
    return name;
}

bool store_is_case_name(const char *name)
{
    return strspn(name, "0123456789abcdef") == 16 &&
           (strcmp(name + 16, CASE_ENDING) == 0 || strcmp(name + 16, BYTES_ENDING) == 0);
}

enum reproduction reproduction_of(const json_t *record, const char *path)
{
    if (strcmp(json_get_text(record, SHOWN_MEMBER) ?: "", path_name(path)) == 0)
        return REPRODUCTION_SHOWN;
    return json_object_get(json_object_get(record, FAILED_MEMBER), path_name(path))
               ? REPRODUCTION_FAILED
               : REPRODUCTION_UNTRIED;
}

void reproduction_note(json_t *record, const char *path, bool shown)
{
    if (shown) {
        json_object_set_new(record, SHOWN_MEMBER, json_text(path_name(path)));
        json_object_del(json_object_get(record, FAILED_MEMBER), path_name(path));
        return;
    }
    if (!json_is_object(json_object_get(record, FAILED_MEMBER)))
        json_object_set_new(record, FAILED_MEMBER, json_object());
    json_object_set_new(json_object_get(record, FAILED_MEMBER), path_name(path), json_true());
}

struct rank {
    enum reproduction reproduction;
    size_t size;
    const char *name;
};

static struct rank rank_of(const json_t *record, const char *path)
{
    return (struct rank){reproduction_of(record, path), file_size(path), path_name(path)};
}

static int compare_ranks(struct rank a, struct rank b)
{
    if (a.reproduction != b.reproduction)
        return b.reproduction - a.reproduction;
    return a.size == b.size ? strcmp(a.name, b.name) : a.size < b.size ? -1 : 1;
}

static int compare_paths(const void *first, const void *second, void *record)
{
    return compare_ranks(rank_of(record, *(char *const *)first),
                         rank_of(record, *(char *const *)second));
}

bool reproducers_list(const char *folder, const json_t *record, struct path_list *paths,
                      struct error *error)
{
    struct path_list files = {0};
    bool done = file_list(folder, &files, error) || !file_exists(folder);
    for (size_t i = 0; i < files.count; i++)
        if ((text_ends_with(files.paths[i], CASE_ENDING) ||
             text_ends_with(files.paths[i], BYTES_ENDING)) &&
            file_exists(files.paths[i]))
            path_list_add(paths, "%s", files.paths[i]);
    if (paths->count)
        qsort_r(paths->paths, paths->count, sizeof *paths->paths, compare_paths, (void *)record);
    path_list_free(&files);
    return done;
}

// Whether the input would stand at this place among those kept, or before it.
static bool would_reach(const struct path_list *kept, size_t place, const json_t *record,
                        const struct input *input)
{
    if (kept->count <= place)
        return true;
    if (!json_get_text(record, SHOWN_MEMBER) &&
        json_object_size(json_object_get(record, FAILED_MEMBER)) >= MOST_FAILED_REPLAYS)
        return false;
    struct case_name name = store_case_name(input);
    struct rank rank = {reproduction_of(record, name.text), input->bytes.size, name.text};
    return compare_ranks(rank, rank_of(record, kept->paths[place])) < 0;
}

bool reproducers_would_lead(const char *folder, const json_t *record, const struct input *input)
{
    struct path_list kept = {0};
    bool leads = !reproducers_list(folder, record, &kept, &(struct error){0}) ||
                 would_reach(&kept, 0, record, input);
    path_list_free(&kept);
    return leads;
}

bool reproducers_offer(const char *folder, const json_t *record, const struct input *input,
                       bool *leads, struct error *error)
{
    struct path_list kept = {0};
    char *path = path_join(folder, store_case_name(input).text);
    bool done = reproducers_list(folder, record, &kept, error);
    if (done && would_reach(&kept, REPRODUCERS_PER_FOLDER - 1, record, input)) {
        path_list_free(&kept);
        done = input_write(path, input, error) && reproducers_list(folder, record, &kept, error);
    }
    *leads = kept.count && strcmp(kept.paths[0], path) == 0;
    for (size_t i = REPRODUCERS_PER_FOLDER; done && i < kept.count; i++)
        done = input_remove(kept.paths[i], error);
    path_list_free(&kept);
    free(path);
    return done;
}

bool reproducers_remove_others(const char *folder, const char *path, struct error *error)
{
    struct path_list kept = {0};
    bool done = reproducers_list(folder, NULL, &kept, error);
    for (size_t i = 0; done && i < kept.count; i++)
        done = strcmp(kept.paths[i], path) == 0 || input_remove(kept.paths[i], error);
    path_list_free(&kept);
    return done;
}
