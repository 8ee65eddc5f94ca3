#include "campaign/hook.h"

#include "campaign/display.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"

#include <signal.h>
#include <stdlib.h>

// ID.json is what the command read for a bucket, and the mark that it has had it.
#define HOOK_FOLDER "hook"
#define HOOK_LOG HOOK_FOLDER "/log"

#define HOOK_SECONDS 60

static const char *const variables[][2] = {
    {"QUENCH_CAMPAIGN", "campaign"},   {"QUENCH_BUCKET", "id"},
    {"QUENCH_SIGNATURE", "signature"}, {"QUENCH_KIND", "kind"},
    {"QUENCH_SEVERITY", "severity"},   {"QUENCH_REPRODUCER", "reproducer"},
};

static bool start(struct hook *hook, const json_t *facts, const char *path, struct error *error)
{
    const struct ledger *ledger = hook->ledger;
    struct path_list environment = {0};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        path_list_add(&environment, "%s=%s", variables[i][0],
                      json_get_text(facts, variables[i][1]) ?: "");
    char *folder = path_join(ledger->store.home, HOOK_FOLDER);
    char *log = path_join(ledger->store.home, HOOK_LOG);
    struct process_settings settings = {.arguments = ledger->settings->hook,
                                        .environment = path_list_words(&environment),
                                        .input = path,
                                        .output = log,
                                        .errors = log,
                                        .append = true,
                                        .own_group = true};
    bool done = file_make_folder(folder, error) && json_write(facts, path, error) &&
                process_start(&settings, &hook->process, error);
    if (!done)
        file_remove(path, &(struct error){0});
    hook->started = monotonic_seconds();
    path_list_free(&environment);
    free(log);
    free(folder);
    return done;
}

static bool start_next(struct hook *hook, struct error *error)
{
    const struct store *store = &hook->ledger->store;
    struct bucket_list list = {0};
    bool done = store_read_buckets(store, &list, error);
    json_t *all = bucket_list_to_json(&list);
    for (size_t i = 0; done && !hook->process.running && i < list.count; i++) {
        const struct finding *finding = &list.buckets[i].finding;
        struct signature_id id = signature_id(finding->signature);
        char *path = text_format("%s/" HOOK_FOLDER "/%s.json", store->home, id.text);
        json_t *facts = json_array_get(all, i);
        json_object_set_new(facts, "id", json_string(id.text));
        json_object_set_new(facts, "campaign", json_text(store->folder));
        if (policy_shows(hook->ledger->settings->policy, finding) && !file_exists(path))
            done = start(hook, facts, path, error);
        free(path);
    }
    json_decref(all);
    bucket_list_free(&list);
    return done;
}

static void watch(struct hook *hook, bool overdue)
{
    const char *home = hook->ledger->store.home;
    char *log = path_join(home, HOOK_LOG);
    if (process_wait(&hook->process, 0)) {
        if (hook->process.status)
            display_line("quench: the hook ended with status %d; see %s", hook->process.status,
                         log);
    } else if (overdue) {
        process_stop(&hook->process, SIGKILL, 0);
        display_line("quench: the hook took too long and was ended; see %s", log);
    }
    display_bound_log(log, &(struct error){0});
    free(log);
}

bool hook_tend(struct hook *hook)
{
    const struct ledger *ledger = hook->ledger;
    if (hook->process.running)
        watch(hook, monotonic_seconds() - hook->started > HOOK_SECONDS);
    if (hook->process.running || !ledger->settings->hook || hook->caught_up == ledger->announced)
        return hook->process.running;
    struct error error;
    if (!start_next(hook, &error))
        display_line("quench: could not run the hook: %s", error.message);
    if (!hook->process.running)
        hook->caught_up = ledger->announced;
    return hook->process.running;
}

void hook_finish(struct hook *hook, double deadline)
{
    while (monotonic_seconds() < deadline && hook_tend(hook))
        process_wait(&hook->process, 0.1);
    if (hook->process.running)
        watch(hook, true);
}
