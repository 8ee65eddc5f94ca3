#include "triage/target.h"

#include "core/chart.h"
#include "core/control.h"
#include "core/injection.h"
#include "core/journal.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"
#include "triage/carried.h"
#include "triage/host_crash.h"
#include "triage/program.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUNDLED_FOLDER "lib/quench/targets"
#define SERIAL_FOLDER "lib/quench/serial"

#define QUARANTINE_MEGABYTES 48
#define MEMORY_LIMIT (UINT64_C(4) << 30)

// For a process that was told to abort to print its stack.
#define GRACE_SECONDS 10

bool target_list_bundled(struct path_list *names, struct error *error)
{
    struct path_list programs = {0};
    char *folder = installed_path(BUNDLED_FOLDER, error);
    bool listed = folder && file_list(folder, &programs, error);
    for (size_t i = 0; i < programs.count; i++) {
        const char *program = path_name(programs.paths[i]);
        if (text_ends_with(program, TARGET_ENDING))
            path_list_add(names, "%.*s", (int)(strlen(program) - strlen(TARGET_ENDING)), program);
    }
    path_list_free(&programs);
    free(folder);
    return listed;
}

static bool fail_unknown_name(const char *name, struct error *error)
{
    struct path_list names = {0};
    struct buffer text = {0};
    bool listed = target_list_bundled(&names, error);
    for (size_t i = 0; i < names.count; i++)
        buffer_print(&text, "%s%s", i ? ", " : "", names.paths[i]);
    if (listed)
        fail(error, "unknown target \"%s\"; there are: %s", name, buffer_text(&text));
    buffer_free(&text);
    path_list_free(&names);
    return false;
}

bool target_is_bundled(const struct target *target)
{
    return !target->program.count && !strchr(target->name, '/');
}

static char *bundled_path(const char *name, struct error *error)
{
    char *part = text_format(BUNDLED_FOLDER "/%s" TARGET_ENDING, name);
    char *path = installed_path(part, error);
    free(part);
    return path;
}

// A bundled name comes first. The path of a library may leave its ending out.
static char *find_name(const char *name, struct error *error)
{
    char *path = strchr(name, '/') ? NULL : bundled_path(name, error);
    if (path) {
        free(path);
        return text_copy(name);
    }
    char *longer = text_format("%s" TARGET_ENDING, name);
    path = realpath(longer, NULL);
    path = path || file_is_folder(name) ? path : realpath(name, NULL);
    free(longer);
    if (!path && strchr(name, '/'))
        fail(error, "%s: there is no such target", name);
    else if (!path)
        fail_unknown_name(name, error);
    return path;
}

bool target_choose(struct target *target, const char *name, const char *defects,
                   const char *conditions, struct error *error)
{
    *target = (struct target){.name = find_name(name, error),
                              .defects = defects && *defects ? text_copy(defects) : NULL,
                              .checks = USUAL_CHECKS,
                              .input_seconds = DEFAULT_INPUT_SECONDS};
    return target->name && (!conditions || (target->conditions = realpath(conditions, NULL)) ||
                            fail_errno(error, "%s: cannot open the conditions", conditions));
}

// Only the folder is resolved: a program may go by the name of the link that it was started
// through.
static char *absolute_program(const char *program, struct error *error)
{
    const char *name = path_name(program);
    if (name == program)
        return text_copy(program);
    char *folder = text_format("%.*s", (int)(name - program), program);
    char *real = access(program, X_OK) == 0 ? realpath(folder, NULL) : NULL;
    if (!real)
        fail_errno(error, "%s: cannot run", program);
    char *path = real ? path_join(real, name) : NULL;
    free(real);
    free(folder);
    return path;
}

bool target_choose_program(struct target *target, const char *const *words, struct error *error)
{
    *target = (struct target){.name = absolute_program(words[0], error),
                              .checks = USUAL_CHECKS,
                              .input_seconds = DEFAULT_INPUT_SECONDS};
    if (!target->name)
        return false;
    bool marked = false;
    path_list_add(&target->program, "%s", target->name);
    while (*++words) {
        marked |= strstr(*words, INPUT_MARK) != NULL;
        path_list_add(&target->program, "%s", *words);
    }
    return marked || fail(error, "write " INPUT_MARK " where the program takes its input file");
}

bool target_choose_serial(struct target *target, const char *path, struct error *error)
{
    char *explicit = text_format("%s%s", strchr(path, '/') ? "" : "./", path);
    target->serial = (target->program.count ? absolute_program : find_name)(explicit, error);
    free(explicit);
    return target->serial;
}

char *target_file(const struct target *target, struct error *error)
{
    if (target_is_bundled(target))
        return bundled_path(target->name, error);
    char *path =
        target->program.count ? process_find_program(target->name) : text_copy(target->name);
    if (!path)
        fail(error, "%s: cannot run: there is no such program", target->name);
    return path;
}

char *target_find_serial(const struct target *target)
{
    if (target->serial || !target_is_bundled(target))
        return text_copy(target->serial);
    char *part = text_format(SERIAL_FOLDER "/%s" TARGET_ENDING, target->name);
    char *path = installed_path(part, &(struct error){0});
    free(part);
    return path;
}

void target_free(struct target *target)
{
    free(target->name);
    path_list_free(&target->program);
    free(target->progress);
    free(target->defects);
    free(target->conditions);
    free(target->inject);
    free(target->serial);
    *target = (struct target){0};
}

json_t *target_to_json(const struct target *target)
{
    json_t *program = target->program.count ? json_array() : json_null();
    for (size_t i = 0; i < target->program.count; i++)
        json_array_append_new(program, json_text(target->program.paths[i]));
    enum venue venue = target->placement.venue;
    return json_pack("{so so so so so so so so ss*}", "target", json_text(target->name), "program",
                     program, "progress", json_text(target->progress), "defects",
                     json_text(target->defects), "conditions", json_text(target->conditions),
                     "inject", json_text(target->inject), "serial", json_text(target->serial),
                     "checks", checks_to_json(target->checks), "device",
                     venue ? venue_names[venue] : NULL);
}

struct target target_from_json(const json_t *json)
{
    struct target target = {.name = text_copy(json_get_text(json, "target")),
                            .progress = text_copy(json_get_text(json, "progress")),
                            .defects = text_copy(json_get_text(json, "defects")),
                            .conditions = text_copy(json_get_text(json, "conditions")),
                            .inject = text_copy(json_get_text(json, "inject")),
                            .serial = text_copy(json_get_text(json, "serial")),
                            .placement.venue = venue_named(json_get_text(json, "device"))};
    // The first release did not record its checks.
    const json_t *checks = json_object_get(json, "checks");
    target.checks =
        checks ? checks_from_json(checks) : CHECK_BIT(CHECK_BOUNDS) | CHECK_BIT(CHECK_HANG);
    const json_t *program = json_object_get(json, "program");
    for (size_t i = 0; json_is_string(json_array_get(program, i)); i++)
        path_list_add(&target.program, "%s", json_string_value(json_array_get(program, i)));
    return target;
}

static void add_program_word(const char *word, const char *input, struct path_list *words)
{
    struct buffer text = {0};
    for (const char *mark; (mark = strstr(word, INPUT_MARK)); word = mark + strlen(INPUT_MARK))
        buffer_print(&text, "%.*s%s", (int)(mark - word), word, input);
    path_list_add(words, "%s%s", buffer_text(&text), word);
    buffer_free(&text);
}

void target_program_words(const struct target *target, const char *input, struct path_list *words)
{
    path_list_add(words, "%s", target->name);
    for (size_t i = 1; i < target->program.count; i++)
        add_program_word(target->program.paths[i], input, words);
}

bool target_command(const struct target *target, const char *engine, const char *channel_folder,
                    struct path_list *words, struct error *error)
{
    if (target->program.count) {
        char *input = path_join(channel_folder, CHANNEL_INPUT);
        target_program_words(target, input, words);
        free(input);
        return true;
    }
    char *part = text_format("lib/quench/quench-%s", engine);
    char *path = installed_path(part, error);
    if (path)
        *APPEND(words->paths, words->count) = path;
    free(part);
    return path;
}

// ASan would hold on to 256 MB of freed memory in each process. Of the user's options only that one
// counts, since others could hide a report or change its form.
static char *asan_options(enum venue venue)
{
    static const char name[] = "quarantine_size_mb=";
    unsigned long size = QUARANTINE_MEGABYTES;
    for (const char *own = getenv("ASAN_OPTIONS"); own && (own = strstr(own, name)); own++)
        size = strtoul(own + strlen(name), NULL, 10);
    return text_format(HOST_CRASH_OPTIONS ":verify_asan_link_order=0:%s%lu%s", name, size,
                       venue == VENUE_VIRTUAL ? "" : ":" CHIP_ASAN_OPTIONS);
}

bool target_environment(const struct target *target, const char *channel_folder,
                        struct path_list *changes, struct error *error)
{
    char *bundled = NULL;
    if (!program_environment(channel_folder, &target->placement, target->input_seconds, changes,
                             error) ||
        (target_is_bundled(target) && !(bundled = bundled_path(target->name, error))))
        return false;
    program_preload(changes, INJECTOR_LIBRARY);
    if (target->program.count)
        program_preload(changes, target_is_job(target) ? JOB_LIBRARY : "quench-program.so");
    struct buffer checks = {0};
    checks_describe(target->checks, &checks);
    char *asan = asan_options(target->placement.venue);
    const char *const settings[][2] = {
        {CHECKS_VARIABLE, buffer_text(&checks)},
        {CHANNEL_VARIABLE, channel_folder},
        {TARGET_VARIABLE, bundled ? bundled : target->name},
        {DEFECTS_VARIABLE, target->defects},
        {CONDITIONS_VARIABLE, target->conditions},
        {INJECT_VARIABLE, target->inject},
        {TRACE_VARIABLE, target->trace},
        {JOURNAL_VARIABLE, target->trace},
        {"ASAN_OPTIONS", asan},
        {"UBSAN_OPTIONS", HOST_CRASH_OPTIONS ":print_stacktrace=1"},
        {"LSAN_OPTIONS", NULL},
        // The C library's report of a failed assertion is read in English.
        {"LC_ALL", "C"},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        path_list_add(changes, "%s%s%s", settings[i][0], settings[i][1] ? "=" : "",
                      settings[i][1] ? settings[i][1] : "");
    // The lines of a second build are not the target's.
    if (target->serial && strcmp(target->name, target->serial) == 0)
        path_list_add(changes, COVERAGE_VARIABLE);
    buffer_free(&checks);
    free(asan);
    bool done = carried_environment(bundled ? bundled : target->name, changes, error);
    free(bundled);
    return done;
}

static uint64_t resident_bytes(int process)
{
    char *path = text_format("/proc/%d/statm", process);
    char *sizes = file_read_tail(path, 256);
    uint64_t pages = strtoull(sizes + strcspn(sizes, " "), NULL, 10);
    free(sizes);
    free(path);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

void target_hold_clock(struct channel_state *state, double seconds)
{
    double started = state->started;
    if (started != 0)
        atomic_compare_exchange_strong(&state->started, &started,
                                       MIN(started + seconds, monotonic_seconds()));
}

void target_watch(const struct target *target, struct channel *channel)
{
    struct channel_state *state = channel->state;
    if (state->started != 0 && state->overrun == OVERRUN_NONE && !state->compilations)
        target_hold_clock(state, crowding_take(&channel->crowding, state->process));
    bool compiling = state->compilations > 0; // first, since `started` moves on before this falls
    double started = state->started, seconds = monotonic_seconds() - started;
    int process = state->process;
    if (started == 0 || process <= 1)
        return;
    if (state->overrun != OVERRUN_NONE) {
        if (seconds > target->input_seconds + GRACE_SECONDS)
            kill(process, SIGKILL);
        return;
    }
    bool slow = !compiling && seconds > target->input_seconds;
    if ((slow || resident_bytes(process) > MEMORY_LIMIT) && state->started == started) {
        state->overrun = slow ? OVERRUN_TIME : OVERRUN_MEMORY;
        kill(process, SIGABRT);
    }
}

bool target_check(const struct channel *channel, struct error *error)
{
    if (channel->state->failure.status == EXIT_CLEAN)
        return true;
    *error = channel->state->failure;
    error->message[sizeof error->message - 1] = 0;
    return false;
}

bool target_fail_unchecked(const struct target *target, struct error *error)
{
    return fail_unsupported(
        error, "no kernel was launched, so nothing was checked%s",
        target_is_bundled(target)
            ? ""
            : ". Give an input that reaches one, and build with -cudart shared");
}

static void append_program(struct buffer *command, const struct target *target)
{
    for (size_t i = 0; i < target->program.count; i++)
        buffer_add_word(command, target->program.paths[i]);
}

char *target_program_text(const struct target *target)
{
    struct buffer text = {0};
    append_program(&text, target);
    return target->program.count ? buffer_take_text(&text) : NULL;
}

static void append_device_options(struct buffer *command, const struct target *target)
{
    const struct placement *placement = &target->placement;
    if (placement->venue != VENUE_VIRTUAL) {
        buffer_add_word(command, "--gpu");
    } else if (target->checks != USUAL_CHECKS) {
        buffer_print(command, " --check ");
        checks_describe(target->checks, command);
    }
    if (placement->watchdog > 0)
        buffer_print(command, " --watchdog %gs", placement->watchdog);
    if (placement->sanitizer)
        buffer_print(command, " --sanitizer %s", placement->sanitizer);
}

char *target_replay_command(const struct target *target, const char *input, enum finding_kind kind)
{
    struct buffer command = {0};
    if (target->placement.venue == VENUE_REHEARSAL)
        buffer_print(&command, REHEARSAL_VARIABLE "=1");
    buffer_add_word(&command, program_invocation_name);
    buffer_add_word(&command, "replay");
    if (!target->program.count)
        buffer_add_word(&command, target->name);
    if (target_is_job(target))
        buffer_add_word(&command, "--frd");
    if (target_is_job(target) && strcmp(target->progress, DEFAULT_PROGRESS) != 0) {
        buffer_add_word(&command, "--progress");
        buffer_add_word(&command, target->progress);
    }
    if (target->defects) {
        buffer_add_word(&command, "--defects");
        buffer_add_word(&command, target->defects);
    }
    if (target->conditions) {
        buffer_add_word(&command, "--conditions");
        buffer_add_word(&command, target->conditions);
    }
    append_device_options(&command, target);
    if (target->inject) {
        buffer_add_word(&command, "--inject");
        buffer_add_word(&command, target->inject);
    }
    if (target->serial) {
        buffer_add_word(&command, "--serial");
        buffer_add_word(&command, target->serial);
    }
    if (kind == KIND_MISMATCH)
        buffer_add_word(&command, "--oracle");
    char *path = text_format("%s%s", *input == '-' ? "./" : "", input);
    buffer_add_word(&command, path);
    if (target->program.count)
        buffer_add_word(&command, "--");
    append_program(&command, target);
    free(path);
    return buffer_take_text(&command);
}
