#include "core/text.h"
#include "triage/report/facts.h"
#include "triage/report/formats.h"
#include "triage/report/pages.h"

#include <stdlib.h>
#include <string.h>

extern const char report_css[], report_js[];

#define OPENING "<!DOCTYPE html>\n<!-- A report by Quench -->\n"

// Were any text to slip through unescaped, it could still run no script and reach no network.
#define CONTENT_POLICY                                                                       \
    "default-src 'none'; style-src 'self' file:; script-src 'self' file:; base-uri 'none'; " \
    "form-action 'none'"

bool html_recognise(const char *path)
{
    char start[sizeof OPENING] = "";
    FILE *file = text_ends_with(path, ".html") ? fopen(path, "re") : NULL;
    bool read = file && fread(start, sizeof OPENING - 1, 1, file);
    if (file)
        fclose(file);
    return read && strcmp(start, OPENING) == 0;
}

static bool write_file(const char *folder, const char *name, const char *text, struct error *error)
{
    char *path = path_join(folder, name);
    bool done = file_write(path, text, strlen(text), error);
    free(path);
    return done;
}

// Without an entry, it is the index.
static bool write_page(const struct dossier *dossier, const struct entry *entry, const char *folder,
                       struct error *error)
{
    struct buffer page = {0};
    const char *root = entry ? "../" : "";
    char *title = entry ? facts_title(entry) : facts_summary(dossier);
    char *name = entry ? text_format(BUCKET_PAGES "/%s.html", entry->id) : text_copy("index.html");
    markup(&page,
           OPENING "<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                   "<meta http-equiv=\"Content-Security-Policy\" content=\"" CONTENT_POLICY "\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                   "<title>%s - Quench</title>\n<link rel=\"stylesheet\" href=\"%sreport.css\">\n"
                   "<script src=\"%sreport.js\" defer></script>\n</head><body>\n",
           title, root, root);
    if (entry)
        bucket_page_print(&page, dossier, entry);
    else
        index_page_print(&page, dossier);
    markup(&page, "</body></html>\n");
    bool done = write_file(folder, name, buffer_text(&page), error);
    buffer_free(&page);
    free(name);
    free(title);
    return done;
}

// Reproducers stay, since commands that were copied from the earlier report name them.
static bool remove_stale_pages(const struct dossier *dossier, const char *pages,
                               struct error *error)
{
    struct path_list files = {0};
    bool done = file_list(pages, &files, error);
    for (size_t i = 0; done && i < files.count; i++) {
        const char *name = path_name(files.paths[i]);
        char *id = text_format("%.*s", (int)strcspn(name, "."), name);
        if (!dossier_find(dossier, id) && html_recognise(files.paths[i]))
            done = file_remove(files.paths[i], error);
        free(id);
    }
    path_list_free(&files);
    return done;
}

bool html_write(struct dossier *dossier, const char *folder, struct error *error)
{
    char *index = path_join(folder, "index.html"), *pages = path_join(folder, BUCKET_PAGES);
    char *reproducers = path_join(folder, REPRODUCER_FILES);
    bool done = (!file_exists(index) || html_recognise(index) ||
                 fail(error, "%s: this is no report of Quench's; name another folder", index)) &&
                file_make_folder(pages, error) &&
                dossier_write_reproducers(dossier, reproducers, error) &&
                write_file(folder, "report.css", report_css, error) &&
                write_file(folder, "report.js", report_js, error);
    for (size_t i = 0; done && i < dossier->count; i++)
        done = write_page(dossier, &dossier->entries[i], folder, error);
    done = done && write_page(dossier, NULL, folder, error) &&
           remove_stale_pages(dossier, pages, error);
    free(reproducers);
    free(pages);
    free(index);
    return done;
}
