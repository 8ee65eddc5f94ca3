#include "triage/host_crash.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"
#include "triage/stack.h"

#include <stdlib.h>
#include <string.h>

#define ASSERTION_START ": Assertion `"
#define ASSERTION_END "' failed."
#define UNCAUGHT "terminate called after "
#define SOURCE_LIMIT ((size_t)16 << 20)

// What marks the line of a cause. The message is what follows.
static const char *const markers[] = {
    ASSERTION_START, ": runtime error: ", "ERROR: AddressSanitizer: ", "ERROR: libFuzzer: ",
    UNCAUGHT,        LAST_WORDS};

// The first row whose words are in the message decides.
static const struct {
    const char *words;
    enum finding_kind kind;
} kinds[] = {
    {"throwing an instance", KIND_EXCEPTION},
    {"stack-overflow", KIND_SEGFAULT},
    {"buffer-overflow", KIND_OUT_OF_BOUNDS},
    {"buffer-underflow", KIND_OUT_OF_BOUNDS},
    {"negative-size-param", KIND_OUT_OF_BOUNDS},
    {"out of bounds", KIND_OUT_OF_BOUNDS},
    {"insufficient space", KIND_OUT_OF_BOUNDS},
    {"use-after-", KIND_USE_AFTER_FREE},
    {"double-free", KIND_USE_AFTER_FREE},
    {"misaligned", KIND_MISALIGNED},
    {"SEGV", KIND_SEGFAULT},
    {"BUS", KIND_SEGFAULT},
    {"null pointer", KIND_SEGFAULT},
    {"ILL", KIND_TRAP},
    {"TRAP", KIND_TRAP},
    {"out-of-memory", KIND_OUT_OF_MEMORY},
    {"out of memory", KIND_OUT_OF_MEMORY},
    {"requested allocation size", KIND_OUT_OF_MEMORY},
    {"timeout", KIND_HANG},
    {"overflow", KIND_OUT_OF_RANGE},
    {"shift", KIND_OUT_OF_RANGE},
    {"outside the range", KIND_OUT_OF_RANGE},
};

static enum finding_kind kind_of(const char *message)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strstr(message, kinds[i].words))
            return kinds[i].kind;
    return KIND_OTHER;
}

// Gives the place of the earliest marker, and which one it is.
static const char *find_cause(const char *output, const char **marker)
{
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(markers); i++) {
        const char *place = strstr(output, markers[i]);
        if (place && (!first || place < first)) {
            first = place;
            *marker = markers[i];
        }
    }
    return first;
}

static void cut_at(char *text, const char *end)
{
    char *place = strstr(text, end);
    if (place)
        *place = 0;
}

// PROGRAM: FILE:LINE: FUNCTION: Assertion `TEXT' failed.
static void read_assertion(const char *output, const char *cause, struct finding *finding)
{
    const char *start = memrchr(output, '\n', (size_t)(cause - output));
    start = start ? start + 1 : output;
    char *head = text_format("%.*s", (int)(cause - start), start);
    const char *file = strstr(head, ": ");
    file = file ? file + 2 : head;
    for (const char *colon = file; !finding->file && (colon = strchr(colon, ':')); colon++) {
        char *end;
        unsigned long line = strtoul(colon + 1, &end, 10);
        if (line && text_starts_with(end, ": ")) {
            finding->file = text_format("%.*s", (int)(colon - file), file);
            finding->line = (uint32_t)line;
            finding->kernel = signature_function_name(end + 2);
        }
    }
    free(head);
    cut_at(finding->message, ASSERTION_END);
    finding->kind = KIND_ASSERT;
    finding->assertion = finding->message;
    finding->message = text_format("assertion `%s` failed", finding->assertion);
}

static char *read_statement(const char *file, uint32_t line)
{
    struct buffer source = {0};
    struct error ignored;
    const char *text = file && line && file_read(file, SOURCE_LIMIT, &source, &ignored)
                           ? buffer_text(&source)
                           : NULL;
    while (text && --line && (text = strchr(text, '\n')))
        text++;
    text = text ? text + strspn(text, " \t") : "";
    int length = (int)strcspn(text, "\r\n");
    char *statement = length ? text_format("%.*s", length, text) : NULL;
    buffer_free(&source);
    return statement;
}

// Where a process stood when it was stopped is chance, so only the function enters the signature.
static void read_overrun(const char *output, enum overrun overrun, struct finding *finding)
{
    bool slow = overrun == OVERRUN_TIME;
    finding->kind = slow ? KIND_HANG : KIND_OUT_OF_MEMORY;
    finding->message = text_format("the input ran past the %s limit", slow ? "time" : "memory");
    stack_locate(output, FRAME_NOT_INLINED, finding);
    uint32_t line = finding->line;
    finding->line = 0;
    signature_assign(finding);
    finding->line = line;
}

bool host_crash_read(const char *output, enum overrun overrun, struct finding *finding)
{
    *finding = (struct finding){.kind = KIND_OTHER, .device = text_copy("host")};
    if (overrun != OVERRUN_NONE) {
        read_overrun(output, overrun, finding);
        return true;
    }
    const char *marker = NULL, *cause = find_cause(output, &marker);
    const char *message = cause ? cause + strlen(marker) : "the process ended with no report";
    finding->message = text_format("%.*s", (int)strcspn(message, "\n"), message);
    if (cause && strcmp(marker, ASSERTION_START) == 0) {
        read_assertion(output, cause, finding);
    } else if (cause) {
        cut_at(finding->message, " at pc ");
        cut_at(finding->message, " (pc ");
        finding->kind = kind_of(finding->message);
        stack_locate(cause, FRAME_INNERMOST, finding);
    }
    finding->statement = read_statement(finding->file, finding->line);
    signature_assign(finding);
    return cause != NULL;
}
