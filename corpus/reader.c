#include "corpus/reader.h"

#include "core/memory.h"
#include "core/text.h"
#include "corpus/case.h"
#include "corpus/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Packed data may give this much, and so many bytes more for each that is stored.
#define UNPACKED_LIMIT ((uint64_t)16 << 30)
#define UNPACKED_RATIO 100

struct case_reading {
    struct fuzz_case content;
    size_t next;
};

static bool open_case(struct reader *reader, struct error *error)
{
    struct case_reading *reading = reader->state;
    reader->refused = true;
    if (reader->size > CASE_MAX_SIZE)
        return fail_at(error, 0, "a case past the limit of %zu bytes", CASE_MAX_SIZE);
    const uint8_t *bytes;
    size_t size = window_look(&reader->window, 0, CASE_MAX_SIZE + 1, &bytes);
    bool good = reader_check_window(reader, error) &&
                case_decode_noted(bytes, size, &reading->content, &reader->noted, error);
    reader->environment = reading->content.environment;
    window_release(&reader->window, size);
    return good;
}

static enum step next_of_case(struct reader *reader, struct event *event, struct error *error)
{
    (void)error;
    struct case_reading *reading = reader->state;
    if (reading->next == reading->content.event_count)
        return STEP_END;
    *event = reading->content.events[reading->next];
    reading->content.events[reading->next++] = (struct event){0};
    return STEP_ITEM;
}

static void close_case(void *state)
{
    case_free(&((struct case_reading *)state)->content);
}

static const struct format case_format = {
    "case", sizeof(struct case_reading), case_recognise, open_case, next_of_case, close_case};

static const struct format *const formats[] = {&case_format, &frd_format, &root_format, NULL};

static bool fail_at_list(struct error *error, uint64_t offset, const char *format, va_list list)
{
    char cause[sizeof error->message];
    vsnprintf(cause, sizeof cause, format, list);
    return fail(error, "offset %" PRIu64 ": %s", offset, cause);
}

bool fail_at(struct error *error, uint64_t offset, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    fail_at_list(error, offset, format, list);
    va_end(list);
    return false;
}

bool fail_truncated(struct error *error, uint64_t offset, const char *what, uint64_t size,
                    uint64_t remaining)
{
    return fail_at(error, offset, "truncated: %s needs %" PRIu64 " bytes and %" PRIu64 " remain",
                   what, size, remaining);
}

bool reader_refuse(struct reader *reader, struct error *error, uint64_t offset, const char *format,
                   ...)
{
    va_list list;
    va_start(list, format);
    fail_at_list(error, offset, format, list);
    va_end(list);
    reader->refused = true;
    return false;
}

bool reader_check_window(struct reader *reader, struct error *error)
{
    const struct window *window = &reader->window;
    if (!window->broken)
        return true;
    reader->refused |= !window->packing;
    return fail_at(error, window_end(window), "%s; skipped the rest of the file",
                   window->cause.message);
}

bool reader_check_unpacked(struct reader *reader, uint64_t unpacked, uint64_t stored,
                           struct error *error)
{
    return unpacked <= UNPACKED_LIMIT + UNPACKED_RATIO * stored ||
           reader_refuse(reader, error, 0,
                         "%" PRIu64 " bytes unpack to %" PRIu64 "; the limit is %" PRIu64
                         " and %d for each",
                         stored, unpacked, UNPACKED_LIMIT, UNPACKED_RATIO);
}

bool reader_require(const struct reader *reader, uint64_t offset, uint64_t size, const char *what,
                    struct error *error)
{
    uint64_t remaining = reader->size - MIN(offset, reader->size);
    return size <= remaining || fail_truncated(error, offset, what, size, remaining);
}

bool reader_fetch(struct reader *reader, uint64_t offset, size_t size, const char *what,
                  struct buffer *bytes, struct error *error)
{
    if (!reader_require(reader, offset, size, what, error))
        return false;
    buffer_resize(bytes, size);
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(
            pread(reader->descriptor, bytes->bytes + done, size - done, (off_t)(offset + done)));
        if (count <= 0) {
            buffer_resize(bytes, done);
            return reader_refuse(reader, error, offset + done, "cannot read: %s",
                                 count ? strerror(errno) : "the file has shrunk");
        }
        done += (size_t)count;
    }
    return true;
}

// What opens like no format may still be an FRD file that has lost its first bytes.
static bool find_format(struct reader *reader, struct error *error)
{
    window_open(&reader->window, reader->descriptor);
    bool is_archive = source_content(reader->window.source) == CONTENT_ARCHIVE;
    const uint8_t *head;
    size_t size = window_look(&reader->window, 0, FORMAT_MAX_HEAD, &head);
    for (size_t i = 0; size >= FORMAT_MIN_HEAD && formats[i]; i++)
        if (formats[i]->recognise(head, size))
            reader->format = formats[i];
    if (size == 0 && !reader_check_window(reader, error))
        return false;
    reader->foreign = !reader->format && (size == 0 || is_archive);
    if (reader->foreign)
        return fail_at(error, 0, "%s", size ? "an archive; unpack it first" : "the file is empty");
    reader->format = reader->format ? reader->format : &frd_format;
    return true;
}

static bool open_regular(struct reader *reader, struct error *error)
{
    struct stat status;
    if (stat(reader->path, &status) != 0) {
        reader->foreign = errno == ENOENT || errno == ELOOP; // a link that leads nowhere
        return fail_errno(error, "cannot open");
    }
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        reader->foreign = true;
        return fail(error, "not a regular file");
    }
    reader->size = (uint64_t)status.st_size;
    reader->descriptor = open(reader->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (reader->descriptor < 0)
        return fail_errno(error, "cannot open");
    return S_ISREG(status.st_mode) || fail(error, "a folder, not a file");
}

static bool open_file(struct reader *reader, struct error *error)
{
    reader->refused = !open_regular(reader, error);
    if (reader->refused || !find_format(reader, error))
        return false;
    reader->format_name = reader->format->name;
    reader->state = memory_allocate(1, reader->format->state_size);
    return reader->format->open(reader, error);
}

static void tell(struct reader *reader, enum notice notice, struct error *what)
{
    fail_within(what, "%s", reader->path);
    if (notice != NOTICE_WARNING && !reader->failed) {
        reader->failed = true;
        reader->first_failure = *what;
    }
    if (reader->options.notify)
        reader->options.notify(reader->options.listener, notice, what);
}

void reader_warn(struct reader *reader, uint64_t offset, const char *format, ...)
{
    struct error warning;
    va_list list;
    va_start(list, format);
    fail_at_list(&warning, offset, format, list);
    va_end(list);
    tell(reader, NOTICE_WARNING, &warning);
}

void reader_skip(struct reader *reader, const struct error *cause, const char *format, ...)
{
    struct buffer skipped = {0};
    va_list list;
    va_start(list, format);
    buffer_print_list(&skipped, format, list);
    va_end(list);
    struct error damage;
    fail(&damage, "%s; skipped %s", cause->message, buffer_text(&skipped));
    buffer_free(&skipped);
    tell(reader, reader->refused ? NOTICE_REFUSAL : NOTICE_DAMAGE, &damage);
    reader->refused = false;
}

static bool give_up(struct reader *reader, struct error *error)
{
    bool refused = reader->refused || error->status == EXIT_UNSUPPORTED;
    reader->ended = true;
    reader->format_name = reader->foreign ? NULL : reader->format_name;
    tell(reader, reader->foreign ? NOTICE_STRAY : refused ? NOTICE_REFUSAL : NOTICE_DAMAGE, error);
    return false;
}

bool reader_open_with(struct reader *reader, const char *path, struct reader_options options,
                      struct error *error)
{
    *reader = (struct reader){.path = path, .options = options, .descriptor = -1};
    return open_file(reader, error) || give_up(reader, error);
}

bool reader_open(struct reader *reader, const char *path, struct error *error)
{
    return reader_open_with(reader, path, (struct reader_options){0}, error);
}

bool reader_next(struct reader *reader, struct event *event, struct error *error)
{
    *event = (struct event){0};
    enum step step = reader->ended ? STEP_END : reader->format->next(reader, event, error);
    if (step == STEP_ITEM) {
        reader->event_count++;
        return true;
    }
    event_free(event);
    if (step == STEP_FAILED)
        give_up(reader, error);
    reader->ended = true;
    if (reader->failed)
        *error = reader->first_failure;
    return false;
}

bool reader_close(struct reader *reader)
{
    window_close(&reader->window);
    if (reader->state && reader->format->close)
        reader->format->close(reader->state);
    free(reader->state);
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    free((char *)reader->noted.file);
    reader->noted.file = NULL;
    reader->state = NULL;
    reader->descriptor = -1;
    return !reader->failed;
}
