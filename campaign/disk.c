#include "campaign/disk.h"

#include "campaign/display.h"
#include "core/memory.h"
#include "core/text.h"
#include "core/units.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_SIZE 512

// Calls `visit` for every file and folder, and adds up what it returns.
static uint64_t walk(const char *folder, bool into_members, uint64_t (*visit)(const FTSENT *entry))
{
    FTS *tree = fts_open((char *[]){(char *)folder, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    uint64_t sum = 0;
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (!into_members && entry->fts_level == 1 && !strcmp(entry->fts_name, MEMBERS_FOLDER))
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
            sum += visit(entry);
    }
    if (tree)
        fts_close(tree);
    return sum;
}

// The engines start from links to the cases.
static uint64_t share_of_blocks(const FTSENT *entry)
{
    const struct stat *status = entry->fts_statp;
    uint64_t names = entry->fts_info == FTS_F ? MAX(status->st_nlink, 1) : 1;
    return (uint64_t)status->st_blocks * BLOCK_SIZE / names;
}

uint64_t disk_measure(const char *folder)
{
    return walk(folder, true, share_of_blocks);
}

uint64_t disk_measure_home(const char *home)
{
    return walk(home, false, share_of_blocks);
}

// ".NAME.ENDING.ID", for the endings that a campaign writes.
static uint64_t remove_if_draft(const FTSENT *entry)
{
    static const char *const endings[] = {".case", ".input", ".environment", ".json", ".old",
                                          ".info", ".html",  ".css",         ".js"};
    const char *name = entry->fts_name, *id = strrchr(name, '.');
    uint64_t number;
    if (*name != '.' || !text_to_number(id + 1, &number))
        return 0;
    char *stem = text_format("%.*s", (int)(id - name), name);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(stem, endings[i]))
            unlink(entry->fts_path);
    free(stem);
    return 0;
}

void disk_remove_drafts(const char *home)
{
    walk(home, false, remove_if_draft);
}

static const struct pool_case *find_largest(const struct pool *pool)
{
    const struct pool_case *largest = NULL;
    for (const struct pool_case *item = pool->cases; item < pool->cases + pool->count; item++)
        if (pool_may_remove(item) && (!largest || item->size > largest->size))
            largest = item;
    return largest;
}

bool disk_make_room(struct ledger *ledger, struct error *error)
{
    uint64_t limit = ledger->settings->disk_limit, used = disk_measure_home(ledger->store.home);
    uint64_t removable = 0;
    struct pool *pool = &ledger->pool;
    for (size_t i = 0; i < pool->count; i++)
        removable += pool_may_remove(&pool->cases[i]) ? disk_measure(pool->cases[i].path) : 0;
    if (used > limit / 2 + removable)
        return fail(error,
                    "%s: seeds, findings and logs take %s, and --max-disk must be twice that",
                    ledger->store.home, size_text(used - removable).text);
    size_t dropped = 0;
    for (const struct pool_case *item; used > limit / 2 && (item = find_largest(pool)); dropped++) {
        used -= MIN(used, disk_measure(item->path));
        if (!pool_remove(pool, item, error))
            return false;
    }
    if (dropped)
        display_line("quench: dropped the %zu largest case%s to stay within --max-disk %s, which "
                     "may cost coverage",
                     COUNTED(dropped), size_text(limit).text);
    return true;
}

bool disk_check_room(const char *folder, struct error *error)
{
    char *path = path_join(folder, ".room");
    uint8_t *bytes = memory_allocate(FUZZ_INPUT_LIMIT, 1);
    bool done = file_append(path, bytes, FUZZ_INPUT_LIMIT, error);
    unlink(path);
    free(bytes);
    free(path);
    return done;
}

bool disk_was_full(const struct error *error)
{
    return strstr(error->message, strerror(ENOSPC)) || strstr(error->message, strerror(EDQUOT));
}
