#include "corpus/seeding.h"

#include "core/file.h"
#include "core/text.h"
#include "corpus/case.h"
#include "corpus/reader.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

// The folders above an entry, innermost first. Links are followed, so they could form a loop.
struct ancestor {
    struct stat status;
    const struct ancestor *parent;
};

static bool keep_event(struct seeding *seeding, const struct reader *reader, struct event *event,
                       struct error *error)
{
    struct fuzz_case single = {event, 1, reader->environment};
    struct buffer bytes = {0};
    case_encode(&single, &bytes);
    char *path =
        text_format("%s/run%06u-ls%04u-event%" PRIu64 "-%016" PRIx64 ".case", seeding->folder,
                    EVENT_ID(event), XXH3_64bits(bytes.bytes, bytes.size));
    bool is_new = !file_exists(path);
    bool good = !is_new || file_write(path, bytes.bytes, bytes.size, error);
    seeding->event_count++;
    seeding->new_count += is_new && good;
    free(path);
    buffer_free(&bytes);
    return good;
}

static bool add_file(struct seeding *seeding, const char *path, bool in_folder, struct error *error)
{
    struct reader reader;
    struct event event;
    struct error damage;
    bool good = true;
    reader_open(&reader, path, &damage);
    while (good && reader_next(&reader, &event, &damage)) {
        if (reader.warning.message[0])
            seeding->notify(seeding->listener, SEEDING_WARNING, &reader.warning);
        good = keep_event(seeding, &reader, &event, error);
        event_free(&event);
    }
    seeding->file_count += reader.format_name && !reader.foreign;
    if (!reader_close(&reader))
        seeding->notify(seeding->listener,
                        reader.foreign && in_folder ? SEEDING_STRAY : SEEDING_DAMAGE, &damage);
    return good;
}

static bool is_among(const struct stat *status, const struct ancestor *ancestor)
{
    for (; ancestor; ancestor = ancestor->parent)
        if (status->st_dev == ancestor->status.st_dev && status->st_ino == ancestor->status.st_ino)
            return true;
    return false;
}

static bool add_path(struct seeding *seeding, const char *path, const struct ancestor *parent,
                     struct error *error)
{
    struct ancestor folder = {.parent = parent}, output = {0};
    if (stat(path, &folder.status) != 0 || !S_ISDIR(folder.status.st_mode))
        return add_file(seeding, path, parent != NULL, error);
    bool is_output =
        stat(seeding->folder, &output.status) == 0 && is_among(&folder.status, &output);
    if (parent && (is_output || is_among(&folder.status, parent)))
        return true;

    struct path_list entries = {0};
    struct error damage;
    if (!file_list(path, &entries, &damage))
        seeding->notify(seeding->listener, SEEDING_DAMAGE, &damage);
    bool good = true;
    for (size_t i = 0; good && i < entries.count; i++)
        good = add_path(seeding, entries.paths[i], &folder, error);
    path_list_free(&entries);
    return good;
}

bool seeding_add(struct seeding *seeding, const char *path, struct error *error)
{
    return add_path(seeding, path, NULL, error);
}
