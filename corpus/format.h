// What the reader asks of each file format, and offers to it.
#pragma once

#include "corpus/reader.h"

#include <inttypes.h>

enum step { STEP_FAILED, STEP_ITEM, STEP_END };

// Errors and warnings start with "offset N: "; the reader puts the path before that.
struct format {
    const char *name;
    size_t state_size; // of reader->state, which starts as zeros

    // Gets the file's first FORMAT_MIN_HEAD to FORMAT_MAX_HEAD bytes.
    bool (*recognise)(const uint8_t *head, size_t size);
    bool (*open)(struct reader *reader, struct error *error);

    // `event` starts as {0}, and the reader frees it after a failure.
    enum step (*next)(struct reader *reader, struct event *event, struct error *error);
    void (*close)(void *state); // or NULL
};

extern const struct format frd_format, root_format;

#define FORMAT_MIN_HEAD 4
#define FORMAT_MAX_HEAD 32

// If the file ends before this part does, the error says that `what` is truncated.
bool reader_require(const struct reader *reader, uint64_t offset, uint64_t size, const char *what,
                    struct error *error);

// Replaces the content of `bytes` with a part of the file as it is stored, which it requires
// before it allocates.
bool reader_fetch(struct reader *reader, uint64_t offset, size_t size, const char *what,
                  struct buffer *bytes, struct error *error);

// Fails if the window has met the end of what can be read or unpacked before the end of the file.
bool reader_check_window(struct reader *reader, struct error *error);

// Fails if so many stored bytes must not unpack to so much.
bool reader_check_unpacked(struct reader *reader, uint64_t unpacked, uint64_t stored,
                           struct error *error);

// fail_at() for what is past a limit. The next skip or failure is then a refusal and not damage.
bool reader_refuse(struct reader *reader, struct error *error, uint64_t offset, const char *format,
                   ...) PRINTF_LIKE(4);

// Tells of something amiss that costs no event.
void reader_warn(struct reader *reader, uint64_t offset, const char *format, ...) PRINTF_LIKE(3);

// Tells of damage that reading goes on after. The format says what is skipped because of it.
void reader_skip(struct reader *reader, const struct error *cause, const char *format, ...)
    PRINTF_LIKE(3);

// fail() with "offset N: " in front.
bool fail_at(struct error *error, uint64_t offset, const char *format, ...) PRINTF_LIKE(3);
bool fail_truncated(struct error *error, uint64_t offset, const char *what, uint64_t size,
                    uint64_t remaining);
