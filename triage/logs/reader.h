// Finds the first cause of a crash in a log of any size, in one pass and in constant memory.
#pragma once

#include "core/streams/source.h"
#include "triage/logs/patterns.h"
#include "triage/sighting.h"

// Owns all in it.
struct crash {
    struct finding finding;
    bool located; // the log names the fault, not just where an error surfaced or a process waited
    struct sighting sighting;
    struct stack stack;
};

// Set `patterns`, and leave the rest 0.
struct log_reader {
    struct patterns patterns;

    // The log is that of a process on the virtual GPU, which reports device faults by itself. So no
    // error is an echo, and the process died where its stack says.
    bool sees_device;

    struct cues *cues;
    char *window;
};

// False if there is no crash in it. `path` goes into the sighting, and may name a run or a host.
bool log_read(struct log_reader *reader, struct source *source, const char *path,
              struct crash *crash);

// The same for a log in memory.
bool log_read_text(struct log_reader *reader, const char *text, struct crash *crash);

void log_reader_free(struct log_reader *reader);
void crash_free(struct crash *crash);
