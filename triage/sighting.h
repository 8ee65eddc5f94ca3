// What a log tells of a crash besides its finding: where and when it was seen, and the stack.
#pragma once

#include "core/finding.h"

// Owns its strings. Whatever is not known is NULL or 0.
struct sighting {
    char *source;    // the log's path, or "-"
    char *hash;      // of its uncompressed content: 32 hexadecimal digits
    char *signature; // by this log alone; a log that tells less than others may join their bucket
    uint64_t line;   // of the log, at which the cause is told
    uint64_t run;
    uint64_t lumi;
    uint64_t event;
    char *module;       // the label of the framework's module that the log names
    char *module_type;  // its class
    bool blames_module; // if not, the module is only where the error surfaced
    char *release;
    char *host;
    uint64_t pid;
    char *time;    // the log's own clock in ISO 8601, with an offset and a year if it gives them
    char *clue;    // a warning just before the crash
    char *suspect; // the signature of a race or the like that the log reported first
    char *input;   // the file with the guilty event of its process, once they are joined
};

struct stack_frame {
    char *function; // bare, as in a finding
    char *file;
    uint32_t line;
    char *library;
    bool inlined; // into the next frame
    bool own;     // not in the system's code or a shared accessor
};

// Innermost first. {0} is empty.
struct stack {
    struct stack_frame *frames;
    size_t count;
};

json_t *sighting_to_json(const struct sighting *sighting);
void sighting_free(struct sighting *sighting);

json_t *stack_to_json(const struct stack *stack);
void stack_free(struct stack *stack);
