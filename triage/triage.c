#include "triage/triage.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/store.h"

#include <stdlib.h>
#include <string.h>

static void pass_over(struct triage *triage, const char *path, const char *reason)
{
    text_print(stderr, "quench: passed over %s: %s\n", path, reason);
    triage->passed_over++;
}

static bool add_campaign(struct triage *triage, const char *path, struct error *error)
{
    struct store store;
    struct bucket_list found = {0};
    bool done = store_open(&store, path, error) && store_read_buckets(&store, &found, error);
    struct progress progress;
    done = done && store_read_progress(&store, &progress, error);
    bool any = false;
    for (size_t i = 0; i < found.count; i++)
        any |= found.buckets[i].finding.severity != SEVERITY_NOTE;
    triage->unchecked |= ~store.target.checks;
    if (done && !any && !progress.kernel_launches)
        pass_over(triage, path, "no kernel has run in this campaign");
    else if (done && !any)
        path_list_add(&triage->unmatched, "%s", path);
    for (size_t i = 0; i < found.count; i++)
        bucket_list_add(&triage->buckets, &found.buckets[i]);
    bucket_list_free(&found);
    store_close(&store);
    return done;
}

static bool add_folder(struct triage *triage, const char *path, struct error *error)
{
    struct path_list entries = {0};
    bool done = file_list(path, &entries, error);
    for (size_t i = 0; done && i < entries.count; i++) {
        if (file_is_folder(entries.paths[i]))
            done = triage_add(triage, entries.paths[i], error);
        else
            pass_over(triage, entries.paths[i], "logs are not supported yet, only campaigns");
    }
    path_list_free(&entries);
    return done;
}

bool triage_add(struct triage *triage, const char *path, struct error *error)
{
    if (strcmp(path, "-") == 0 || (file_exists(path) && !file_is_folder(path)))
        return fail_unsupported(error, "%s: logs are not supported yet, only campaigns", path);
    char *real = realpath(path, NULL);
    if (!real)
        return fail_errno(error, "%s: cannot open", path);
    for (size_t i = 0; i < triage->folders.count; i++)
        if (strcmp(triage->folders.paths[i], real) == 0) {
            free(real);
            return true;
        }
    *APPEND(triage->folders.paths, triage->folders.count) = real;
    return store_recognise(path) ? add_campaign(triage, path, error)
                                 : add_folder(triage, path, error);
}

json_t *triage_to_json(const struct triage *triage)
{
    json_t *unmatched = json_array();
    for (size_t i = 0; i < triage->unmatched.count; i++)
        json_array_append_new(unmatched, json_text(triage->unmatched.paths[i]));
    return json_pack("{sososo}", "buckets", bucket_list_to_json(&triage->buckets), "unmatched",
                     unmatched, "checks", checks_to_json(~triage->unchecked));
}

void triage_free(struct triage *triage)
{
    bucket_list_free(&triage->buckets);
    path_list_free(&triage->unmatched);
    path_list_free(&triage->folders);
}
