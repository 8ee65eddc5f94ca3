#include "triage/inputs.h"

#include "core/file.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/reader.h"

#include <string.h>
#include <strings.h>

static void report_bad_file(struct input_walk *walk, const char *path, const struct error *cause)
{
    error_report(cause);
    walk->status = MAX(walk->status, cause->status);
    if (walk->unreadable)
        json_array_append_new(walk->unreadable, json_pack("{soso}", "input", json_text(path),
                                                          "message", json_text(cause->message)));
}

static bool is_named_as_input(const char *path)
{
    const char *ending = strrchr(path_name(path), '.');
    return ending && (!strcasecmp(ending, ".case") || !strcasecmp(ending, ".raw") ||
                      !strcasecmp(ending, ".root"));
}

static bool walk_file(struct input_walk *walk, const char *path, bool named, struct error *error)
{
    struct reader reader;
    struct error cause;
    struct event event;
    bool opened = reader_open(&reader, path, &cause), going = true;
    bool whole = opened && strcmp(reader.format_name, "case") == 0;
    struct fuzz_case input = {0};
    while (opened && going && reader_next(&reader, &event, &cause)) {
        if (*reader.warning.message)
            text_print(stderr, "quench: warning: %s\n", reader.warning.message);
        *APPEND(input.events, input.event_count) = event;
        input.environment = reader.environment;
        if (!whole) {
            going = walk->visit(walk->context, path, &input, error);
            case_free(&input);
        }
    }
    if (input.event_count)
        going = walk->visit(walk->context, path, &input, error);
    case_free(&input);

    bool stray = reader.foreign && !named && !is_named_as_input(path);
    if (stray)
        text_print(stderr, "quench: passed over %s\n", cause.message);
    if (!reader_close(&reader) && !stray)
        report_bad_file(walk, path, &cause);
    return going;
}

static bool walk_bytes(struct input_walk *walk, const char *path, struct error *error)
{
    if (text_ends_with(path, ENVIRONMENT_ENDING))
        return true;
    struct input input;
    struct error cause;
    bool read = input_read(path, &input, &cause);
    if (!read)
        report_bad_file(walk, path, &cause);
    bool going = !read || walk->visit_bytes(walk->context, path, &input, error);
    buffer_free(&input.bytes);
    return going;
}

bool inputs_walk(struct input_walk *walk, const char *path, struct error *error)
{
    struct path_list files = {0};
    bool named = !file_is_folder(path), going = true;
    file_list_tree(path, &files);
    for (size_t i = 0; going && i < files.count; i++)
        going = walk->visit_bytes ? walk_bytes(walk, files.paths[i], error)
                                  : walk_file(walk, files.paths[i], named, error);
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
