#include "corpus/walk.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/terminal.h"
#include "core/text.h"

#include <stdlib.h>

#define LIVE_SECONDS 0.2
#define PLAIN_SECONDS 5

struct stop {
    struct walk *walk;
    const char *path;
    bool named;
};

static void notify(void *listener, enum notice notice, const struct error *what)
{
    const struct stop *stop = listener;
    struct walk *walk = stop->walk;
    if (stop->named && notice == NOTICE_STRAY)
        notice = NOTICE_REFUSAL;
    if (notice == NOTICE_REFUSAL || (stop->named && notice == NOTICE_DAMAGE))
        walk->status = MAX(walk->status, what->status);
    static const char *const openings[NOTICE_COUNT] = {"warning: ", "passed over ", "", ""};
    terminal_clear();
    text_print(stderr, "quench: %s%s\n", openings[notice], what->message);
    notices_add(walk->notices, notice, what);
    if (walk->hear)
        walk->hear(walk->context, stop->path, notice, what);
}

static void show_progress(struct walk *walk)
{
    double now = monotonic_seconds(), pause = now - walk->shown_at;
    if (!walk->shows_progress || pause < LIVE_SECONDS ||
        (pause < PLAIN_SECONDS && !terminal_is_live()))
        return;
    walk->shown_at = now;
    char *line = text_format("quench: at file %zu of %zu, %" PRIu64 " event%s read",
                             walk->files_met, walk->files_listed, COUNTED(walk->event_count));
    terminal_draw(line);
    free(line);
}

static bool walk_file(struct stop *stop, struct error *error)
{
    struct walk *walk = stop->walk;
    struct reader reader;
    struct event event;
    struct error told;
    bool going = true;
    reader_open_with(&reader, stop->path, (struct reader_options){walk->collection, notify, stop},
                     &told);
    while (going && reader_next(&reader, &event, &told)) {
        walk->event_count++;
        show_progress(walk);
        going = walk->visit(walk->context, &reader, &event, error);
        event_free(&event);
    }
    if (going && reader.format_name) {
        walk->file_count++;
        going = !walk->end || walk->end(walk->context, &reader, error);
    }
    reader_close(&reader);
    return going;
}

static bool lies_in(const char *path, const char *folder)
{
    char *outer = folder ? realpath(folder, NULL) : NULL;
    char *inner = outer ? realpath(path, NULL) : NULL;
    char *opening = inner ? path_join(outer, "") : NULL,
         *whole = inner ? path_join(inner, "") : NULL;
    bool inside = inner && text_starts_with(whole, opening);
    free(whole);
    free(opening);
    free(inner);
    free(outer);
    return inside;
}

bool walk_path(struct walk *walk, const char *path, struct error *error)
{
    const char *excluded = lies_in(path, walk->excluded) ? NULL : walk->excluded;
    struct path_list files = {0};
    file_list_tree(path, &files);
    walk->files_listed += files.count;
    if (walk->shown_at == 0)
        walk->shown_at = monotonic_seconds();
    bool named = !walk->as_in_folder && !file_is_folder(path), going = true;
    for (size_t i = 0; going && i < files.count; i++) {
        const char *file = files.paths[i];
        walk->files_met++;
        show_progress(walk);
        if (!lies_in(file, excluded) && (!walk->begin || walk->begin(walk->context, file)))
            going = walk_file(&(struct stop){walk, file, named}, error);
    }
    terminal_clear();
    path_list_free(&files);
    return going;
}
