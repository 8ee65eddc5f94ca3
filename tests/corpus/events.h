// Events for the tests of formats and mutations: making, comparing and reading them back.
#pragma once

#include "core/file.h"
#include "core/memory.h"
#include "core/random.h"
#include "corpus/case.h"
#include "corpus/fed.h"
#include "corpus/reader.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <string.h>
#include <unistd.h>

static inline void add_sound_fed(struct event *event, uint32_t id, uint32_t words,
                                 struct random *random)
{
    struct buffer *block = &event_add_fed(event, id)->block;
    fed_begin(block, fed_header_for(event, id));
    while (words--)
        fed_append_word(block, random_next(random));
    fed_end(block);
}

// One that every format can hold: sound FEDs with rising ids below 1024, and a 32-bit number.
static inline struct event sound_event(struct random *random)
{
    struct event event = {.run = random_below(random, 400000)};
    event.lumi = 1 + random_below(random, 3000);
    event.number = (uint32_t)random_next(random);
    for (uint32_t id = random_below(random, 9); id < 1024; id += 1 + random_below(random, 600))
        add_sound_fed(&event, id, random_below(random, 6), random);
    return event;
}

// At least one.
static inline struct fuzz_case sound_events(struct random *random, size_t count)
{
    struct fuzz_case made = {0};
    do
        *APPEND(made.events, made.event_count) = sound_event(random);
    while (made.event_count < count);
    return made;
}

static inline bool same_bytes(const struct buffer *one, const struct buffer *other)
{
    return one->size == other->size && !memcmp(buffer_text(one), buffer_text(other), one->size);
}

static inline bool same_feds(const struct event *one, const struct event *other)
{
    bool same = one->fed_count == other->fed_count;
    for (size_t i = 0; same && i < one->fed_count; i++)
        same = one->feds[i].id == other->feds[i].id &&
               same_bytes(&one->feds[i].block, &other->feds[i].block);
    return same;
}

static inline void assert_same_event(const struct event *one, const struct event *other)
{
    assert_int_equal(one->run, other->run);
    assert_int_equal(one->lumi, other->lumi);
    assert_int_equal(one->number, other->number);
    assert_true(same_feds(one, other));
}

static inline void assert_same_events(const struct fuzz_case *one, const struct fuzz_case *other)
{
    assert_int_equal(one->event_count, other->event_count);
    for (size_t i = 0; i < MIN(one->event_count, other->event_count); i++)
        assert_same_event(&one->events[i], &other->events[i]);
}

static inline const char *scratch_file(const char *name, const void *bytes, size_t size)
{
    const char *path = scratch_path(name);
    struct error error;
    unlink(path); // Replacing a file would wait for the disk.
    assert_done(file_write(path, bytes, size, &error), &error);
    return path;
}

// All that the reader makes of a file. Free `content`.
struct reading {
    struct fuzz_case content;
    bool good, foreign;
    struct error error, warning; // the first and the last
    char told[4096];             // all notices, one on each line
    size_t counts[NOTICE_COUNT];
};

static inline void note_down(void *listener, enum notice notice, const struct error *what)
{
    struct reading *result = listener;
    size_t used = strlen(result->told);
    snprintf(result->told + used, sizeof result->told - used, "%s\n", what->message);
    result->counts[notice]++;
    if (notice == NOTICE_WARNING)
        result->warning = *what;
}

static inline struct reading read_path(const char *path)
{
    struct reading result = {0};
    struct reader reader;
    struct event event;
    reader_open_with(&reader, path, (struct reader_options){NULL, note_down, &result},
                     &result.error);
    result.content.environment = reader.environment;
    while (reader_next(&reader, &event, &result.error))
        *APPEND(result.content.events, result.content.event_count) = event;
    result.good = reader_close(&reader);
    result.foreign = reader.foreign;
    return result;
}

// Also checks that any error starts with the file and an offset.
static inline struct reading read_bytes(const void *bytes, size_t size)
{
    const char *path = scratch_file("input", bytes, size);
    struct reading result = read_path(path);
    if (!result.good) {
        assert_memory_equal(result.error.message, path, strlen(path));
        assert_memory_equal(result.error.message + strlen(path), ": offset ", 9);
    }
    return result;
}

static inline void assert_reads_as(const struct buffer *file, const struct fuzz_case *expected)
{
    struct reading result = read_bytes(file->bytes, file->size);
    assert_done(result.good, &result.error);
    assert_string_equal(result.warning.message, "");
    assert_same_events(&result.content, expected);
    case_free(&result.content);
}

static inline void assert_refused(const struct buffer *file, enum exit_status status,
                                  const char *cause)
{
    struct reading result = read_bytes(file->bytes, file->size);
    assert_false(result.good);
    assert_contains(result.error.message, cause);
    assert_int_equal(result.error.status, status);
    case_free(&result.content);
}

// No cut may pass for a whole file, and what is read before it is right. Gives the most events
// that any cut left.
static inline size_t check_every_truncation(const struct buffer *file,
                                            const struct fuzz_case *whole)
{
    size_t most = 0;
    for (size_t size = 0; size < file->size; size++) {
        struct reading result = read_bytes(file->bytes, size);
        assert_false(result.good);
        assert_int_equal(result.error.status, EXIT_BAD_INPUT);
        assert_int_equal(result.foreign, size < 4);
        if (size >= 4)
            assert_contains(result.error.message, "truncated");
        assert_in_range(result.content.event_count, most, whole->event_count);
        most = result.content.event_count;
        for (size_t i = 0; i < most; i++)
            assert_true(same_feds(&result.content.events[i], &whole->events[i]));
        case_free(&result.content);
    }
    return most;
}

// The sanitizers and read_bytes do the judging; a good part of the damage must be noticed.
static inline void check_random_damage(const struct buffer *file, size_t rounds)
{
    static const uint8_t extremes[] = {0, 1, 0x7f, 0x80, 0xff};
    struct random random = {file->size};
    struct buffer damaged = {0};
    size_t refused = 0;
    for (size_t round = 0; round < rounds; round++) {
        buffer_resize(&damaged, 0);
        buffer_append(&damaged, file->bytes, file->size);
        for (uint32_t hits = random_magnitude(&random, 8); hits; hits--) {
            uint8_t *byte = &damaged.bytes[random_below(&random, damaged.size)];
            *byte = random_chance(&random, 0.5) ? extremes[random_below(&random, sizeof extremes)]
                                                : (uint8_t)random_next(&random);
        }
        struct reading result = read_bytes(damaged.bytes, damaged.size);
        refused += !result.good;
        case_free(&result.content);
    }
    assert_in_range(refused, rounds / 10, rounds);
    buffer_free(&damaged);
}

static inline void add_fuzzing_seed(const struct buffer *file)
{
    static unsigned count;
    char name[32];
    struct error error;
    assert_done(file_make_folder(scratch_path("seeds"), &error), &error);
    snprintf(name, sizeof name, "seeds/%u", count++);
    scratch_file(name, file->bytes, file->size);
}

// Runs a program made from fuzz_reader.c on those seeds, briefly.
static inline void check_by_fuzzing(const char *program)
{
    char prefix[4096];
    snprintf(prefix, sizeof prefix, "-artifact_prefix=%s", scratch_path(""));
    struct outcome outcome = RUN(program, "-seed=1", "-runs=2000", prefix, scratch_path("seeds"));
    assert_contains(assert_status(outcome, 0).errors, "NEW");
}
