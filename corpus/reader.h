// The events of a case, an FRD file or a ROOT file, one at a time. The content tells the format,
// not the name. Errors and warnings name the file, the offset and the cause.
//
//     bool good = reader_open(&reader, path, &error);
//     while (good && reader_next(&reader, &event, &error))
//         use(&event), event_free(&event);
//     good = reader_close(&reader) && good;
#pragma once

#include "core/environment.h"
#include "corpus/event.h"

// The most bytes that one event of an FRD or ROOT file may have.
#define READER_MAX_EVENT_SIZE ((size_t)128 << 20)

struct reader {
    const char *path;               // lent by the caller
    const char *format_name;        // "case", "frd" or "root"; NULL for an empty or foreign file
    struct environment environment; // a case's own; otherwise the default
    bool failed;                    // the file could not be read to its end
    bool foreign;                   // it failed because it is empty or of some other kind

    // Its message tells what is amiss with the event just given, such as its checksum, or is "".
    struct error warning;

    // For the formats.
    const struct format *format;
    void *state;
    int descriptor;
    uint64_t size;
};

bool reader_open(struct reader *reader, const char *path, struct error *error);

// True with an event that the caller now owns. False at the end of the file, and at damage, which
// sets `failed` and the error; the events given before it are whole.
bool reader_next(struct reader *reader, struct event *event, struct error *error);

// Prints the warning, if there is one, to standard error.
void reader_report_warning(const struct reader *reader);

// Call it even if reader_open failed. False if the reader has `failed`.
bool reader_close(struct reader *reader);
