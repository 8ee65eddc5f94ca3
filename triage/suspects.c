#include "triage/suspects.h"

#include "core/memory.h"
#include "triage/logs/reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_STREAMS 1024
#define LINE_LIMIT 1024
#define CHUNK_SIZE 65536

// Moves past a label and its number.
static bool take_number(const char **text, const char *label, uint64_t *number)
{
    const char *found = strstr(*text, label);
    if (!found)
        return false;
    char *end;
    *number = strtoull(found + strlen(label), &end, 10);
    *text = end;
    return true;
}

// "Begin processing the 5th record. Run 1, Event 205, LumiSection 3 on stream 2 at ..."
static void read_line(const char *line, struct event_id streams[MOST_STREAMS])
{
    uint64_t run, event, lumi, stream = 0;
    if (!take_number(&line, " record. Run ", &run) || !take_number(&line, ", Event ", &event) ||
        !take_number(&line, ", LumiSection ", &lumi) || run > UINT32_MAX || lumi > UINT32_MAX)
        return;
    take_number(&line, " on stream ", &stream);
    streams[stream % MOST_STREAMS] = (struct event_id){(uint32_t)run, (uint32_t)lumi, event};
}

static void read_streams(struct source *source, uint64_t last_line,
                         struct event_id streams[MOST_STREAMS])
{
    char chunk[CHUNK_SIZE], line[LINE_LIMIT + 1];
    size_t length = 0, size;
    for (uint64_t number = 1; (size = source_read(source, chunk, sizeof chunk));)
        for (size_t i = 0; i < size && number <= last_line; i++)
            if (chunk[i] == '\n') {
                line[length] = 0;
                read_line(line, streams);
                length = 0;
                number++;
            } else if (length < LINE_LIMIT) {
                line[length++] = chunk[i];
            }
    line[length] = 0;
    read_line(line, streams);
}

static void add(struct suspects *suspects, struct event_id event)
{
    for (size_t i = 0; i < suspects->count; i++)
        if (suspects->events[i].run == event.run && suspects->events[i].number == event.number)
            return;
    if (event.number)
        *APPEND(suspects->events, suspects->count) = event;
}

// A log with no crash leaves `crash` empty: a job that was killed has no last words.
static bool read_crash(int descriptor, const char *path, struct crash *crash, struct error *error)
{
    struct log_reader reader = {.patterns = patterns_standard()};
    struct source *source = source_of_descriptor(descriptor);
    bool is_text = source_content(source) == CONTENT_TEXT;
    if (is_text)
        log_read(&reader, source, path, crash);
    source_close(source, &(struct error){0});
    log_reader_free(&reader);
    return is_text || fail(error, "%s: this is not text, so it is no log", path);
}

bool suspects_read(const char *path, struct suspects *suspects, struct error *error)
{
    *suspects = (struct suspects){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, "%s: cannot open", path);
    struct crash crash = {0};
    const struct sighting *seen = &crash.sighting;
    struct event_id streams[MOST_STREAMS] = {0};
    bool done = read_crash(descriptor, path, &crash, error) &&
                (lseek(descriptor, 0, SEEK_SET) == 0 ||
                 fail_errno(error, "%s: cannot read it a second time", path));
    bool thrown = crash.finding.kind == KIND_EXCEPTION || crash.finding.kind == KIND_OUT_OF_RANGE;
    if (done && !(thrown && seen->blames_module && seen->event)) {
        struct source *source = source_of_descriptor(descriptor);
        read_streams(source, seen->line ?: UINT64_MAX, streams);
        done = source_close(source, error) || fail_within(error, "%s", path);
    }
    for (size_t i = 0; i < MOST_STREAMS; i++)
        add(suspects, streams[i]);
    add(suspects, (struct event_id){(uint32_t)seen->run, (uint32_t)seen->lumi, seen->event});
    crash_free(&crash);
    close(descriptor);
    return done;
}
