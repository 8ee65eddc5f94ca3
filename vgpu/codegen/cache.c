//     KEY.so              an entry (entry.h); a damaged one counts as absent
//     drafts/KEY.XXXXXX/  where one is being compiled
//     locks               an empty file; who compiles an entry locks the byte that its key names
//
// An entry takes its name only when it is whole, so the locks merely save work: without them, as on
// some network file systems, workers that start together all compile the same kernels.
#include "vgpu/codegen/cache.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/source_files.h"
#include "core/text.h"
#include "vgpu/codegen/entry.h"
#include "vgpu/codegen/stock.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_DIGITS 15 // of the key; more would not fit an offset

struct entry {
    struct compilation *compilation;
    char *path;
    enum { MISSING, COMPILING, PRESENT, FAILED } state;
    char *draft;
    struct process compiler;
};

struct cache {
    const char *folder;
    int locks;
    struct entry *entries;
    size_t count;
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static char *folder_name(void)
{
    if (variable("QUENCH_CACHE"))
        return text_copy(variable("QUENCH_CACHE"));
    if (variable("XDG_CACHE_HOME"))
        return text_format("%s/quench", variable("XDG_CACHE_HOME"));
    if (variable("HOME"))
        return text_format("%s/.cache/quench", variable("HOME"));
    return text_format("/tmp/quench-cache-%u", getuid());
}

static bool make_private_folder(const char *folder, struct error *error)
{
    if (mkdir(folder, 0700) == 0 || errno == EEXIST)
        return true;
    char *parent = text_copy(folder);
    for (size_t end = strlen(parent); end > 1 && parent[end - 1] == '/'; end--)
        parent[end - 1] = 0;
    parent[path_name(parent) - parent] = 0;
    bool made = !*parent || file_make_folder(parent, error);
    free(parent);
    return made && (mkdir(folder, 0700) == 0 || errno == EEXIST ||
                    fail_errno(error, "%s: cannot make the folder", folder));
}

// What lies in the folder gets executed, so nobody else may be able to write there, or to turn a
// link of that name elsewhere.
static bool is_private(const char *folder, struct error *error)
{
    struct stat name, status;
    if (lstat(folder, &name) == 0 && (name.st_uid == geteuid() || name.st_uid == 0) &&
        stat(folder, &status) == 0 && status.st_uid == geteuid() &&
        !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return true;
    return fail_unsupported(error,
                            "%s: the kernel cache belongs to another user, or is open to all or to "
                            "a group; chmod it to 700, or set QUENCH_CACHE",
                            folder);
}

static char *path_in_cache(const char *folder, const struct compilation *compilation)
{
    const struct ptx_module *module = compilation->module;
    struct buffer machine = {0};
    compiler_describe(compilation->aim, &machine);
    // A translation made without its source knows no statements, and is not kept for good.
    for (size_t i = 0; i < module->file_count; i++)
        buffer_print(&machine, "%d", source_file_exists(module->files[i].path));
    char *path = entry_path(folder, compilation, buffer_text(&machine));
    buffer_free(&machine);
    return path;
}

static bool seal(const struct entry *entry, struct error *error)
{
    char *library = path_join(entry->draft, COMPILER_LIBRARY);
    bool sealed = entry_seal(library, entry->path, error) &&
                  ((chmod(library, 0700) == 0 && rename(library, entry->path) == 0) ||
                   fail_errno(error, "%s: cannot write", entry->path));
    free(library);
    return sealed;
}

// Gives 0 or an errno. A lock of this kind ends with its process and is not handed on by fork.
static int set_lock(const struct cache *cache, const char *key, int command, short type)
{
    char digits[LOCK_DIGITS + 1];
    snprintf(digits, sizeof digits, "%.*s", LOCK_DIGITS, key);
    struct flock byte = {.l_type = type, .l_start = strtoll(digits, NULL, 16), .l_len = 1};
    return TEMP_FAILURE_RETRY(fcntl(cache->locks, command, &byte)) == 0 ? 0 : errno;
}

// A draft whose lock is free was left by a process that was killed.
static void sweep_drafts(const struct cache *cache)
{
    struct path_list drafts = {0};
    struct error ignored;
    file_list_within(cache->folder, "drafts", &drafts, &ignored);
    for (size_t i = 0; i < drafts.count; i++) {
        const char *name = path_name(drafts.paths[i]);
        if (strspn(name, "0123456789abcdef") == KEY_LENGTH &&
            set_lock(cache, name, F_SETLK, F_WRLCK) == 0) {
            file_remove(drafts.paths[i], &ignored);
            set_lock(cache, name, F_SETLK, F_UNLCK);
        }
    }
    path_list_free(&drafts);
}

static bool make_draft(const struct cache *cache, struct entry *entry, struct error *error)
{
    char *drafts = path_join(cache->folder, "drafts");
    char *draft = text_format("%s/%.*s.XXXXXX", drafts, KEY_LENGTH, path_name(entry->path));
    if (make_private_folder(drafts, error) &&
        (mkdtemp(draft) || fail_errno(error, "%s: cannot write", drafts)))
        entry->draft = draft;
    else
        free(draft);
    free(drafts);
    return entry->draft;
}

static void conclude(const struct cache *cache, struct entry *entry, bool present)
{
    if (entry->draft && variable("QUENCH_KEEP_TRANSLATIONS")) {
        char *source = path_join(entry->draft, COMPILER_SOURCE);
        char *kept = text_format("%s.c", entry->path);
        rename(source, kept);
        free(kept);
        free(source);
    }
    if (entry->draft)
        file_remove(entry->draft, &(struct error){0});
    free(entry->draft);
    entry->draft = NULL;
    entry->state = present ? PRESENT : FAILED;
    set_lock(cache, path_name(entry->path), F_SETLK, F_UNLCK);
}

// With its lock held.
static void start(const struct cache *cache, struct entry *entry)
{
    struct compilation *compilation = entry->compilation;
    struct error *error = &compilation->error;
    if (entry_is_whole(entry->path)) {
        conclude(cache, entry, true);
        return;
    }
    struct buffer source = {0};
    compilation->untranslatable = !translate_kernel(compilation->module, compilation->kernel,
                                                    compilation->options, &source, error);
    if (!compilation->untranslatable && make_draft(cache, entry, error) &&
        compiler_start(entry->draft, &source, compilation->aim, &entry->compiler, error))
        entry->state = COMPILING;
    else
        conclude(cache, entry, false);
    buffer_free(&source);
}

static void wait_until_at_most(const struct cache *cache, size_t limit)
{
    for (size_t running = SIZE_MAX; running > limit;) {
        double patience = running == SIZE_MAX ? 0 : 0.005;
        running = 0;
        for (struct entry *entry = cache->entries; entry < cache->entries + cache->count; entry++) {
            struct error *error = &entry->compilation->error;
            if (entry->state == COMPILING && process_wait(&entry->compiler, patience))
                conclude(cache, entry,
                         compiler_finish(entry->draft, &entry->compiler, error) &&
                             seal(entry, error));
            running += entry->state == COMPILING;
        }
    }
}

// Processes that want the same kernels share the work: each first passes over what another is
// compiling, and waits for that only once it holds no lock itself.
static void compile_missing(struct cache *cache)
{
    cpu_set_t set;
    size_t cores = sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
    char *locks = path_join(cache->folder, "locks");
    cache->locks = open(locks, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    sweep_drafts(cache);
    for (int waiting = false; waiting <= true; waiting++)
        for (size_t i = 0; i < cache->count; i++) {
            struct entry *entry = &cache->entries[i];
            if (entry->state != MISSING)
                continue;
            wait_until_at_most(cache, waiting ? 0 : cores - 1);
            int outcome =
                set_lock(cache, path_name(entry->path), waiting ? F_SETLKW : F_SETLK, F_WRLCK);
            if (waiting || (outcome != EAGAIN && outcome != EACCES))
                start(cache, entry);
        }
    wait_until_at_most(cache, 0);
    if (cache->locks >= 0)
        close(cache->locks);
    free(locks);
}

static void load_present(void *argument)
{
    const struct cache *cache = argument;
    for (const struct entry *entry = cache->entries; entry < cache->entries + cache->count;
         entry++) {
        struct compilation *compilation = entry->compilation;
        if (entry->state == PRESENT &&
            (compilation->aim == AIM_HERE || stock_keep(compilation, entry->path)))
            entry_load(entry->path, compilation);
    }
}

static bool is_pending(const struct compilation *compilation)
{
    return !compilation->image && !compilation->untranslatable;
}

static const struct compilation *first_pending(const struct compilation *compilations, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_pending(&compilations[i]))
            return &compilations[i];
    return NULL;
}

static void obtain_from(const char *folder, struct compilation *compilations, size_t count,
                        unlocked_caller *call_unlocked)
{
    struct cache cache = {.folder = folder};
    bool missing = false;
    for (size_t i = 0; i < count; i++) {
        if (!is_pending(&compilations[i]))
            continue;
        struct entry *entry = APPEND(cache.entries, cache.count);
        entry->compilation = &compilations[i];
        entry->path = path_in_cache(folder, entry->compilation);
        entry->state = entry_is_whole(entry->path) ? PRESENT : MISSING;
        missing |= entry->state == MISSING;
    }
    if (missing)
        compile_missing(&cache);
    call_unlocked(load_present, &cache);
    for (size_t i = 0; i < cache.count; i++)
        free(cache.entries[i].path);
    free(cache.entries);
}

// A full or read-only disk slows a program down but does not stop it.
static void obtain_uncached(struct compilation *compilations, size_t count,
                            unlocked_caller *call_unlocked)
{
    static bool told;
    const struct compilation *first = first_pending(compilations, count);
    char *folder = first ? file_make_temporary_folder(&(struct error){0}) : NULL;
    if (!folder)
        return;
    struct error cause = first->error;
    obtain_from(folder, compilations, count, call_unlocked);
    if (first->image && !told)
        text_print(stderr, "quench: going on without the kernel cache: %s\n", cause.message);
    told |= first->image != NULL;
    file_remove(folder, &cause);
    free(folder);
}

static void obtain_pending(struct compilation *compilations, size_t count,
                           unlocked_caller *call_unlocked)
{
    if (!first_pending(compilations, count))
        return;
    char *folder = folder_name();
    struct error error;
    bool exists = make_private_folder(folder, &error);
    bool trusted = exists && is_private(folder, &error);
    for (size_t i = 0; i < count && !trusted; i++)
        compilations[i].error = error;
    if (trusted)
        obtain_from(folder, compilations, count, call_unlocked);
    if (trusted || !exists)
        obtain_uncached(compilations, count, call_unlocked);
    free(folder);
}

// If one order fails, so do all that were asked for: a gap in the stock would show only on a node.
static bool fill_stock(struct compilation *compilations, size_t count,
                       unlocked_caller *call_unlocked)
{
    size_t order_count;
    struct compilation *orders = stock_orders(compilations, count, &order_count);
    obtain_pending(orders, order_count, call_unlocked);
    const struct compilation *failed = first_pending(orders, order_count);
    for (size_t i = 0; failed && i < count; i++)
        compilations[i].error = failed->error;
    free(orders);
    return !failed;
}

void cache_obtain(struct compilation *compilations, size_t count, unlocked_caller *call_unlocked)
{
    if (!fill_stock(compilations, count, call_unlocked))
        return;
    stock_load(compilations, count, call_unlocked);
    obtain_pending(compilations, count, call_unlocked);
    for (size_t i = 0; i < count; i++)
        if (is_pending(&compilations[i]))
            stock_explain(&compilations[i]);
}
