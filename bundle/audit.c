#include "bundle/audit.h"

#include "bundle/binary.h"
#include "core/memory.h"
#include "core/stock.h"
#include "core/text.h"
#include "triage/carried.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool audit_is_of_glibc(const char *name)
{
    static const char *const names[] = {
        "ld-linux-x86-64.so.2", "libanl.so.1",    "libc.so.6",  "libdl.so.2",   "libm.so.6",
        "libmvec.so.1",         "libresolv.so.2", "librt.so.1", "libutil.so.1", "libpthread.so.0"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

const char *audit_find_library(const struct path_list *paths, const char *name)
{
    for (size_t i = 0; i < paths->count; i++)
        if (strcmp(path_name(paths->paths[i]), name) == 0)
            return paths->paths[i];
    return NULL;
}

void audit_list_own_libraries(const char *root, struct path_list *paths)
{
    file_list_within(root, "lib/quench/" SHARED_LIBRARIES, paths, &(struct error){0});
    file_list_within(root, "lib/quench", paths, &(struct error){0});
}

// Versions that are no numbers, such as GLIBC_ABI_DT_RELR, are all later, or private.
static bool is_old_enough(const char *version)
{
    return text_starts_with(version, "GLIBC_2.") && strverscmp(version, "GLIBC_" OLDEST_GLIBC) <= 0;
}

static bool defines(const char *library, const char *version)
{
    struct binary binary;
    bool found = binary_read(library, &binary, &(struct error){0}) &&
                 audit_find_library(&binary.versions, version);
    binary_free(&binary);
    return found;
}

static void audit_need(const char *path, const struct version_need *need,
                       const struct path_list *libraries, struct path_list *problems)
{
    const char *library = audit_find_library(libraries, need->library), *lacking = NULL;
    if (audit_is_of_glibc(need->library))
        lacking = is_old_enough(need->version) ? NULL : "glibc " OLDEST_GLIBC;
    else if (library && !defines(library, need->version))
        lacking = library;
    if (lacking)
        path_list_add(problems, "%s needs %s%s%s, which %s lacks", path, need->symbol ?: "",
                      need->symbol ? "@" : "", need->version, lacking);
}

void audit_file(const char *path, const struct path_list *libraries, struct path_list *problems)
{
    struct binary binary;
    struct error error;
    if (!binary_read(path, &binary, &error))
        path_list_add(problems, "%s", error.message);
    else if (!binary.is_x86_64)
        path_list_add(problems, "%s is not for x86-64", path);
    for (size_t i = 0; i < binary.libraries.count; i++) {
        const char *name = binary.libraries.paths[i];
        if (!audit_is_of_glibc(name) && !audit_find_library(libraries, name))
            path_list_add(problems, "%s needs %s, which is not there", path, name);
    }
    for (size_t i = 0; i < binary.need_count; i++)
        audit_need(path, &binary.needs[i], libraries, problems);
    binary_free(&binary);
}

// A library that was carried in finds the others beside it.
static void audit_member(const char *root, const char *path, struct audit *audit)
{
    struct path_list libraries = {0};
    char *carried = text_format("%s" CARRIED_ENDING, path);
    char *folder = text_format("%.*s", (int)(path_name(path) - path - 1), path);
    file_list(text_ends_with(folder, CARRIED_ENDING) ? folder : carried, &libraries,
              &(struct error){0});
    audit_list_own_libraries(root, &libraries);
    audit_file(path, &libraries, &audit->problems);
    audit->binaries++;
    audit->kernels += text_starts_with(path + strlen(root), "/lib/quench/" STOCK_FOLDER "/");
    path_list_free(&libraries);
    free(folder);
    free(carried);
}

static bool leads_within(const char *root, const char *link)
{
    char start = '/', *real = realpath(link, NULL);
    bool within = readlink(link, &start, 1) == 1 && start != '/' && real &&
                  text_starts_with(real, root) && real[strlen(root)] == '/';
    free(real);
    return within;
}

struct audit audit_bundle(const char *root)
{
    struct audit audit = {0};
    struct path_list files = {0};
    file_list_tree(root, &files);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.paths[i];
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode)) {
            if (!leads_within(root, path))
                path_list_add(&audit.problems, "%s is a link that will not survive a move", path);
        } else if (access(path, R_OK) != 0) {
            path_list_add(&audit.problems, "%s cannot be read", path);
        } else {
            audit.bytes += file_size(path);
            if (binary_is_elf(path))
                audit_member(root, path, &audit);
        }
    }
    path_list_free(&files);
    return audit;
}
