#include "core/file.h"

#include "core/memory.h"
#include "core/temporary.h"
#include "core/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool read_all(int descriptor, size_t limit, struct buffer *content, struct error *error)
{
    struct stat status;
    bool too_large = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                     (size_t)status.st_size > limit;
    buffer_resize(content, 0);
    while (!too_large) {
        uint8_t chunk[1 << 14];
        ssize_t size = read(descriptor, chunk, sizeof chunk);
        if (size == 0)
            return true;
        if (size < 0 && errno != EINTR)
            return fail_errno(error, "cannot read");
        buffer_append(content, chunk, size < 0 ? 0 : (size_t)size);
        too_large = content->size > limit;
    }
    return fail(error, "larger than the limit of %zu bytes", limit);
}

bool file_read(const char *path, size_t limit, struct buffer *content, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, "%s: cannot open", path);
    bool done = read_all(descriptor, limit, content, error);
    close(descriptor);
    return done || fail_within(error, "%s", path);
}

char *file_read_tail(const char *path, size_t limit)
{
    char *text = memory_allocate(limit + 1, 1);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return text;
    off_t start = lseek(descriptor, 0, SEEK_END) - (off_t)limit;
    ssize_t size = pread(descriptor, text, limit, MAX(start, 0));
    close(descriptor);
    for (ssize_t i = 0; i < size; i++)
        if (!text[i])
            text[i] = ' ';
    return text;
}

size_t file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (size_t)status.st_size : 0;
}

// Leaves the cause of a failure in errno.
static bool open_and_write(const char *path, int flags, const uint8_t *bytes, size_t size)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (descriptor < 0)
        return false;
    while (size) {
        ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno != EINTR)
            break;
        bytes += MAX(written, 0);
        size -= (size_t)MAX(written, 0);
    }
    return close(descriptor) == 0 && size == 0;
}

bool file_write(const char *path, const void *bytes, size_t size, struct error *error)
{
    // A device or a pipe cannot be replaced, only written to.
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return file_append(path, bytes, size, error);

    char *draft = path_of_draft(path);
    bool done = open_and_write(draft, O_TRUNC | O_NOFOLLOW, bytes, size) && !rename(draft, path);
    if (!done) {
        fail_errno(error, "%s: cannot write", path);
        unlink(draft);
    }
    free(draft);
    return done;
}

bool file_append(const char *path, const void *bytes, size_t size, struct error *error)
{
    return open_and_write(path, O_APPEND, bytes, size) ||
           fail_errno(error, "%s: cannot write", path);
}

void *file_map(const char *path, size_t size, bool create, struct error *error)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0666);
    void *bytes = MAP_FAILED;
    // With its blocks reserved, a full disk is an error here and not a SIGBUS later.
    if (descriptor >= 0 && !(errno = posix_fallocate(descriptor, 0, (off_t)size)))
        bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (bytes == MAP_FAILED)
        fail_errno(error, "%s: cannot map", path);
    if (descriptor >= 0)
        close(descriptor);
    return bytes == MAP_FAILED ? NULL : bytes;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_make_folder(const char *path, struct error *error)
{
    char *parent = text_copy(path);
    for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(parent, 0777); // A failure here shows in the last step.
        *slash = '/';
    }
    free(parent);
    if (mkdir(path, 0777) == 0 || (errno == EEXIST && file_is_folder(path)))
        return true;
    return fail_errno(error, "%s: cannot make the folder", path);
}

char *file_make_temporary_folder(struct error *error)
{
    const char *parent = temporary_parent();
    char *folder = text_format("%s/quench-XXXXXX", parent);
    char *absolute = mkdtemp(folder) ? realpath(folder, NULL) : NULL;
    if (!absolute)
        fail_errno(error, "%s: cannot make a temporary folder", parent);
    free(folder);
    return absolute;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

bool file_remove(const char *path, struct error *error)
{
    if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT)
        return true;
    return fail_errno(error, "%s: cannot remove", path);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

bool file_list(const char *folder, struct path_list *list, struct error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0)
        return fail_errno(error, "%s: cannot list", folder);
    for (int i = 0; i < count; i++) {
        *APPEND(list->paths, list->count) = path_join(folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return true;
}

bool file_list_within(const char *parent, const char *name, struct path_list *list,
                      struct error *error)
{
    char *folder = path_join(parent, name);
    bool done = !file_exists(folder) || file_list(folder, list, error);
    free(folder);
    return done;
}

static int compare_entries(const FTSENT **first, const FTSENT **second)
{
    return strverscmp((*first)->fts_name, (*second)->fts_name);
}

void file_list_tree(const char *path, struct path_list *list)
{
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, compare_entries);
    if (!tree) {
        path_list_add(list, "%s", path);
        return;
    }
    for (FTSENT *entry; (entry = fts_read(tree));) {
        int type = entry->fts_info;
        if (entry->fts_level > FTS_ROOTLEVEL && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (type != FTS_D && type != FTS_DP && type != FTS_DC)
            path_list_add(list, "%s", entry->fts_path);
    }
    fts_close(tree);
}

void path_list_add(struct path_list *list, const char *format, ...)
{
    struct buffer text = {0};
    va_list values;
    va_start(values, format);
    buffer_print_list(&text, format, values);
    va_end(values);
    *APPEND(list->paths, list->count) = buffer_take_text(&text);
}

const char *const *path_list_words(struct path_list *list)
{
    list->paths = memory_grow(list->paths, list->count, sizeof *list->paths);
    return (const char *const *)list->paths;
}

void path_list_free(struct path_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    *list = (struct path_list){0};
}

char *path_join(const char *folder, const char *name)
{
    return text_format("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

char *path_absolute(const char *path)
{
    const char *name = path_name(path);
    char *folder = text_format("%.*s.", (int)(name - path), path), *real = realpath(folder, NULL);
    char *absolute = real ? path_join(real, name) : text_copy(path);
    free(real);
    free(folder);
    return absolute;
}

char *path_of_draft(const char *path)
{
    const char *name = path_name(path);
    return text_format("%.*s.%.200s.%d", (int)(name - path), path, name, (int)syscall(SYS_gettid));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? text_format("%.*s", MAX((int)(slash - path), 1), path) : text_copy(".");
}
