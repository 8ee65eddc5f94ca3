#include "triage/host_crash.h"

#include "core/signature.h"
#include "core/source_files.h"
#include "core/text.h"
#include "triage/logs/reader.h"
#include "triage/symbols.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

char *host_crash_statement(const char *file, uint32_t line)
{
    struct buffer source = {0};
    const char *text =
        file && line && source_file_read(file, &source) ? buffer_text(&source) : NULL;
    while (text && --line && (text = strchr(text, '\n')))
        text++;
    text = text ? text + strspn(text, " \t") : "";
    int length = (int)strcspn(text, "\r\n");
    char *statement = length ? text_format("%.*s", length, text) : NULL;
    buffer_free(&source);
    return statement;
}

// Where a process stood when it was stopped is chance, so only the function enters the signature:
// the one into which the innermost was inlined.
static struct finding read_overrun(const struct stack *stack, enum overrun overrun)
{
    bool slow = overrun == OVERRUN_TIME;
    const struct stack_frame *frame = NULL;
    for (size_t i = 0; i < stack->count && (!frame || stack->frames[i - 1].inlined); i++)
        frame = stack->frames[i].own ? &stack->frames[i] : frame;
    struct finding finding = {
        .kind = slow ? KIND_HANG : KIND_OUT_OF_MEMORY,
        .message = text_format("the input ran past the %s limit", slow ? "time" : "memory"),
        .kernel = frame ? text_copy(frame->function) : NULL,
        .file = frame ? text_copy(frame->file) : NULL};
    signature_assign(&finding);
    finding.line = frame ? frame->line : 0;
    return finding;
}

static bool read_report(const char *output, struct crash *crash)
{
    static struct log_reader reader = {.sees_device = true};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!reader.patterns.count)
        reader.patterns = patterns_standard();
    char *report = symbols_look_up(output);
    bool found = log_read_text(&reader, report, crash);
    pthread_mutex_unlock(&lock);
    free(report);
    return found;
}

bool host_crash_read(const char *output, enum overrun overrun, struct finding *finding)
{
    struct crash crash;
    bool overran = overrun != OVERRUN_NONE;
    bool found = read_report(overran ? strstr(output, FIRST_FRAME) ?: "" : output, &crash);
    if (overran) {
        *finding = read_overrun(&crash.stack, overrun);
    } else if (found) {
        *finding = finding_copy(&crash.finding);
        finding->statement = host_crash_statement(finding->file, finding->line);
        if (finding->statement && finding->kernel)
            signature_assign(finding);
    } else {
        *finding = (struct finding){.kind = KIND_OTHER,
                                    .message = text_copy("the process ended with no report")};
        signature_assign(finding);
    }
    finding->device = text_copy("host");
    finding->stack = crash.stack.count ? stack_to_json(&crash.stack) : NULL;
    crash_free(&crash);
    return found || overran;
}
