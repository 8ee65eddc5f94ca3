#include "triage/gpu/sanitizer.h"

#include "core/memory.h"
#include "core/process.h"
#include "core/signature.h"
#include "core/text.h"
#include "triage/host_crash.h"
#include "triage/logs/reader.h"

#include <stdlib.h>
#include <string.h>

#define PROGRAM "compute-sanitizer"
#define PRELOAD "LD_PRELOAD"
#define LOG_NAME "sanitizer.log"
#define LOG_LIMIT ((size_t)16 << 20)

// Opens each line of the log. Alone, it ends a record.
#define MARGIN "========="

const char *const sanitizer_tools[SANITIZER_TOOL_COUNT] = {"memcheck", "racecheck", "initcheck",
                                                           "synccheck"};

const char *sanitizer_tool_for(enum finding_kind kind)
{
    static const char *const tools[KIND_COUNT] = {
        [KIND_OUT_OF_BOUNDS] = "memcheck",  [KIND_USE_AFTER_FREE] = "memcheck",
        [KIND_MISALIGNED] = "memcheck",     [KIND_ILLEGAL_ADDRESS] = "memcheck",
        [KIND_RACE] = "racecheck",          [KIND_BARRIER] = "synccheck",
        [KIND_UNINITIALIZED] = "initcheck",
    };
    return tools[kind];
}

// By the words with which the virtual GPU names the memory.
bool sanitizer_can_see(const struct finding *finding)
{
    const char *message = finding->message ?: "";
    bool is_shared = strstr(message, " shared ");
    if (venue_named(finding->device) != VENUE_VIRTUAL)
        return true;
    if (finding->kind == KIND_UNINITIALIZED)
        return !is_shared && !strstr(message, "the function's");
    return finding->kind != KIND_RACE || is_shared;
}

static char *find_program(struct error *error)
{
    char *path = process_find_program(PROGRAM);
    char *in_toolkit = text_format("%s/bin/" PROGRAM, getenv("CUDA_HOME") ?: "/usr/local/cuda");
    path = path ?: process_find_program(in_toolkit);
    free(in_toolkit);
    if (!path)
        fail_unsupported(error, PROGRAM " is not in PATH; it comes with the CUDA toolkit");
    return path;
}

bool sanitizer_check(struct error *error)
{
    char *path = find_program(error);
    bool found = path;
    free(path);
    return found;
}

// Our libraries are for the target alone: one of them would take over the sanitizer's own main. Its
// --preload-library refuses a list, so a fixed script puts them before those that it preloads
// itself.
static void move_preload(struct path_list *changes, struct path_list *words)
{
    for (size_t i = 0, count = changes->count; i < count; i++)
        if (text_starts_with(changes->paths[i], PRELOAD "="))
            path_list_add(changes, "QUENCH_%s", changes->paths[i]);
    path_list_add(changes, PRELOAD);
    for (const char *const *word =
             (const char *[]){"/bin/sh", "-c",
                              PRELOAD "=\"$QUENCH_" PRELOAD ":$" PRELOAD "\" exec \"$@\"", "sh",
                              NULL};
         *word; word++)
        path_list_add(words, "%s", *word);
}

bool sanitizer_wrap(const char *tool, const char *folder, struct path_list *words,
                    struct path_list *changes, struct error *error)
{
    // Failed calls are often injected or handled, and the harness judges the end of the process.
    static const char *const options[] = {"--report-api-errors=no", "--check-exit-code=no",
                                          "--show-backtrace=device", "--strip-paths=no",
                                          "--target-processes=all"};
    if (strchr(folder, '%'))
        return fail_unsupported(error, "%s: " PROGRAM " reads %% as a pattern; see TMPDIR", folder);
    char *program = find_program(error);
    if (!program)
        return false;
    struct path_list wrapped = {0};
    *APPEND(wrapped.paths, wrapped.count) = program;
    path_list_add(&wrapped, "--tool=%s", tool);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        path_list_add(&wrapped, "%s", options[i]);
    // Otherwise an overrun may land in the next allocation, where memcheck lets it pass.
    if (strcmp(tool, "memcheck") == 0)
        path_list_add(&wrapped, "--padding=128");
    path_list_add(&wrapped, "--log-file=%s/" LOG_NAME, folder);
    move_preload(changes, &wrapped);
    for (size_t i = 0; i < words->count; i++)
        path_list_add(&wrapped, "%s", words->paths[i]);
    path_list_free(words);
    *words = wrapped;
    return true;
}

static bool is_of_device(const struct finding *finding)
{
    return venue_named(finding->device) != VENUE_VIRTUAL;
}

static void add_finding(struct verdict *verdict, struct finding finding)
{
    struct finding *seen = (struct finding *)verdict_error(verdict);
    bool is_error = finding.severity == SEVERITY_ERROR;
    if (is_error && seen && is_of_device(seen) && seen->weak && !seen->file) {
        SWAP(finding.entry, seen->entry);
        SWAP(finding.event, seen->event);
        SWAP(finding.faults, seen->faults);
        SWAP(finding, *seen);
    } else if (is_error ? !seen || !is_of_device(seen)
                        : !verdict_warning(verdict, finding.signature)) {
        *APPEND(verdict->findings, verdict->finding_count) = finding;
        return;
    }
    finding_free(&finding);
}

// The watch has told of an assertion already, with its text.
static bool read_record(struct log_reader *reader, const char *record, enum venue venue,
                        struct verdict *verdict)
{
    struct crash crash;
    bool found = log_read_text(reader, record, &crash) && crash.finding.kind != KIND_ASSERT;
    if (found) {
        struct finding finding = finding_copy(&crash.finding);
        finding.device = text_copy(venue_names[venue]);
        finding.statement = host_crash_statement(finding.file, finding.line);
        finding.other_statement = host_crash_statement(finding.other_file, finding.other_line);
        signature_assign(&finding);
        add_finding(verdict, finding);
    }
    crash_free(&crash);
    return found;
}

static size_t read_records(const char *log, enum venue venue, struct verdict *verdict)
{
    size_t count = 0;
    struct log_reader reader = {.patterns = patterns_standard()};
    struct buffer record = {0};
    for (const char *line = log; *line;) {
        size_t length = strcspn(line, "\n");
        bool is_last = strspn(line, "= \r") == length;
        buffer_print(&record, "%.*s\n", (int)length, line);
        line += length + (line[length] != 0);
        if (is_last || !*line) {
            count += read_record(&reader, buffer_text(&record), venue, verdict);
            buffer_resize(&record, 0);
        }
    }
    buffer_free(&record);
    log_reader_free(&reader);
    return count;
}

static bool fail_with_line(const char *what, const char *line, struct error *error)
{
    line += strspn(line, "= ");
    return fail_unsupported(error, PROGRAM " %s: %.*s", what, (int)strcspn(line, "\n"), line);
}

static const char *find_complaint(const char *log)
{
    return strstr(log, MARGIN " Error: ") ?: strstr(log, MARGIN " Internal ");
}

static char *read_log(const char *folder)
{
    char *path = path_join(folder, LOG_NAME), *log = file_read_tail(path, LOG_LIMIT);
    free(path);
    return log;
}

void sanitizer_explain(const char *folder, struct error *error)
{
    char *log = read_log(folder);
    if (find_complaint(log))
        fail_with_line("could not start the target", find_complaint(log), error);
    free(log);
}

// "ERROR SUMMARY: 0 errors", or "RACECHECK SUMMARY: 0 hazards displayed".
static bool check_clean(const char *log, size_t records, struct error *error)
{
    static const char summary[] = " SUMMARY: ";
    const char *complaint = find_complaint(log) ?: strstr(log, MARGIN " Warning: ");
    const char *count = strstr(log, summary);
    if (records && count)
        return true;
    if (complaint)
        return fail_with_line("has not checked the run", complaint, error);
    if (!count)
        return fail_unsupported(error, PROGRAM " has not checked the run: its log has no summary");
    return strtoul(count + strlen(summary), NULL, 10) == 0 ||
           fail_with_line("has reported something unknown", log + strcspn(log, "\n") + 1, error);
}

bool sanitizer_read(const char *folder, enum venue venue, struct verdict *verdict,
                    struct error *error)
{
    char *log = read_log(folder);
    size_t records = read_records(log, venue, verdict);
    bool done = verdict_error(verdict) || !verdict->launches || check_clean(log, records, error);
    free(log);
    return done;
}
