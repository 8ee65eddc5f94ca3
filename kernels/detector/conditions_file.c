#include "kernels/detector/conditions_file.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FILE_LIMIT (64 << 20)

bool conditions_fail(struct conditions_error *error, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    vsnprintf(error->message, sizeof error->message, format, list);
    va_end(list);
    return false;
}

static bool offer_file(const char *path, conditions_reader *reader, void *context,
                       struct conditions_error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > FILE_LIMIT)
        return true;
    size_t size = (size_t)status.st_size;
    uint8_t *bytes = calloc(size + 1, 1);
    FILE *stream = fopen(path, "rbe");
    bool good = bytes && stream && fread(bytes, 1, size, stream) == size
                    ? reader(&(struct conditions_file){path, bytes, size}, context, error)
                    : conditions_fail(error, "%s: cannot read: %s", path, strerror(errno));
    if (stream)
        fclose(stream);
    free(bytes);
    return good;
}

bool conditions_read_folder(const char *folder, conditions_reader *reader, void *context,
                            struct conditions_error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return conditions_fail(error, "%s: cannot list: %s", folder, strerror(errno));
    bool good = true;
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX + NAME_MAX + 2];
        snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
        good = good && offer_file(path, reader, context, error);
        free(entries[i]);
    }
    free(entries);
    return good;
}
