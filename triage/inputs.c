#include "triage/inputs.h"

#include "core/file.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/walk.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct batch {
    struct input_walk *walk;
    struct fuzz_case input; // a case's events, until it has given them all
};

static void list_unreadable(struct input_walk *walk, const char *path, const struct error *cause)
{
    size_t count = json_array_size(walk->unreadable);
    json_t *name = json_text(path);
    bool listed =
        json_equal(json_object_get(json_array_get(walk->unreadable, count - 1), "input"), name);
    if (walk->unreadable && !listed)
        json_array_append_new(walk->unreadable, json_pack("{sOso}", "input", name, "message",
                                                          json_text(cause->message)));
    json_decref(name);
}

static void refuse(struct input_walk *walk, const char *path, const struct error *cause)
{
    error_report(cause);
    notices_add(walk->notices, NOTICE_REFUSAL, cause);
    walk->status = MAX(walk->status, cause->status);
    list_unreadable(walk, path, cause);
}

static void hear(void *context, const char *path, enum notice notice, const struct error *what)
{
    if (notice == NOTICE_DAMAGE || notice == NOTICE_REFUSAL)
        list_unreadable(((struct batch *)context)->walk, path, what);
}

static bool hand_over(void *context, const struct reader *reader, struct error *error)
{
    struct batch *batch = context;
    struct input_walk *walk = batch->walk;
    if (!batch->input.event_count)
        return true;
    walk->origin = origin_of(reader->path, reader->event_count - batch->input.event_count);
    walk->noted = reader->noted;
    walk->is_case = strcmp(reader->format_name, "case") == 0;
    batch->input.environment = reader->environment;
    struct error cause;
    bool admitted = !walk->admits || walk->admits(&batch->input, &cause);
    if (!admitted) {
        fail_within(&cause, "%s", reader->path);
        refuse(walk, reader->path, &cause);
    }
    bool going = !admitted || walk->visit(walk->context, reader->path, &batch->input, error);
    case_free(&batch->input);
    return going;
}

static bool gather(void *context, const struct reader *reader, struct event *event,
                   struct error *error)
{
    struct fuzz_case *input = &((struct batch *)context)->input;
    *APPEND(input->events, input->event_count) = *event;
    *event = (struct event){0};
    return strcmp(reader->format_name, "case") == 0 || hand_over(context, reader, error);
}

static bool walk_bytes(struct input_walk *walk, const char *path, bool named, struct error *error)
{
    struct stat status;
    if (text_ends_with(path, ENVIRONMENT_ENDING))
        return true;
    if (!named &&
        (stat(path, &status) != 0 ? errno == ENOENT || errno == ELOOP
                                  : !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))) {
        text_print(stderr, "quench: passed over %s: not a regular file\n", path);
        return true;
    }
    struct input input;
    struct error cause;
    bool read = input_read(path, &input, &cause);
    if (!read)
        refuse(walk, path, &cause);
    walk->origin = origin_of(path, 0);
    bool going = !read || walk->visit_bytes(walk->context, path, &input, error);
    buffer_free(&input.bytes);
    return going;
}

static bool walk_events(struct input_walk *walk, const char *path, struct error *error)
{
    struct batch batch = {.walk = walk};
    struct walk events = {.visit = gather,
                          .end = hand_over,
                          .hear = hear,
                          .context = &batch,
                          .collection = walk->collection,
                          .notices = walk->notices,
                          .as_in_folder = walk->as_in_folder};
    bool going = walk_path(&events, path, error);
    walk->status = MAX(walk->status, events.status);
    return going;
}

bool inputs_walk(struct input_walk *walk, const char *path, struct error *error)
{
    if (!walk->visit_bytes)
        return walk_events(walk, path, error);
    struct path_list files = {0};
    bool named = !walk->as_in_folder && !file_is_folder(path), going = true;
    file_list_tree(path, &files);
    for (size_t i = 0; going && i < files.count; i++)
        going = walk_bytes(walk, files.paths[i], named, error);
    path_list_free(&files);
    return going;
}

bool input_environment(const struct input *input, struct environment *environment,
                       struct error *error)
{
    struct fuzz_case decoded = {.environment = input->environment};
    bool done =
        !input->is_case || case_decode(input->bytes.bytes, input->bytes.size, &decoded, error);
    *environment = decoded.environment;
    case_free(&decoded);
    return done;
}

bool input_vary(const struct input *input, const struct environment *environment,
                struct input *varied, struct error *error)
{
    *varied = (struct input){.is_case = input->is_case};
    if (!input->is_case) {
        buffer_append(&varied->bytes, input->bytes.bytes, input->bytes.size);
        varied->environment = *environment;
        return true;
    }
    struct fuzz_case decoded;
    if (!case_decode(input->bytes.bytes, input->bytes.size, &decoded, error))
        return false;
    decoded.environment = *environment;
    case_encode(&decoded, &varied->bytes);
    case_free(&decoded);
    return true;
}
