#include "corpus/receipt.h"

#include "core/file.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define RECEIPT_VERSION 1
#define RECEIPT_FOLDER ".seeded"
#define RECEIPT_LIMIT ((size_t)4 << 20)
#define LAST_LINE "end"

struct receipt receipt_for(const char *folder, const char *file, const char *variant)
{
    struct stat status;
    if (stat(file, &status) != 0)
        return (struct receipt){0};
    char *identity =
        text_format("%d %ld %ld.%ld %ld.%ld %s %s", RECEIPT_VERSION, status.st_size,
                    status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                    status.st_ctim.tv_nsec, variant ? variant : "", file);
    char *path = text_format("%s/" RECEIPT_FOLDER "/%016" PRIx64, folder,
                             XXH3_64bits(identity, strlen(identity)));
    free(identity);
    return (struct receipt){.folder = folder, .path = path};
}

bool receipt_holds(const struct receipt *receipt, uint64_t *case_count)
{
    struct buffer content = {0};
    struct error ignored;
    bool holds = receipt->path && file_read(receipt->path, RECEIPT_LIMIT, &content, &ignored);
    char *text = buffer_take_text(&content), *name = text;
    *case_count = 0;
    for (char *end; holds && (end = strchr(name, '\n')); name = end + 1, ++*case_count) {
        *end = 0;
        char *path = path_join(receipt->folder, name);
        holds = file_size(path) > 0;
        free(path);
    }
    holds = holds && strcmp(name, LAST_LINE) == 0;
    free(text);
    return holds;
}

void receipt_add(struct receipt *receipt, const char *case_path)
{
    if (receipt->path)
        buffer_print(&receipt->names, "%s\n", path_name(case_path));
    if (receipt->names.size + sizeof LAST_LINE > RECEIPT_LIMIT)
        receipt_free(receipt);
}

void receipt_save(const struct receipt *receipt)
{
    if (!receipt->path)
        return;
    struct error ignored;
    char *folder = path_join(receipt->folder, RECEIPT_FOLDER);
    char *text = text_format("%s" LAST_LINE, buffer_text(&receipt->names));
    if (file_make_folder(folder, &ignored))
        file_write(receipt->path, text, strlen(text), &ignored);
    free(text);
    free(folder);
}

void receipt_free(struct receipt *receipt)
{
    free(receipt->path);
    buffer_free(&receipt->names);
    *receipt = (struct receipt){0};
}
