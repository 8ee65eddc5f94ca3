#include "triage/store.h"

#include "core/memory.h"
#include "core/text.h"
#include "triage/document.h"
#include "triage/pulse.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CAMPAIGN_FILE "campaign.json"
#define LOCK_FILE ".lock"

#define MEMBER_NAME_LIMIT 64

bool store_recognise(const char *folder)
{
    char *path = path_join(folder, CAMPAIGN_FILE);
    bool found = file_exists(path);
    free(path);
    return found;
}

static bool read_settings(struct store *store, struct error *error)
{
    json_t *json;
    if (!document_read(store->folder, CAMPAIGN_FILE, &json, error))
        return false;
    if (!json)
        return file_exists(store->folder)
                   ? fail(error, "%s: not a campaign: it has no " CAMPAIGN_FILE, store->folder)
                   : fail_errno(error, "%s: cannot open", store->folder);
    store->target = target_from_json(json);
    store->id = text_copy(json_get_text(json, "id"));
    uint64_t version = json_get_count(json, "version");
    json_decref(json);
    if (version > STORE_VERSION)
        return fail_unsupported(error, "%s: made by a later version of Quench", store->folder);
    return (version && store->target.name) ||
           fail(error, "%s/" CAMPAIGN_FILE ": it names no version or no target", store->folder);
}

// Of members that start at once, the first one's file stands.
static bool write_settings(const char *folder, const struct target *target, struct error *error)
{
    uint64_t id;
    if (getentropy(&id, sizeof id) != 0)
        return fail_errno(error, "%s: cannot draw an id", folder);
    json_t *json =
        json_pack("{si so}", "version", STORE_VERSION, "id", json_sprintf("%016" PRIx64, id));
    json_object_update_new(json, target_to_json(target));
    char *draft = text_format("%s/.%016" PRIx64, folder, id);
    char *path = path_join(folder, CAMPAIGN_FILE);
    // Some file systems have no links.
    bool done = document_write(folder, path_name(draft), json, error) &&
                (link(draft, path) == 0 || errno == EEXIST || rename(draft, path) == 0 ||
                 fail_errno(error, "%s: cannot write", path));
    unlink(draft);
    free(path);
    free(draft);
    return done;
}

bool store_check_member_name(const char *name, struct error *error)
{
    bool good = isalnum((unsigned char)*name) && strlen(name) <= MEMBER_NAME_LIMIT;
    for (const char *next = name; *next; next++)
        good &= isalnum((unsigned char)*next) || strchr("-_.", *next);
    return good || fail(error,
                        "\"%s\" cannot name a member: use up to %d letters, digits, '-', '_' and "
                        "'.', and start with a letter or a digit",
                        name, MEMBER_NAME_LIMIT);
}

static bool place(struct store *store, const char *folder, const char *member, struct error *error)
{
    char *members = path_join(folder, MEMBERS_FOLDER);
    *store = (struct store){.folder = text_copy(folder),
                            .member = text_copy(member),
                            .home = member ? path_join(members, member) : text_copy(folder)};
    free(members);
    return !member || store_check_member_name(member, error);
}

bool store_open_member(struct store *store, const char *folder, const char *member,
                       struct error *error)
{
    return place(store, folder, member, error) && read_settings(store, error);
}

bool store_open(struct store *store, const char *folder, struct error *error)
{
    return store_open_member(store, folder, NULL, error);
}

// The system drops the lock however its holder ends, so none is ever stale.
static bool take_lock(struct store *store, struct error *error)
{
    char *path = path_join(store->home, LOCK_FILE);
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    bool done =
        descriptor >= 0 && !fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    if (!done && descriptor >= 0 && (errno == EAGAIN || errno == EACCES))
        fail(error, "%s: this %s is running already", store->home,
             store->member ? "member" : "campaign");
    else if (!done && descriptor >= 0 && store->member)
        done = true; // A shared file system may have no locks.
    else if (!done)
        fail_errno(error, "%s: cannot lock", path);
    store->lock = MAX(descriptor, 0);
    free(path);
    return done;
}

bool store_break_lock(const char *home, struct error *error)
{
    char *path = path_join(home, LOCK_FILE);
    bool done = file_remove(path, error);
    free(path);
    return done;
}

bool store_home_is_running(const char *home)
{
    struct pulse pulse = pulse_read(home);
    if (pulse.state == TASK_RUNNING)
        return !pulse_has_faded(&pulse);
    char *path = path_join(home, LOCK_FILE);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (descriptor < 0)
        return false;
    struct flock lock = {.l_type = F_RDLCK};
    bool running = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return running;
}

bool store_list_homes(const struct store *store, struct path_list *homes, struct error *error)
{
    path_list_add(homes, "%s", store->home);
    return store->member || file_list_within(store->folder, MEMBERS_FOLDER, homes, error);
}

bool store_is_running(const struct store *store)
{
    struct path_list homes = {0};
    bool running = false;
    store_list_homes(store, &homes, &(struct error){0});
    for (size_t i = 0; !running && i < homes.count; i++)
        running = store_home_is_running(homes.paths[i]);
    path_list_free(&homes);
    return running;
}

// Another member may be making the campaign at this moment. A task on a node with no shared folder
// comes with its submission and its home.
static bool check_empty(const char *folder, struct error *error)
{
    struct path_list files = {0};
    bool empty = file_list(folder, &files, error) &&
                 (!files.count || store_recognise(folder) ||
                  (files.count == 2 && strcmp(path_name(files.paths[0]), BATCH_FOLDER) == 0 &&
                   strcmp(path_name(files.paths[1]), MEMBERS_FOLDER) == 0) ||
                  fail(error, "%s: holds other files and no campaign", folder));
    path_list_free(&files);
    return empty;
}

// The replay commands of one campaign must all be right, so its settings never change.
static bool check_same(const struct store *store, const char *what, const char *stored,
                       const char *given, struct error *error)
{
    stored = stored ? stored : "none";
    given = given ? given : "none";
    return strcmp(stored, given) == 0 ||
           fail(error, "%s: this campaign has the %s %s, not %s; name another folder",
                store->folder, what, stored, given);
}

static bool check_same_program(const struct store *store, const struct target *target,
                               struct error *error)
{
    char *stored = target_program_text(&store->target), *given = target_program_text(target);
    bool same = check_same(store, "program", stored, given, error);
    free(stored);
    free(given);
    return same;
}

static bool check_same_checks(const struct store *store, const struct target *target,
                              struct error *error)
{
    struct buffer stored = {0}, given = {0};
    checks_describe(store->target.checks, &stored);
    checks_describe(target->checks, &given);
    bool same = check_same(store, "checks", buffer_text(&stored), buffer_text(&given), error);
    buffer_free(&stored);
    buffer_free(&given);
    return same;
}

bool store_claim(struct store *store, const char *folder, const struct target *target,
                 struct error *error)
{
    return store_claim_member(store, folder, NULL, target, error);
}

static bool make(struct store *store, const char *folder, const char *member,
                 const struct target *target, struct error *error)
{
    if (!place(store, folder, member, error) || !file_make_folder(folder, error))
        return false;
    if (!store_recognise(folder) &&
        !(check_empty(folder, error) && write_settings(folder, target, error)))
        return false;
    return read_settings(store, error) &&
           check_same(store, "target", store->target.name, target->name, error) &&
           check_same_program(store, target, error) &&
           check_same(store, "device", venue_names[store->target.placement.venue],
                      venue_names[target->placement.venue], error) &&
           check_same(store, "progress line (--frd)", store->target.progress, target->progress,
                      error) &&
           check_same(store, "defects", store->target.defects, target->defects, error) &&
           check_same(store, "faults", store->target.inject, target->inject, error) &&
           check_same(store, "conditions", store->target.conditions, target->conditions, error) &&
           check_same(store, "serial build", store->target.serial, target->serial, error) &&
           check_same_checks(store, target, error);
}

bool store_make(const char *folder, const struct target *target, struct error *error)
{
    struct store store;
    bool done = make(&store, folder, NULL, target, error);
    store_close(&store);
    return done;
}

bool store_claim_member(struct store *store, const char *folder, const char *member,
                        const struct target *target, struct error *error)
{
    return make(store, folder, member, target, error) && file_make_folder(store->home, error) &&
           take_lock(store, error);
}

void store_close(struct store *store)
{
    if (store->lock)
        close(store->lock);
    target_free(&store->target);
    free(store->folder);
    free(store->member);
    free(store->home);
    free(store->id);
    *store = (struct store){0};
}

char *store_worker_folder(const struct store *store, const char *name)
{
    char *workers = path_join(store->home, WORKERS_FOLDER), *folder = path_join(workers, name);
    free(workers);
    return folder;
}

bool store_list_workers(const struct store *store, struct path_list *folders, struct error *error)
{
    struct path_list homes = {0};
    bool done = store_list_homes(store, &homes, error);
    for (size_t i = 0; done && i < homes.count; i++)
        done = file_list_within(homes.paths[i], WORKERS_FOLDER, folders, error);
    path_list_free(&homes);
    return done;
}

json_t *store_worker_title(const struct store *store, const char *worker_folder)
{
    const char *name = path_name(worker_folder);
    if (store_owns(store, worker_folder))
        return json_text(name);
    size_t length = (size_t)(name - worker_folder) - strlen("/" WORKERS_FOLDER "/");
    char *home = text_format("%.*s", (int)length, worker_folder);
    char *title = path_join(path_name(home), name);
    json_t *json = json_text(title);
    free(title);
    free(home);
    return json;
}

bool store_owns(const struct store *store, const char *path)
{
    char *workers = store_worker_folder(store, "");
    bool owns = text_starts_with(path, workers);
    free(workers);
    return owns;
}

bool store_read_progress(const struct store *store, struct progress *total, struct error *error)
{
    struct path_list workers = {0};
    bool done = store_list_workers(store, &workers, error);
    *total = (struct progress){0};
    for (size_t i = 0; done && i < workers.count; i++) {
        struct progress part;
        done = progress_read_afresh(workers.paths[i], &part, error);
        progress_add(total, &part);
    }
    path_list_free(&workers);
    return done;
}
