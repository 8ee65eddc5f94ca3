#include "triage/carried.h"

#include "core/text.h"

#include <stdlib.h>
#include <string.h>

#define VARIABLE "LD_LIBRARY_PATH"

static void put_first(const char *folder, struct path_list *changes)
{
    const char *rest = getenv(VARIABLE);
    size_t i = 0;
    while (i < changes->count && !text_starts_with(changes->paths[i], VARIABLE "="))
        i++;
    if (i == changes->count)
        path_list_add(changes, VARIABLE "=%s", rest ? rest : "");
    char *before = changes->paths[i];
    rest = before + strlen(VARIABLE "=");
    changes->paths[i] = text_format(VARIABLE "=%1$s:%1$s/../../" SHARED_LIBRARIES "%2$s%3$s",
                                    folder, *rest ? ":" : "", rest);
    free(before);
}

bool carried_environment(const char *file, struct path_list *changes, struct error *error)
{
    char *real = realpath(file, NULL);
    char *folder = real ? text_format("%s" CARRIED_ENDING, real) : NULL;
    bool has_folder = folder && file_is_folder(folder);
    bool done =
        !has_folder || !strpbrk(folder, ":;$") ||
        fail_unsupported(error, "%s: the loader cannot search a path with : ; or $", folder);
    if (has_folder && done)
        put_first(folder, changes);
    free(folder);
    free(real);
    return done;
}
