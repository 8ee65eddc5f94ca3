#include "triage/coverage/stored.h"

#include "triage/document.h"

#include <stdlib.h>

bool coverage_read_home(const char *home, json_t **coverage, struct error *error)
{
    if (!document_read(home, COVERAGE_FILE, coverage, error))
        return false;
    if (!*coverage || json_get_count(*coverage, "version") == COVERAGE_VERSION)
        return true;
    json_decref(*coverage);
    *coverage = NULL;
    return fail(error, "%s/" COVERAGE_FILE ": its version is not %d", home, COVERAGE_VERSION);
}

static bool has_modules_of(const json_t *coverage, const json_t *other)
{
    const char *key;
    const json_t *kept;
    json_object_foreach (json_object_get(other, "modules"), key, kept)
        if (!json_object_get(json_object_get(coverage, "modules"), key))
            return false;
    return true;
}

// The kernels may lie in a library that was rebuilt while the target was not. Then each side has a
// module that the other lacks, whereas a plugin that only one has loaded merely adds some.
void coverage_add_if_same_build(json_t *coverage, const json_t *other)
{
    if (json_equal(json_object_get(coverage, "build"), json_object_get(other, "build")) &&
        (has_modules_of(coverage, other) || has_modules_of(other, coverage)))
        coverage_add(coverage, other);
}

static double since(const json_t *coverage)
{
    return json_number_value(json_object_get(coverage, "since"));
}

static json_t *join(const json_t *all, const json_t *newest)
{
    json_t *sum = coverage_create(), *each;
    size_t i;
    json_object_set(sum, "build", json_object_get(newest, "build"));
    coverage_add(sum, newest);
    json_array_foreach (all, i, each)
        if (each != newest)
            coverage_add_if_same_build(sum, each);
    return sum;
}

bool coverage_gather(const struct store *store, json_t **coverage, struct error *error)
{
    struct path_list homes = {0};
    json_t *all = json_array(), *each;
    const json_t *newest = NULL;
    bool done = store_list_homes(store, &homes, error);
    for (size_t i = 0; done && i < homes.count; i++) {
        done = coverage_read_home(homes.paths[i], &each, error);
        if (each && json_array_append_new(all, each) == 0 && since(each) >= since(newest))
            newest = each;
    }
    *coverage = done && newest ? join(all, newest) : NULL;
    json_decref(all);
    path_list_free(&homes);
    return done;
}

bool coverage_summarise_store(const struct store *store, json_t **summary, struct error *error)
{
    json_t *coverage;
    bool done = coverage_gather(store, &coverage, error);
    *summary = coverage ? coverage_summarise(coverage) : NULL;
    json_decref(coverage);
    return done;
}

bool coverage_publish(const struct store *store, struct error *error)
{
    json_t *coverage;
    char *path = path_join(store->home, COVERAGE_LCOV_FILE);
    bool done = coverage_gather(store, &coverage, error) &&
                (json_object_size(json_object_get(coverage, "files"))
                     ? coverage_write_lcov(coverage, path, error)
                     : file_remove(path, error));
    json_decref(coverage);
    free(path);
    return done;
}
