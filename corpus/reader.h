// The events of a case, an FRD file or a ROOT file, one at a time. The content tells the format,
// not the name. Damage is skipped where the format allows. Errors and warnings name the file, the
// offset and the cause.
//
//     bool good = reader_open(&reader, path, &error);
//     while (good && reader_next(&reader, &event, &error))
//         use(&event), event_free(&event);
//     good = reader_close(&reader) && good;
#pragma once

#include "core/environment.h"
#include "corpus/event.h"
#include "corpus/origin.h"
#include "corpus/window.h"

// The most bytes that one event of an FRD or ROOT file may have.
#define READER_MAX_EVENT_SIZE ((size_t)128 << 20)

enum notice {
    NOTICE_WARNING, // something is amiss, but no event is lost
    NOTICE_STRAY,   // the file is empty or of some other kind
    NOTICE_DAMAGE,  // a part of raw data was skipped
    NOTICE_REFUSAL, // it cannot be read, is past a limit or unsupported, or is a damaged case
    NOTICE_COUNT
};

struct reader_options {
    const char *collection; // the label of the raw collection in ROOT files; NULL for the usual
    void (*notify)(void *listener, enum notice notice, const struct error *what); // or NULL
    void *listener;
};

struct reader {
    const char *path;               // lent by the caller
    const char *format_name;        // "case", "frd" or "root"; NULL for an empty or foreign file
    struct environment environment; // a case's own; otherwise the default
    struct origin noted;            // what a case says of its origin; else its file is NULL
    bool failed;                    // not all of the file could be read
    bool foreign;                   // it failed because it is empty or of some other kind

    uint64_t event_count;   // given so far
    uint64_t header_number; // of the last, in its FRD header, which need not be the one in logs

    // For the formats.
    struct reader_options options;
    const struct format *format;
    void *state;
    int descriptor;
    uint64_t size; // as stored
    struct window window;
    bool refused, ended;
    struct error first_failure;
};

bool reader_open(struct reader *reader, const char *path, struct error *error);
bool reader_open_with(struct reader *reader, const char *path, struct reader_options options,
                      struct error *error);

// True with a whole event that the caller now owns. False at the end of what can be read; if the
// reader has `failed` by then, the error is the first of its failures.
bool reader_next(struct reader *reader, struct event *event, struct error *error);

// Call it even if reader_open failed. False if the reader has `failed`.
bool reader_close(struct reader *reader);
